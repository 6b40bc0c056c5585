"""The rule that tells the probe's handshakes from other clients', on modelled traffic."""

import random

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._proof import rule
from ansible_collections.zlinux.crypto.plugins.module_utils._proof.rule import Tally, Window
from lab import CHECKOUT, traffic

SIGNED, UNSEEN, IDLE = Window(True, 1, 1), Window(True, 0, 0), Window(False, 0)


def outcome_of(windows):
    tally = Tally()
    for window in windows:
        tally.add(window)
    return tally.outcome


def mistakes(results):
    return {key: count for key, count in results.items() if key[2:] in ((True, rule.REFUTED), (False, rule.TRACKED))}


@pytest.mark.parametrize(
    ("windows", "outcome"),
    [
        ([SIGNED, IDLE] * 12, rule.TRACKED),
        ([SIGNED, IDLE] * 9, rule.UNDECIDED),  # 2 ** 18 is less than a million
        ([Window(True, 3, 3), Window(False, 2)] * 25, rule.TRACKED),
        ([Window(True, 1, 1), Window(False, 1)] * 400, rule.UNDECIDED),
        ([Window(True, 1, 1), Window(False, 2)] * 400, rule.UNDECIDED),
        ([Window(True, 0, 9), IDLE] * 400, rule.UNDECIDED),  # others' work, while the handshake waited in a queue
        ([SIGNED, IDLE] * 40 + [UNSEEN], rule.UNDECIDED),
        ([UNSEEN] * 4, rule.UNDECIDED),
        ([SIGNED, IDLE] * 40 + [UNSEEN] * 5, rule.REFUTED),
        ([Window(True, 0, None)] * 9, rule.UNDECIDED),  # they failed
        ([UNSEEN] * 9 + [Window(False, -500)], rule.FELL),
    ],
)
def test_outcome(windows, outcome):
    assert outcome_of(windows) == outcome


def test_false_proofs_stay_under_the_stated_rate(monkeypatch):
    """At a rate that can be counted, and with no empty window that would refute them."""
    monkeypatch.setattr(rule, "ERROR_RATE", 0.05)
    dice = random.Random(1)

    def window():
        handshake, rise = bool(dice.getrandbits(1)), dice.randint(0, 3)
        return Window(handshake, rise, rise + 1 if handshake else None)

    false_proofs = sum(outcome_of(window() for _window in range(100)) == rule.TRACKED for _trial in range(1000))
    assert 0 < false_proofs <= 50


def test_no_mistake_under_any_traffic_and_no_doubt_up_to_150_a_second():
    results = traffic.run(560)
    assert mistakes(results) == {}
    doubts = [key for key in results if key[0] <= 150 and key[1] != "saturating" and key[3] == rule.UNDECIDED]
    assert doubts == []


@pytest.mark.slow
def test_ten_thousand_trials_make_no_mistake_and_give_the_manuals_table():
    results = traffic.run()
    assert (sum(results.values()), mistakes(results)) == (10_000, {})
    assert traffic.table(results) in (CHECKOUT / "docs/development/probe.md").read_text()
