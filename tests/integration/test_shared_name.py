"""Six hosts behind one name, with the real Pebble behind a stand-in for Boulder's and step-ca's rules."""

import pytest
from cryptography import x509

from lab import hosts, pebble
from lab.authority import key_pem, new_key
from lab.pebble_front import Front
from lab.remote import playbook

pytestmark = pytest.mark.slow

SHOP, PAIR = "shop.example.com", {"rsa": "rsa-2048", "ec": "ec-p256"}


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("shared")


@pytest.fixture(scope="module")
def ca(work):
    started = pebble.Pebble("shared-name-ca", work, reuses_authorizations=True)
    yield started
    hosts.remove(started.host.name)


@pytest.fixture(scope="module")
def front(ca, work):
    started = Front(ca, work)
    yield started
    started.stop()


@pytest.fixture(scope="module")
def six(start_host):
    return [start_host(f"web{number}") for number in range(6)]


@pytest.fixture
def run(front, work):
    def with_certificates(fleet, certificates, book="site", **more):
        variables = {**front.variables, "zlinux_acme_challenge": "dns-01", "zlinux_certificates": certificates, **more}
        return playbook(work, {each.name: variables for each in fleet}, f"zlinux.crypto.{book}", "--skip-tags=verify")

    return with_certificates


def installed(fleet, name):
    texts = (each.sh(f"cat /etc/zlinux-crypto/certificates/{name}.crt") for each in fleet)
    return [x509.load_pem_x509_certificate(each.encode()) for each in texts]


def test_six_hosts_are_told_to_share_their_pair_of_keys_and_then_get_their_certificates(run, six, ca, front, work):
    declared = {name: {"issuer": "acme", "names": [SHOP], "key": spec} for name, spec in PAIR.items()}
    told = run(six, declared)
    assert (told.status, "12 certificates" in told.output, "`import_key`" in told.output, ca.orders) == (
        2,
        True,
        True,
        0,
    )

    keys, front.busy = {name: new_key(spec) for name, spec in PAIR.items()}, 1
    for name, key in keys.items():
        (work / f"{name}.key").write_text(key_pem(key))
        declared[name]["import_key"] = f"{name}.key"
    assert (run(six, declared).status, ca.orders, front.reused, front.busy) == (0, 2, 1, 0)
    for name, key in keys.items():
        (certificate,) = set(installed(six, name))
        assert certificate.public_key() == key.public_key()


def test_hosts_with_keys_of_their_own_get_past_a_reused_order_and_renew_past_the_limit(run, six, front):
    names, fleet, reused = ["own.example.com"], six[:2], front.reused
    declared = {f"own-{number}": {"issuer": "acme", "names": names, "key": "ec-p256"} for number in range(2)}
    found = []
    for book, more in (("site", {}), ("renew_certificate", {"zlinux_renew_within_days": 1000})):
        assert run(fleet, declared, book, zlinux_canary_size=0, **more).status == 0
        found += [each for name in declared for each in installed(fleet, name)]
    assert (len(set(found)), front.issued[frozenset(names)], front.reused - reused) == (8, 4, 6)


def test_challenge_that_stays_pending_shows_the_cas_reason(run, six, work):
    (work / "nothing.yml").write_text("- ansible.builtin.debug:\n")
    failed = run(
        six[:1],
        {"lost": {"issuer": "acme", "names": ["lost.example.com"], "key": "ec-p256"}},
        zlinux_acme_dns_add="nothing.yml",
    )
    seen = failed.findings()["certificate-not-issued"]["seen"]
    assert (failed.status, seen.startswith("lost.example.com: "), "TXT" in seen, "did not decide" in seen) == (
        2,
        True,
        True,
        False,
    )
