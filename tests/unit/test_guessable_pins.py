"""Which PINs count as guessable, and that the finding tells nothing more about them."""

import base64
import random

import pytest

from ansible_collections.zlinux.crypto.plugins.plugin_utils._findings import pins
from lab.examples import OTHER_PIN, OTHER_SO_PIN, SO_PIN, USER_PIN

GUESSABLE = ["1234", "12345678", "73920184", "k3J+q", "xkqjzvbw", "Passw0rd", "P@ssw0rd", "Admin#42", "1234abcd"]
GUESSABLE += ["Sunshine", "Monkey12", "Winter9!", "Tls@2026", "Qwer!234", "aB3$aB3$", "1qaz2WSX", "passwordpassword"]
GUESSABLE += ["Test4711", "Peter471", "HAMBURG1", "ChangeMe", "poiuytre", "k7k7k7k7k7", "xqxqxqxq", "Kq-2026x"]
GUESSABLE += ["Abc12345", "Hsm12345", "Michael1", "Knight99", "IBMz2026", "Systemz1", "Kq7-poiu"]


@pytest.mark.parametrize("pin", GUESSABLE)
def test_short_pin_word_or_pattern_is_guessable(pin):
    assert pins.is_guessable(pin)


@pytest.mark.parametrize("pin", [USER_PIN, SO_PIN, OTHER_PIN, OTHER_SO_PIN, "a\"$b\\ #'", "plum gravel nine otter"])
def test_other_pin_is_not(pin):
    assert not pins.is_guessable(pin)


@pytest.mark.parametrize("pin", ["k3J+q9z", "!#%&*?=~", "73920184650371"])
def test_characters_count_by_their_kinds(pin):
    assert (pins.is_guessable(pin), pins.is_guessable(pin[:-2])) == (False, True)


def test_word_counts_by_its_length():
    assert (pins.is_guessable("Balomiterukas7+9"), pins.is_guessable("Balom7+9")) == (False, True)


def test_pins_as_the_manual_generates_them_are_seldom_taken_for_guessable():
    generator = random.Random(1)
    generated = (base64.b64encode(generator.randbytes(6)).decode() for _each in range(5000))
    assert sum(map(pins.is_guessable, generated)) < 5000 / 200


@pytest.mark.parametrize("pin", ["Kq7-web1", "Kq7-main", "Kq7-shop"])
def test_name_of_the_host_or_the_token_in_a_pin_is_a_pattern(pin):
    assert list(pins.check("WEB1.example.org", {"main": {"label": "Shop", "user_pin": pin}}))
    assert not list(pins.check("db2", {"other": {"user_pin": pin}}))


def test_finding_is_the_same_whichever_pin_it_is_about_and_why():
    weak = [{"user_pin": "1234"}, {"so_pin": "Passw0rd"}, {"user_pin": "Kq7-web1"}, {"user_pin": 7, "so_pin": "abcd"}]
    found = [list(pins.check("web1", {"main": {"user_pin": USER_PIN, "so_pin": SO_PIN, **each}})) for each in weak]
    assert [(each["id"], each["subject"], each["severity"]) for each in found[0]] == [
        ("pin-guessable", "main", "warning")
    ]
    assert found == [found[0]] * len(weak)
    assert "easy to guess" in found[0][0]["seen"]


def test_token_without_a_pin_or_that_goes_has_no_finding():
    assert not list(
        pins.check("web1", {"a": None, "b": {"type": "soft"}, "c": {"state": "absent", "user_pin": "1234"}})
    )
