# SPDX-License-Identifier: GPL-3.0-or-later
"""Which names are examined around a change, and which differences the inventory asks for on each."""

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.configuration import Configuration
from ansible_collections.zlinux.crypto.plugins.module_utils._engine import asked, comparison
from ansible_collections.zlinux.crypto.plugins.module_utils._engine.asked import Asked
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger.registry import PLAIN
from ansible_collections.zlinux.crypto.plugins.module_utils._proof.differences import EVERYTHING
from ansible_collections.zlinux.crypto.plugins.module_utils._system.listeners import Socket

OURS = "/etc/nginx/conf.d/zlinux-crypto.conf"
KEY_LINES = {"ssl_certificate": ["a"], "ssl_certificate_key": ["b"]}


def site(*names, file="/etc/nginx/theirs.conf", address="*", port=443, certificate="/etc/ssl/a.crt"):
    addresses = [{"address": address, "port": port, "default": False}]
    pairs = [{"certificate": certificate, "chain": None, "key": "/etc/ssl/a.key", "label": None}]
    return {"place": f"{file}:1", "addresses": addresses, "names": list(names), "pairs": pairs, "password": {}}


def endpoint(port=443, **more):
    return {"name": "shop", "host": "localhost", "port": port, "server_name": None, "fingerprint": "aa", **more}


def entry(*endpoints, role="nginx", files=(), key_store=False, **adopted):
    traits = {**PLAIN, "role": role, "key_store": key_store}
    return {"traits": traits, "files": list(files), "endpoints": list(endpoints), "adopted": adopted}


def adopted(name, **theirs):
    return {"port": 443, "address": None, "server_name": name, "theirs": theirs, "by_hand": [], "edited": []}


def asked_of(before, after, *sites, taken_over=()):
    return list(map(Asked(before, after, sites, taken_over).of_site, sites))


def test_adoption_asks_for_the_certificate_of_that_site_alone():
    after = entry(endpoint(), shop=adopted("shop.example", **KEY_LINES))
    assert asked_of(None, after, site("blog.example"), site("shop.example")) == [set(), {"certificate"}]


def test_adopted_ciphers_ask_for_no_certificate_and_no_client_authentication():
    after = entry(endpoint(fingerprint=None), shop=adopted("shop.example", ssl_protocols=[], ssl_ciphers=[]))
    assert asked_of(None, after, site("shop.example")) == [{"protocols", "suites", "groups"}]


def test_giving_a_site_back_asks_for_its_earlier_certificate_and_chain():
    before = entry(endpoint(), shop=adopted("shop.example", **KEY_LINES))
    assert asked_of(before, None, site("shop.example"), site("blog.example"))[0] == {"certificate", "shorter_chain"}


def test_a_new_site_of_ours_asks_for_nothing_of_the_default_that_answered_for_its_name():
    after = entry(endpoint(server_name="new.example"), files=[OURS])
    assert asked_of(None, after, site("*.example")) == [set()]
    assert asked_of(None, after, site(), taken_over=["/etc/nginx/theirs.conf"]) == [EVERYTHING]


def test_our_own_site_asks_for_everything_and_its_neighbour_for_nothing():
    managed = entry(endpoint(), files=[OURS])
    assert asked_of(managed, managed, site("shop.example", file=OURS), site("blog.example")) == [EVERYTHING, set()]


def test_a_site_that_its_owner_pointed_at_our_certificate_follows_it():
    following = site("blog.example", certificate="/etc/zlinux-crypto/certificates/www.crt")
    assert asked_of(None, entry(), following) == [{"certificate", "shorter_chain"}]


def test_a_renewal_asks_for_certificates_alone_and_a_users_own_task_for_whatever_it_writes():
    assert asked.within(asked.CERTIFICATES, set(EVERYTHING)) == {"certificate", "shorter_chain"}
    assert asked.within(asked.scope_of_undo(entry()), {"suites"}) == {"suites"}
    assert asked.within(asked.scope_of_undo(entry(role=None)), set()) == EVERYTHING


@pytest.mark.parametrize(
    ("before", "after", "port", "expected"),
    [
        (None, [endpoint(9443, asks=[])], 9443, {"certificate"}),
        (None, [endpoint(9443, asks=["client_auth"])], 9443, {"certificate", "client_auth"}),
        (None, [endpoint(9443, asks=["suites"])], 9043, set()),
        (
            [endpoint(9443, asks=["suites"])],
            [endpoint(9443, asks=[])],
            9443,
            {"certificate", "shorter_chain", "suites"},
        ),
        ([endpoint(9443)], [endpoint(9443, asks=[])], 9443, EVERYTHING),
    ],
)
def test_a_jvm_asks_for_what_is_declared_or_was(before, after, port, expected):
    entries = [each and entry(*each, role="liberty", key_store=True) for each in (before, after)]
    assert Asked(*entries, [], ()).of_ports([port]) == expected


def test_every_name_of_every_tls_listener_is_examined_and_no_other_port(monkeypatch):
    greeted = []
    monkeypatch.setattr(comparison.view, "speaks_tls", lambda target: greeted.append(target["port"]) or True)
    sites = [site("shop.example", "www.shop.example"), site("*.eu.example", "~^u\\d+", "_")]
    sites += [site("v6.example", address="::"), site("intra.example", address="10.0.0.5", port=8443)]
    bound = [("0.0.0.0", 443), ("::", 443), ("10.0.0.5", 8443), ("0.0.0.0", 80), ("127.0.0.1", 45000)]
    sockets = [Socket(address, port, 0, "") for address, port in bound]
    found = comparison.targets(Configuration(sites=sites, plain_ports=[80]), sockets, [])
    assert [(each["host"], each["port"], each["sni"], each["site"], each["is_alias"]) for each in found] == [
        ("127.0.0.1", 443, None, 0, False),
        ("::1", 443, None, 2, False),
        ("10.0.0.5", 8443, None, 3, False),
        ("127.0.0.1", 443, "shop.example", 0, False),
        ("127.0.0.1", 443, "www.shop.example", 0, True),
        ("127.0.0.1", 443, "any-name.eu.example", 1, False),
        ("::1", 443, "v6.example", 2, False),
        ("10.0.0.5", 8443, "intra.example", 3, False),
    ]
    assert sorted(greeted) == [443, 443, 8443]
