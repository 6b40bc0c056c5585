"""Finding a chain that clients accept, the forms that certificates come in, and when one is due."""

import base64
import json
import os
import subprocess
import time

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

from ansible_collections.zlinux.crypto.plugins.module_utils._base import archives
from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.x509 import certificates
from ansible_collections.zlinux.crypto.plugins.module_utils._rules.lives import Renewing, is_due
from ansible_collections.zlinux.crypto.plugins.module_utils._system import chain_checks
from ansible_collections.zlinux.crypto.plugins.plugin_utils._declared import key_material
from ansible_collections.zlinux.crypto.plugins.plugin_utils._errors import InputError
from ansible_collections.zlinux.crypto.plugins.plugin_utils._findings import chains
from ansible_collections.zlinux.crypto.plugins.plugin_utils._issuance import connection
from lab.authority import Authority, key_pem, new_key, pem
from lab.examples import web_host
from lab.steps import inventory_for

OLD_ROOT, ROOT = Authority("Root G1"), Authority("Root G2")
ISSUING, NAMESAKE = Authority("Issuing CA", ROOT), Authority("Issuing CA", ROOT)
LEAF = ISSUING.issue(new_key().public_key())
CROSS, EXPIRED_CROSS = OLD_ROOT.certify(ROOT), OLD_ROOT.certify(ROOT, days=-1)
PATH = [LEAF, ISSUING.certificate, ROOT.certificate]
ACME = {"zlinux_acme_directory": "https://ca.example.com/dir", "zlinux_acme_accept_terms": True}


def parsed(*given):
    return certificates.from_pem(pem(*given))


def arranged(supplied):
    chain = chain_checks.arrange(supplied, next(each for each in supplied if each.names).public_key)
    chain_checks.require_usable(chain, ["shop.example.com"])
    return chain


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ([NAMESAKE.certificate, ROOT.certificate, ISSUING.certificate], PATH),
        ([ROOT.certify(ISSUING, days=-1), ISSUING.certificate, ROOT.certificate], PATH),
        ([OLD_ROOT.certify(ISSUING), ISSUING.certificate, ROOT.certificate], PATH),
        ([ISSUING.certificate, EXPIRED_CROSS, OLD_ROOT.certificate, ROOT.certificate], PATH),
        ([ISSUING.certificate, EXPIRED_CROSS], PATH[:2]),
        ([ISSUING.certificate, CROSS, ROOT.certificate], [*PATH[:2], CROSS]),
        ([Authority("Unrelated").certificate, ISSUING.certificate], PATH[:2]),
    ],
)
def test_path_is_built_and_openssl_accepts_it(others, expected, tmp_path):
    assert arranged(parsed(*others, LEAF)) == parsed(*expected)
    for name, text in (("root", pem(ROOT.certificate)), ("chain", pem(*expected))):
        (tmp_path / name).write_text(text)
    verify = ["openssl", "verify", "-CAfile", "root", "-untrusted", "chain", "chain"]
    assert subprocess.run(verify, cwd=tmp_path, check=False).returncode == 0


def test_roots_that_sign_each_other_end_the_path():
    assert len(arranged(parsed(LEAF, ISSUING.certificate, CROSS, ROOT.certify(OLD_ROOT)))) == 4


@pytest.mark.parametrize(
    ("issuer", "cause"),
    [(NAMESAKE.certificate, "does not verify"), (ROOT.certify(ISSUING, days=-1), "valid only from")],
)
def test_only_issuer_that_is_wrong_or_expired_is_refused(issuer, cause):
    with pytest.raises(HostError, match=cause):
        arranged(parsed(LEAF, issuer))


def test_bare_reply_keeps_the_installed_intermediates_only_if_they_fit():
    reply = parsed(ISSUING.issue(new_key().public_key()))
    assert chain_checks.with_issuers(reply, parsed(*PATH)) == [*reply, *parsed(*PATH[1:])]
    assert chain_checks.with_issuers(reply, parsed(LEAF, NAMESAKE.certificate)) == reply


def openssl(*words, stdin=""):
    return subprocess.run(["openssl", *words], input=stdin, capture_output=True, text=True, check=True).stdout


def test_every_common_label_is_read_and_no_block_is_dropped_silently():
    trusted = openssl("x509", "-addtrust", "serverAuth", stdin=pem(ISSUING.certificate))
    bundle = pkcs7.serialize_certificates([ROOT.certificate], Encoding.PEM).decode().replace("PKCS7", "CMS")
    text, said = pem(LEAF).replace("CERTIFICATE", "X509 CERTIFICATE") + trusted, []
    assert key_material.certificates((text + bundle + key_pem(new_key())).encode(), said.append) == pem(*PATH)
    assert said == ["it also holds a block labelled PRIVATE KEY, which is not used."]
    assert certificates.from_pem(text) == parsed(*PATH[:2])
    with pytest.raises(HostError, match="'CN=Root G2' is marked as rejected"):
        key_material.certificates(openssl("x509", "-addreject", "serverAuth", stdin=pem(ROOT.certificate)).encode())


@pytest.mark.parametrize("digest", ["sha1", "sha256", "sha512"])
def test_digest_inside_rsa_pss_and_a_teletex_name_are_read(digest, tmp_path):
    (tmp_path / "c").write_text("[req]\ndistinguished_name = dn\nstring_mask = MASK:0x4\n[dn]\n")
    made = openssl(
        *("req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", os.devnull, "-config", str(tmp_path / "c")),
        *("-utf8", "-subj", "/O=M\xfcller AG/CN=shop.example.com", f"-{digest}", "-sigopt", "rsa_padding_mode:pss"),
    )
    (certificate,) = certificates.from_pem(made)
    assert b"M\xfcller" in certificate.encoded
    assert (certificate.digest, certificate.describe()["subject"]) == (digest, "O=M\xfcller AG, CN=shop.example.com")
    with pytest.raises(HostError, match="signed with sha1" if digest == "sha1" else "no subject alternative names"):
        chain_checks.require_usable([certificate], ["shop.example.com"])


@pytest.mark.parametrize(
    ("served", "trusted", "missing"),
    [
        (PATH[:2], [ROOT.certificate], None),
        ([LEAF, CROSS, ISSUING.certificate], [OLD_ROOT.certificate], None),
        ([LEAF], [ISSUING.certificate], None),
        ([LEAF], [ROOT.certificate], "CN=Issuing CA"),
        ([LEAF, NAMESAKE.certificate], [ROOT.certificate], "CN=Issuing CA"),
        ([*PATH[:2], EXPIRED_CROSS], [OLD_ROOT.certificate], "CN=Root G2"),
    ],
)
def test_served_chain_has_to_lead_to_a_named_ca(served, trusted, missing):
    found = list(chains.check({"name": "shop", "chain": pem(*served)}, pem(*trusted)))
    assert [missing in each["seen"] for each in found] == [True] * bool(missing)


@pytest.mark.parametrize(
    ("life", "left", "rule", "expected"),
    [
        *((365, left, None, left < 30) for left in (29, 31)),
        *((47, left, None, left < 16) for left in (15, 16)),
        *((6, left, None, left < 2) for left in (1, 3)),
        (47, 20, 30, True),
        (47, 40, -60, True),
        (47, 2, +60.0, False),
    ],
)
def test_certificate_is_due_by_the_users_days_the_cas_time_or_its_life(life, left, rule, expected):
    end = time.time() + left * 86400 + 60
    dates = {"not_before": certificates.timestamp(end - life * 86400), "not_after": certificates.timestamp(end)}
    by_ca = {} if rule is None else {"shop": time.time() + rule}
    assert is_due(dates, 30 if rule == 30 else Renewing(by_ca), "shop") == expected


@pytest.mark.parametrize(
    ("variables", "certificate", "cause"),
    [
        ({"zlinux_acme_directory": None}, {}, "zlinux_acme_directory must be the https URL"),
        ({"zlinux_acme_accept_terms": None}, {}, "zlinux_acme_accept_terms must be true"),
        ({"zlinux_acme_eab_kid": "a"}, {}, "go together"),
        ({"zlinux_acme_eab_kid": "a", "zlinux_acme_eab_key": "not base64!"}, {}, "in base64"),
        ({"zlinux_acme_challenge": "dns-01"}, {}, "must name files of tasks"),
        ({}, {"names": ["shop.example.com", "*.example.com"]}, "needs zlinux_acme_challenge: dns-01"),
        ({}, {"chain": "a.pem"}, "takes no `certificate`, `chain`"),
    ],
)
def test_mistake_about_acme_is_named(variables, certificate, cause):
    declared = web_host(**{**ACME, **variables})
    declared["zlinux_certificates"]["www"].update(issuer="acme", **certificate)
    with pytest.raises(InputError, match=cause):
        inventory_for(declared).roles()


def test_missing_library_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(connection, "MISSING", "is not installed")
    with pytest.raises(InputError, match=r"is not installed. Run `pip install 'acme"):
        connection.require_library()


def test_archive_that_was_altered_with_its_checksum_does_not_open():
    salt, token = "00" * 16, {"taken": "then", "label": "main"}
    genuine = archives.parse(archives.sealed(token, "AAAA", archives.derive("secret", salt)))
    forged = archives.parse(archives.sealed(token, base64.b64encode(b"new").decode(), archives.derive("", salt)))
    assert archives.keys_of(archives.parse(json.dumps(genuine).replace(", ", ",\r\n")), ["wrong", "secret"])
    with pytest.raises(HostError, match="cannot be decrypted"):
        archives.keys_of({**forged, "mac": genuine["mac"]}, ["secret"])
