# SPDX-License-Identifier: GPL-3.0-or-later
"""What clients see before and after, against the real `openssl s_server`."""

import datetime
import re

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.x509 import ocsp

from ansible_collections.zlinux.crypto.plugins.module_utils._proof import differences, view
from ansible_collections.zlinux.crypto.plugins.module_utils._proof.differences import EVERYTHING
from lab.authority import Authority, key_pem, new_key, pem
from lab.tls_server import serving

RSA, EC = "-key rsa.key -cert rsa.crt", "-key ec.key -cert ec.crt"
USUAL = f"{RSA} -cert_chain chain.pem -cipher ECDHE:kRSA"
ONLY_13 = f"{USUAL} -tls1_3"
VERIFYING = "-CAfile root.pem"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, root = tmp_path_factory.mktemp("views"), Authority("Root")
    issuing, keys = Authority("Issuing", root), {"rsa": new_key("rsa-2048"), "ec": new_key()}
    leaves = {name: issuing.issue(key.public_key()) for name, key in keys.items()}
    leaves["next"] = issuing.issue(keys["rsa"].public_key())
    leaves["expired"] = issuing.issue(keys["rsa"].public_key(), days=-1)
    leaves["elsewhere"] = issuing.issue(keys["rsa"].public_key(), "blog.example.com")
    texts = {f"{name}.crt": pem(leaf) for name, leaf in leaves.items()}
    texts.update({f"{name}.key": key_pem(key) for name, key in keys.items()})
    texts.update({"chain.pem": pem(issuing.certificate), "whole.pem": pem(issuing.certificate, root.certificate)})
    texts.update({"root.pem": pem(Authority("Clients").certificate), "other.pem": pem(Authority("Others").certificate)})
    for name, text in texts.items():
        (folder / name).write_text(text)
    now = datetime.datetime.now(datetime.timezone.utc)
    status = ocsp.OCSPResponseBuilder().responder_id(ocsp.OCSPResponderEncoding.HASH, issuing.certificate)
    status = status.add_response(
        leaves["rsa"], issuing.certificate, hashes.SHA256(), ocsp.OCSPCertStatus.GOOD, now, None, None, None
    )
    (folder / "staple").write_bytes(status.sign(issuing.key, hashes.SHA256()).public_bytes(serialization.Encoding.DER))
    return folder


def compared(folder, before, after):
    views = []
    for options in (before, after):
        with serving(folder, *options.split()) as target:
            views.append(view.look(target))
    assert views[0]["error"] is None
    return differences.between(*views, "shop.example.com")


@pytest.mark.parametrize("options", [USUAL, ONLY_13, f"{USUAL} -Verify 2 {VERIFYING}", f"{EC} -no_tls1_3"])
def test_a_server_that_is_started_again_shows_no_difference(folder, options):
    assert compared(folder, options, options) == []


@pytest.mark.parametrize("base", [USUAL, ONLY_13], ids=["tls12", "tls13"])
@pytest.mark.parametrize(
    ("before", "after", "said", "asked_by"),
    [
        ("", "-cert next.crt", r"the certificate is CN=shop.example.com \(rsa-2048, serial \w+\), and", "certificate"),
        ("", "-cert_chain whole.pem", r"the chain is \[CN=Issuing; CN=Root\], and was \[CN=Issuing\]", "certificate"),
        ("", "-cert_chain other.pem", r"the chain is \[CN=Others\], and was \[CN=Issuing\]", "shorter_chain"),
        (f"-Verify 2 {VERIFYING}", "", "a client certificate is not asked for, and was required", "client_auth"),
        (f"-Verify 2 {VERIFYING}", f"-verify 2 {VERIFYING}", "is asked for, and was required", "client_auth"),
        ("-groups P-256:P-384", "-groups P-256", "groups no longer accepted: secp384r1", "groups"),
        ("-alpn h2", "-alpn http/1.1", "ALPN agrees on http/1.1, and agreed on h2", "alpn"),
        ("-status_file staple", "", "no OCSP response is stapled any more", "stapling"),
    ],
)
def test_each_difference_is_named_and_asked_for_by_its_own_setting_alone(folder, base, before, after, said, asked_by):
    (found,) = compared(folder, f"{base} {before}", f"{base} {after}")
    assert re.search(said, found.text)
    assert (found.is_asked({asked_by}), found.is_asked(EVERYTHING - {asked_by})) == (True, False)


@pytest.mark.parametrize("base", [USUAL, ONLY_13], ids=["tls12", "tls13"])
def test_cas_for_client_certificates_are_compared(folder, base):
    found = compared(folder, f"{base} -Verify 2 {VERIFYING}", f"{base} -Verify 2 {VERIFYING} -CAfile other.pem")
    assert [each.text for each in found] == [
        "CAs for client certificates no longer accepted: CN=Clients",
        "CAs for client certificates now accepted: CN=Others",
    ]


@pytest.mark.parametrize(
    ("before", "after", "said", "asked_by"),
    [
        ("", "-cipher ECDHE", "suites no longer accepted: RSA key exchange", "suites"),
        ("-cipher AESGCM", "-cipher AESGCM:CHACHA20", "suites now accepted: ChaCha20", "suites"),
        ("-groups P-256", "-groups P-256 -no_tls1_3", "protocols no longer accepted: TLSv1.3", "protocols"),
    ],
)
def test_differences_in_protocols_and_suites(folder, before, after, said, asked_by):
    (found,) = compared(folder, f"{USUAL} {before}", f"{USUAL} {after}")
    assert (found.text, found.is_asked({asked_by}), found.is_asked(EVERYTHING - {asked_by})) == (said, True, False)


def test_old_protocols_are_seen_although_no_client_here_prefers_them(folder):
    (found,) = compared(
        folder, f"{USUAL} -cipher ECDHE:kRSA:@SECLEVEL=0 -min_protocol TLSv1", f"{USUAL} -no_tls1_1 -no_tls1"
    )
    assert found.text == "protocols no longer accepted: TLSv1.1, TLSv1"


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ("", "-cert expired.crt", "clients refuse the certificate CN=shop.example.com, valid until"),
        ("-status_file staple", "-status_file staple -cert next.crt", "OCSP response is for another certificate"),
    ],
)
def test_nothing_asks_for_a_certificate_that_clients_refuse(folder, before, after, said):
    unasked = [
        it.text for it in compared(folder, f"{USUAL} {before}", f"{USUAL} {after}") if not it.is_asked(EVERYTHING)
    ]
    assert [said in each for each in unasked] == [True]


def test_a_certificate_that_had_expired_before_is_no_difference(folder):
    assert compared(folder, f"{USUAL} -cert expired.crt", f"{USUAL} -cert expired.crt") == []


def test_another_kind_of_key_asks_for_the_suites_that_come_with_it(folder):
    found = compared(folder, USUAL, f"{USUAL} {EC}")
    assert "suites now accepted: ECDHE with ECDSA" in [each.text for each in found]
    assert all(each.is_asked({"certificate"}) for each in found)


def test_a_name_that_the_new_certificate_lacks_is_listed(folder):
    found = compared(folder, USUAL, f"{USUAL} -cert elsewhere.crt")
    assert found[-1].text == "the certificate no longer covers this name"


def test_suites_that_are_offered_and_fail_are_never_asked_for_and_their_repair_always_is(folder):
    with serving(folder, *USUAL.split()) as target:
        working = view.look(target)
    broken = {**working, "suites": [each for each in working["suites"] if each != "RSA key exchange"]}
    broken["failing"] = ["RSA key exchange"]
    (harm,), (repair,) = differences.between(working, broken, None), differences.between(broken, working, None)
    assert (harm.text, harm.is_asked(EVERYTHING)) == ("handshakes with RSA key exchange are offered, and fail", False)
    assert repair.is_asked(set())


def test_a_listener_that_is_gone_is_a_difference(folder):
    with serving(folder, *USUAL.split()) as target:
        before = view.look(target)
        assert view.speaks_tls(target)
    (found,) = differences.between(before, view.look(target), None)
    assert (found.text, view.speaks_tls(target)) == ("no handshake completes any more (connection refused)", False)


@pytest.mark.parametrize(
    ("before", "after", "asked"),
    [((2048, 4096), (2048, 2048), False), ((2048, 4096), (3072, 3072), False), ((2048, 2048), (4096, 3072), True)],
)
def test_a_new_key_asks_for_another_dh_size_only_where_the_server_chose_it_by_the_key(folder, before, after, asked):
    with serving(folder, *USUAL.split()) as target:
        seen = view.look(target)
    own = seen["certificates"]["rsa"]
    views = [
        {**seen, "dh_bits": dh, "certificates": {"rsa": {**own, "key": f"rsa-{key}"}}} for key, dh in (before, after)
    ]
    (found,) = differences.between(*views, None)
    assert (found.text, found.is_asked({"certificate"})) == (f"DH has {after[1]} bits, and had {before[1]}", asked)
