"""Which of a host's certificates are ordered again, and how often the CA is asked about them."""

import contextlib
import time
from types import SimpleNamespace

import pytest

from ansible_collections.zlinux.crypto.plugins.plugin_utils._issuance import authority, needs
from lab.authority import Authority, new_key, pem
from lab.steps import inventory_for

CA = Authority()
NAMES = ("early", "late", "new")
HELD = {
    name: {"pem": None if name == "new" else pem(CA.issue(new_key().public_key(), name)), "request": None}
    for name in NAMES
}
VARIABLES = {
    "zlinux_acme_directory": "https://ca.example.com/dir",
    "zlinux_acme_accept_terms": True,
    "zlinux_certificates": {name: {"issuer": "acme", "names": [f"{name}.example.com"]} for name in NAMES},
}


@pytest.fixture
def connections(monkeypatch):
    """The CA wants `early` renewed now, and has no advice on the others."""
    made = []

    def opened(settings):
        made.append(settings.directory)
        return contextlib.nullcontext(
            SimpleNamespace(renewal_time=lambda leaf: time.time() - 60 if "early" in leaf.names else None)
        )

    monkeypatch.setattr(authority, "MISSING", "")
    monkeypatch.setattr(authority, "opened", opened)
    return made


def test_one_connection_asks_the_ca_about_every_certificate(connections):
    assert needs.wanting(inventory_for("issuance", VARIABLES), HELD, is_renewal=False) == ["early", "new"]
    assert len(connections) == 1


@pytest.mark.parametrize(("days", "expected"), [(10, []), (100, ["early", "late"])])
def test_the_users_days_decide_without_the_ca(connections, days, expected):
    inventory = inventory_for("issuance", {**VARIABLES, "zlinux_renew_within_days": days})
    assert needs.wanting(inventory, HELD, is_renewal=True) == expected
    assert not connections
