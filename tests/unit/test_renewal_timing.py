"""Which of a host's certificates are ordered again, and how often the CA is asked about them."""

import random

import pytest
import requests

from ansible_collections.zlinux.crypto.plugins.plugin_utils._issuance import connection, timing
from lab.acme_ca import DAY, raising
from lab.authority import pem


@pytest.fixture
def two(issuance, ca):
    """`www` and `api` have just been issued for 90 days."""
    issuance.declare("api", "api.example.com")
    issuance.run()
    ca.requests.clear()
    return issuance


def ordered(issuance, renewal=True):
    issuance.run(renewal, killed_after="order")
    return list(issuance.results["order"]["requests"]) if "order" in issuance.results else []


def suggest(ca, certificate, first_day, last_day):
    ca.windows[certificate.serial_number] = (ca.now + first_day * DAY, ca.now + last_day * DAY)


@pytest.mark.parametrize(("life", "due_after"), [(6, 4), (90, 60), (365, 335)])
def test_without_advice_it_is_due_in_the_last_third_of_its_life_and_at_most_30_days_early(
    issuance, ca, life, due_after
):
    ca.days = life
    issuance.run()
    ca.now = issuance.installed().not_valid_before_utc.timestamp() + due_after * DAY - 1
    assert ordered(issuance) == []
    ca.now += 1
    assert ordered(issuance) == ["www"]


def test_cas_advice_brings_a_renewal_forward_or_puts_it_off(two, ca):
    suggest(ca, two.installed("www"), 80, 81)
    suggest(ca, two.installed("api"), 1, 2)
    assert (ordered(two), ca.count("directory"), ca.count("newAccount")) == ([], 1, 0)
    ca.now += 70 * DAY
    assert ordered(two, renewal=False) == ["api"]


def test_users_days_decide_without_the_ca(two, ca):
    suggest(ca, two.installed("api"), -2, -1)
    two.variables["zlinux_renew_within_days"] = 10
    ca.now = two.installed("www").not_valid_after_utc.timestamp() - 10 * DAY - 1
    assert (ordered(two), ca.requests) == ([], [])
    ca.now += 1
    assert (ordered(two), ca.count("renewalInfo")) == (["www", "api"], 0)


def test_ca_that_cannot_be_reached_fails_no_run_that_has_nothing_due(two, ca):
    ca.instead["directory"] = raising(requests.ConnectionError())
    assert (two.run(), len(ca.orders)) == ("", 2)


def test_names_limit_a_renewal_and_not_site(two, ca):
    ca.now += 70 * DAY
    two.variables["zlinux_renew_names"] = ["api"]
    assert (ordered(two), ordered(two, renewal=False)) == (["api"], ["www", "api"])


def test_renewal_makes_no_first_certificate(issuance, ca):
    issuance.run(killed_after="order")
    assert ordered(issuance) == []


def test_site_leaves_what_the_users_tasks_sign_to_a_renewal(issuance, ca):
    issuance.declare("www", issuer="ca")
    issuance.run()
    ca.now += 70 * DAY
    assert (ordered(issuance, renewal=False), ordered(issuance), ca.requests) == ([], ["www"], [])


@pytest.fixture
def served(two):
    """As a probe finds them. `own` serves a certificate that is not the ACME CA's to advise on."""
    two.declare("own", "own.example.com", issuer="self")
    sites = {"www": "www", "api": "api", "own": "own", "down": "www"}
    two.variables["zlinux_nginx_sites"] = {
        name: {"certificate": certificate, "port": 8440 + number}
        for number, (name, certificate) in enumerate(sites.items())
    }
    chains = {"www": pem(two.installed("www")), "api": pem(two.installed("api")), "own": pem(two.installed("www"))}
    return [{"name": name, "chain": chains.get(name)} for name in sites]


def test_report_and_every_run_draw_the_same_moment_from_the_cas_window(two, served, ca, controller):
    suggest(ca, two.installed("www"), 10, 50)
    state, moments = random.getstate(), timing.suggested_for(controller.inventory, served)
    assert (list(moments), random.getstate()) == (["www"], state)
    random.random()
    assert timing.suggested_for(controller.inventory, served) == moments
    ca.now = moments["www"] - 1
    assert "www" not in ordered(two)
    ca.now += 2
    assert "www" in ordered(two)


def test_report_needs_no_acme_library(served, ca, controller, monkeypatch):
    monkeypatch.setattr(connection, "MISSING", "is not installed")
    assert (timing.suggested_for(controller.inventory, served), ca.requests) == ({}, [])
