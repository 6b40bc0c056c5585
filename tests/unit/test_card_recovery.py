"""Which services `site` reloads or restarts after a card outage, and how often."""

import random
from types import SimpleNamespace

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import card_recovery
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import lease
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger.changes import Change


@pytest.fixture
def host(tmp_path, monkeypatch):
    """`stuck` has what cures each service that signs in software."""
    host = SimpleNamespace(stuck={}, started={"httpd": 1, "jvm": 1}, allowed=True, is_decided=True)

    def renew(change, service):
        by_reload = service.reload_takes_up([])
        if not host.allowed:
            return False
        change.actions.append(f"{'reload' if by_reload else 'restart'} {service.unit}")
        if not change.check_mode:
            host.started[service.unit] += 0 if by_reload else 10
            if host.stuck[service.unit] in (("reload",) if by_reload else ("reload", "restart")):
                del host.stuck[service.unit]
        return not change.check_mode

    def look(_options):
        off = set(host.stuck) if host.is_decided else set()
        return card_recovery.Units(set(host.started) - set(host.stuck), off)

    def started_at(unit):
        return host.started[unit] + random.random() / 100  # as of a server that scripts run

    def site(check=False):
        change = Change(lease.Run("run"), check, [])
        card_recovery.converge(change, {})
        return change.actions

    entries = [{"unit": unit, "traits": {"reloads": unit == "httpd"}} for unit in host.started]
    monkeypatch.setattr(card_recovery, "TRIED", str(tmp_path / "tried.json"))
    monkeypatch.setattr(card_recovery, "_look", look)
    monkeypatch.setattr(card_recovery.ap, "clear_key_cards", lambda _cards: ["00"])
    monkeypatch.setattr(card_recovery.registry, "services", lambda: entries)
    monkeypatch.setattr(
        card_recovery.control, "find", lambda unit: SimpleNamespace(started_at=lambda: started_at(unit))
    )
    monkeypatch.setattr(card_recovery.transaction, "renew", renew)
    host.site = site
    return host


@pytest.mark.parametrize(
    ("stuck", "actions"),
    [
        ({}, []),
        ({"httpd": "reload"}, ["reload httpd"]),
        ({"httpd": "restart"}, ["reload httpd", "restart httpd"]),
        ({"httpd": "reload", "jvm": "restart"}, ["reload httpd", "restart jvm"]),
        ({"httpd": "nothing"}, ["reload httpd", "restart httpd"]),
    ],
)
def test_least_disruption_comes_first_and_a_second_run_changes_nothing(host, stuck, actions):
    host.stuck = dict(stuck)
    assert (host.site(), host.site()) == (actions, [])


def test_check_mode_and_a_run_without_consent_leave_the_repair_to_the_next(host):
    host.stuck, host.allowed = {"jvm": "restart"}, False
    assert host.site() == []
    host.allowed = True
    assert host.site(check=True) == host.site() == ["restart jvm"]


def test_service_that_a_restart_did_not_help_is_tried_again_once_it_has_been_on_the_cards(host):
    host.stuck = {"jvm": "nothing"}
    host.site()
    host.stuck = {}
    host.site()
    host.stuck = {"jvm": "restart"}
    assert host.site() == ["restart jvm"]


def test_probe_that_decides_nothing_does_not_bring_another_vain_restart(host):
    host.stuck = {"jvm": "nothing"}
    assert host.site() == ["restart jvm"]
    for host.is_decided in (False, True):
        assert host.site() == []
