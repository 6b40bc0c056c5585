"""Hosts with a token, for the tests of the PIN rules."""

import pytest

from lab.examples import SO_PIN, USER_PIN
from lab.token_host import TokenHost


@pytest.fixture
def host(tmp_path, monkeypatch):
    made = TokenHost(tmp_path, monkeypatch)
    yield made
    assert made.faults == []


@pytest.fixture
def ready(host):
    """With a soft token that the collection has set up, and a key in it."""
    host.set_up()
    host.soft.add_key("www")
    host.forget_events()
    return host


@pytest.fixture
def adopted(host):
    """With a soft token that was set up by hand."""
    host.soft.set_up(USER_PIN, SO_PIN)
    host.soft.add_key("www")
    return host


@pytest.fixture
def serving(ready):
    ready.add_service("web")
    return ready
