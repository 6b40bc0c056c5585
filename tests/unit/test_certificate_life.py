"""Which key and certificate a host keeps when its files, its inventory and its renewals disagree."""

import time
from datetime import datetime, timezone

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.serialization import pkcs12

from ansible_collections.zlinux.crypto.plugins.module_utils._keys.certificates import inventory
from ansible_collections.zlinux.crypto.plugins.module_utils._rules import lives
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import managed
from lab.acme_ca import DAY
from lab.authority import Authority, key_pem, new_key, pem
from lab.issuance_role import SHOP, Failed

NOW = {"zlinux_renew_within_days": 10000}
FULL_SUBJECT = x509.Name.from_rfc4514_string(f"CN={SHOP},OU=Web,OU=IT,O=Example,C=DE,DC=example")
LONG = "a" * 60 + ".example.com"


@pytest.fixture
def tool(ca):
    """The CA of another program, on the same clock."""
    authority = Authority()
    authority.clock = time.time
    return authority


@pytest.fixture
def declare(fleet):
    return lambda **entry: fleet.variables["web1"].update(zlinux_certificates={"www": entry})


@pytest.fixture
def adopt(host, declare):
    """Writes the files of a site, and declares them as the proposal does."""

    def write(key, *chain, together=False, **more):
        files = {"import_key": str(host.write("/etc/tool/key.pem", key_pem(key) + pem(*chain) * together))}
        files |= {} if together else {"certificate": str(host.write("/etc/tool/chain.pem", pem(*chain)))}
        declare(remote_src=True, **files, **more)

    return write


def play(fleet, book="site", **variables):
    return fleet.play(book, **variables)["web1"]


def seen(result, kind):
    return " ".join(each["seen"] for each in result["findings"] if each["id"] == kind)


def findings(expiry=None):
    facts = {"key_inventory": inventory.describe(), "services": {"managed": managed.describe()}}
    return {each["id"]: each for each in lives.check(facts, [], [{"name": "www"}], expiry or lives.Renewing({}))}


def self_signed(key, names=(), days=20):
    start, end = (datetime.fromtimestamp(time.time() + each * DAY, timezone.utc) for each in (0, days))
    builder = x509.CertificateBuilder(FULL_SUBJECT, FULL_SUBJECT, key.public_key(), 7, start, end)
    builder = builder.add_extension(x509.SubjectAlternativeName(names), False) if names else builder
    return builder.sign(key, hashes.SHA256())


def names_in(signed):
    return list(signed.extensions.get_extension_for_class(x509.SubjectAlternativeName).value)


@pytest.mark.parametrize("has_history", [True, False], ids=["now", "from 1.1.0"])
def test_certificate_beside_the_imported_key_never_comes_back_after_acme(fleet, ca, host, tool, adopt, has_history):
    key = new_key()
    adopt(key, tool.issue(key.public_key(), days=40), together=True, issuer="acme", names=[SHOP])
    play(fleet)
    ca.now += 30 * DAY
    play(fleet)
    if not has_history:
        host.path("/var/lib/zlinux-crypto/certificates/www.json").unlink()
    for days in (0, 20):  # the file has expired by the second
        ca.now += days * DAY
        assert [play(fleet, book)["changes"] for book in ("site", "renew_certificate")] == [[], []]
    assert (fleet.installed(), play(fleet)["findings"]) == (ca.issued, [])


def test_self_signed_certificate_beside_the_key_does_not_hold_up_the_first_order(fleet, ca, adopt):
    key = new_key()
    adopt(key, self_signed(key, [x509.DNSName(SHOP)], days=3650), together=True, issuer="acme", names=[SHOP])
    play(fleet)
    assert (fleet.installed(), len(ca.issued), play(fleet)["changes"]) == (ca.issued, 1, [])


@pytest.mark.parametrize("new", [False, True], ids=["same key", "new key"])
def test_renewal_keeps_subject_and_names_and_is_not_undone_though_it_is_dated_back(fleet, adopt, new):
    key, names = new_key(), [x509.DNSName(SHOP), x509.UniformResourceIdentifier("spiffe://example/shop")]
    adopt(key, self_signed(key, names))
    play(fleet)
    play(fleet, "renew_certificate", zlinux_renew_new_key=new, **NOW)
    (renewed,) = fleet.installed()
    assert (renewed.subject, names_in(renewed), renewed.serial_number != 7) == (FULL_SUBJECT, names, True)
    assert (renewed.public_key() != key.public_key()) == new
    for book in ("site", "renew_certificate"):
        assert (play(fleet, book)["findings"], fleet.installed(), findings()) == ([], [renewed], {})


@pytest.mark.parametrize(
    ("declared", "subject"),
    [
        ({}, FULL_SUBJECT.rfc4514_string()),
        ({"names": ["api.example.com", SHOP]}, FULL_SUBJECT.rfc4514_string()),
        ({"names": ["api.example.com"]}, "CN=api.example.com,OU=Web,OU=IT,O=Example,C=DE,DC=example"),
        ({"subject": {"O": "Other"}}, f"CN={SHOP},O=Other"),
    ],
)
def test_request_differs_from_the_certificate_only_where_the_inventory_does(fleet, tool, adopt, declared, subject):
    key = new_key()
    adopt(key, tool._sign(FULL_SUBJECT, key.public_key(), x509.SubjectAlternativeName([x509.DNSName(SHOP)]), 90))
    play(fleet)
    fleet.variables["web1"]["zlinux_certificates"]["www"].update(declared)
    (request,) = play(fleet, "renew_certificate", zlinux_renew_new_key=True, **NOW)["requests"]
    asked = x509.load_pem_x509_csr(request["pem"].encode())
    assert (asked.subject.rfc4514_string(), [each.value for each in names_in(asked)]) == (
        subject,
        declared.get("names", [SHOP]),
    )


def test_certificate_with_only_a_common_name_is_renewed_for_that_name(fleet, adopt):
    key = new_key()
    adopt(key, self_signed(key))
    play(fleet)
    play(fleet, "renew_certificate", **NOW)
    assert names_in(fleet.installed()[0]) == [x509.DNSName(SHOP)]


@pytest.mark.parametrize("issuer", ["self", "acme"])
@pytest.mark.parametrize("names", [[LONG], [LONG, SHOP]])
def test_name_that_is_too_long_for_a_common_name_needs_no_subject(fleet, declare, issuer, names):
    declare(names=names, issuer=issuer, key="ec-p256")
    play(fleet)
    (made,) = fleet.installed()
    common = [each.value for each in made.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)]
    assert (common, bool(list(made.issuer)), play(fleet)["changes"]) == (names[1:], True, [])


def test_older_certificate_is_installed_only_on_request(fleet, ca, tool, adopt):
    key = new_key()
    older = tool.issue(key.public_key())
    ca.now += DAY
    newer = tool.issue(key.public_key())
    adopt(key, newer)
    play(fleet)
    adopt(key, older)
    for book in ("site", "renew_certificate"):
        assert ("zlinux_install_older=www" in seen(play(fleet, book), "change-pending"), fleet.installed()) == (
            True,
            [newer],
        )
    play(fleet, zlinux_install_older="www")
    assert (play(fleet)["findings"], fleet.installed()) == ([], [older])


def test_reply_that_the_ca_dated_before_the_installed_certificate_is_taken(fleet, ca, tool, declare, controller):
    declare(names=[SHOP], issuer="ca", certificate="www.pem", key="ec-p256")
    (controller.project / "www.pem").write_text(pem(tool.answer(play(fleet)["requests"][0]["pem"])))
    play(fleet)
    request = play(fleet, "renew_certificate", **NOW)["requests"][0]["pem"]
    tool.clock = lambda: ca.now - DAY
    reply = tool.answer(request, days=365)
    (controller.project / "www.pem").write_text(pem(reply))
    play(fleet, "renew_certificate")
    assert fleet.installed() == [reply]


@pytest.mark.parametrize("together", [False, True], ids=["two files", "one file"])
@pytest.mark.parametrize("new", [False, True], ids=["same key", "new key"])
def test_what_another_program_renews_is_found_and_then_served(fleet, ca, tool, adopt, together, new):
    key = new_key()
    first = tool.issue(key.public_key())
    adopt(key, first, tool.certificate, together=together)
    play(fleet)
    ca.now += DAY
    key = new_key() if new else key
    second = tool.issue(key.public_key())
    assert findings() == {}
    adopt(key, second, tool.certificate, together=together)
    assert f"serial {second.serial_number:x}" in findings()["newer-certificate-not-served"]["seen"]
    waiting = seen(play(fleet), "change-pending")
    assert ("renew_certificate" in waiting, fleet.installed(), bool(findings())) == (
        new,
        [first if new else second],
        new,
    )
    play(fleet, "renew_certificate")
    assert (fleet.installed(), findings(), play(fleet)["outcome"]) == ([second], {}, "unchanged")


def test_rewritten_file_that_needs_a_password_is_found_too(fleet, ca, tool, host, declare):
    def write():
        key, sealing = new_key(), serialization.BestAvailableEncryption(b"secret")
        path.write_bytes(
            pkcs12.serialize_key_and_certificates(b"www", key, tool.issue(key.public_key()), None, sealing)
        )

    path = host.write("/etc/tool/www.p12", "")
    declare(remote_src=True, import_key=str(path), import_password="secret")
    write()
    play(fleet)
    ca.now += DAY
    write()
    play(fleet)
    assert "has changed since it was imported" in findings()["newer-certificate-not-served"]["seen"]
    play(fleet, "renew_certificate")
    assert findings() == {}


def test_later_certificate_that_has_expired_in_its_file_is_said_and_stops_no_run(fleet, ca, tool, adopt):
    key = new_key()
    adopt(key, tool.issue(key.public_key(), days=365))
    play(fleet)
    ca.now += DAY
    adopt(key, tool.issue(key.public_key(), days=1))
    ca.now += 2 * DAY
    assert "because it expired on" in seen(play(fleet), "change-pending")


def test_lost_key_is_not_made_up_for_by_the_one_that_was_imported_before_it(fleet, host, adopt):
    key = new_key()
    adopt(key, self_signed(key))
    play(fleet)
    play(fleet, "renew_certificate", zlinux_renew_new_key=True, **NOW)
    host.path("/etc/zlinux-crypto/certificates/www.key").unlink()
    with pytest.raises(Failed, match="is gone"):
        play(fleet)


def test_open_request_gives_way_to_one_for_another_type_of_key_and_its_key_is_kept(fleet, tool, adopt, host):
    key = new_key()
    adopt(key, tool.issue(key.public_key()))
    play(fleet)
    play(fleet, "renew_certificate", zlinux_renew_new_key=True, **NOW)
    fleet.variables["web1"]["zlinux_certificates"]["www"]["key"] = "ec-p384"
    (request,) = play(fleet, "renew_certificate", zlinux_renew_new_key=True, **NOW)["requests"]
    assert x509.load_pem_x509_csr(request["pem"].encode()).public_key().key_size == 384
    assert (sum(".key" in path for path in host.files("/etc/zlinux-crypto")), play(fleet)["changes"]) == (3, [])


@pytest.mark.parametrize("issuer", ["self", "acme"])
def test_named_certificate_that_is_not_due_is_said(fleet, declare, controller, issuer):
    declare(names=[SHOP], issuer=issuer, key="ec-p256")
    assert "not installed" in seen(play(fleet, "renew_certificate", zlinux_renew_names="www"), "renewal-skipped")
    play(fleet, zlinux_renew_names="www")
    result = play(fleet, "renew_certificate", zlinux_renew_names="www", zlinux_renew_new_key=True)
    assert (result["status"], "not due" in seen(result, "renewal-skipped"), "not due" in controller.warnings[-1]) == (
        "warn",
        True,
        True,
    )
    assert play(fleet, "renew_certificate")["findings"] == []
    assert play(fleet, "renew_certificate", zlinux_renew_names="www", **NOW)["findings"] == []


@pytest.mark.parametrize(
    ("issuer_days", "leaf_days", "is_found"), [(10, 200, True), (150, 200, True), (10, 5, True), (300, 200, False)]
)
def test_issuer_that_ends_soon_or_first_is_found(fleet, tool, adopt, issuer_days, leaf_days, is_found):
    key, root = new_key(), Authority("Root")
    adopt(key, tool.issue(key.public_key(), days=leaf_days), root.certify(tool, issuer_days))
    play(fleet)
    assert ("issuer-expiring" in findings()) == is_found


def test_renewed_issuer_in_chain_takes_over_without_a_warning(fleet, tool, adopt, host):
    key, root = new_key(), Authority("Root")
    adopt(key, tool.issue(key.public_key(), days=200), root.certify(tool, 10))
    play(fleet)
    fleet.variables["web1"]["zlinux_certificates"]["www"]["chain"] = str(
        host.write("/etc/tool/ca.pem", pem(root.certify(tool)))
    )
    play(fleet)
    assert (findings(), host.warnings) == ({}, [])


@pytest.mark.parametrize(("days", "advice"), [(1, "every 4 hours"), (2.9, "every 11 hours"), (3, None)])
def test_life_that_a_daily_run_would_miss_is_found(fleet, ca, days, advice):
    ca.days = days
    play(fleet)
    assert [advice in each["seen"] for each in findings().values()] == [True] * bool(advice)
