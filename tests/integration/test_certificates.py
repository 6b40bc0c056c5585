"""Keys and certificates in real tokens, checked with OpenSC and the cryptography library."""

import csv
import re

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import pkcs12

from lab import cbom
from lab.authority import Authority, key_pem, new_key, pem
from lab.examples import certificate, folder_state, pkcs11_tool, private_keys, token, web_host

FILE = "/etc/zlinux-crypto/certificates/www.crt"


@pytest.fixture(params=["soft", "softhsm", None], ids=["soft", "softhsm", "file"])
def store(request, host):
    if request.param:
        host.converge("pkcs11_token", tokens=[token(request.param)])
    return request.param


def provide(host, store, **changes):
    result = host.converge("pkcs11_certificate", certificates=[certificate(store, **changes)])
    return {**result["certificates"][changes.get("name", "www")], "changed": result["changed"]}


def refuse(host, store, **changes):
    return host.refusal("pkcs11_certificate", certificates=[certificate(store, **changes)])


def leaf_of(held):
    return x509.load_pem_x509_certificate(held["pem"].encode())


def test_every_kind_of_key_signs_its_own_certificate(host, store):
    for key, digest in [
        ("rsa-2048", "sha256"),
        ("rsa-3072", "sha384"),
        ("rsa-4096", "sha512"),
        ("ec-p256", "sha512"),
        ("ec-p384", "sha384"),
        ("ec-p521", "sha256"),
    ]:
        held = provide(host, store, name=key, key=key, digest=digest, names=["Shop.example.com", "192.0.2.7"])
        leaf = leaf_of(held)
        leaf.verify_directly_issued_by(leaf)
        assert leaf.public_key().key_size == int(re.search(r"\d+", key).group())
        assert leaf.signature_hash_algorithm.name == digest
        names = leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        assert [str(name.value) for name in names] == ["shop.example.com", "192.0.2.7"]

    if store:
        access = re.findall(r"Access: +(.*)", pkcs11_tool(host, store, "--list-objects --type privkey"))
        assert access == ["sensitive, always sensitive, never extractable, local"] * 6
        assert "Private Key" not in pkcs11_tool(host, store, "--list-objects", pin=None)
        assert held["key"]["protection"]["never_extractable"] is True
    else:
        assert host.sh("stat -c '%U %a' /etc/zlinux-crypto/certificates/*.key | sort -u") == "root 600"


def test_new_names_reissue_the_certificate_and_keep_the_key(host, store):
    first = provide(host, store)
    second = provide(host, store, names=["shop.example.com", "www.example.com"], subject={"O": "Bänk, Inc.", "C": "DE"})
    assert leaf_of(second).public_key() == leaf_of(first).public_key()
    assert leaf_of(second).subject.rfc4514_string() == r"CN=shop.example.com,O=Bänk\, Inc.,C=DE"
    if store:
        assert pkcs11_tool(host, store, "--list-objects --type cert", pin=None).count("Certificate Object") == 1
    assert "never replaced" in refuse(host, store, key="rsa-2048")


def test_request_then_the_cas_certificate_and_chain(host, store):
    root = Authority()
    issuing = Authority("Issuing CA", root)
    waiting = provide(host, store, issuer="ca")
    assert (waiting["state"], waiting["pem"]) == ("requested", None)
    assert not provide(host, store, issuer="ca")["changed"]
    leaf = issuing.answer(waiting["request"])

    for supplied, cause in [
        (pem(issuing.issue(new_key().public_key())), "None of the supplied certificates matches the key"),
        (pem(issuing.answer(waiting["request"], days=-1)), "is valid only from"),
        (pem(issuing.issue(leaf.public_key(), "other.example.com")), "does not cover shop.example.com"),
        (pem(leaf, root.certificate), "is not part of the chain"),
        (pem(leaf, Authority("Issuing CA", root).certificate), "does not verify"),
    ]:
        assert cause in refuse(host, store, issuer="ca", certificate_pem=supplied)
    assert host.run(f"test -e {FILE}").returncode == 1

    shuffled = pem(root.certificate, leaf, issuing.certificate)
    installed = provide(host, store, issuer="ca", certificate_pem=shuffled)
    assert (installed["pem"], installed["request"]) == (pem(leaf, issuing.certificate, root.certificate), None)
    assert not provide(host, store, issuer="ca", certificate_pem=shuffled)["changed"]
    assert not provide(host, store)["changed"], "a CA's certificate is not replaced by a self-signed one unasked"
    if store:
        assert pkcs11_tool(host, store, "--list-objects --type cert", pin=None).count("Certificate Object") == 3

    renamed = provide(host, store, names=["shop.example.com", "new.example.com"], certificate_pem=shuffled)
    assert renamed["pem"] == installed["pem"]
    assert len(issuing.answer(renamed["request"]).extensions[0].value) == 2


def test_certificate_without_its_key_generates_none(host, store):
    foreign = pem(Authority().issue(new_key().public_key()))
    assert "there is no key" in refuse(host, store, certificate_pem=foreign)
    assert (private_keys(host, store) if store else host.sh("find /etc -name www.key").split()) == []


@pytest.mark.parametrize("spec", ["rsa-2048", "ec-p521"])
def test_import(host, store, spec):
    key = new_key(spec)
    leaf = Authority().issue(key.public_key())
    options = {"key": spec, "import_pem": key_pem(key), "certificate_pem": pem(leaf)}
    assert provide(host, store, **options)["pem"] == pem(leaf)
    assert not provide(host, store, **options)["changed"]
    if store:
        assert re.findall(r"Access: +(.*)", pkcs11_tool(host, store, "--list-objects --type privkey")) == ["sensitive"]
    another = host.converge(
        "pkcs11_certificate", certificates=[certificate(store, key=spec, import_pem=key_pem(new_key(spec)))]
    )
    assert (another["changed"], "renew_certificate" in another["pending"][0]["waits_for"]) == (False, True)


@pytest.mark.parametrize("form", ["pkcs12", "legacy-pkcs12", "pem"])
def test_import_of_a_file_on_the_host(host, form):
    host.converge("pkcs11_token", tokens=[token()])
    key, authority = new_key(), Authority()
    leaf = authority.issue(key.public_key())
    host.write("/tmp/lab/plain.pem", key_pem(key) + pem(leaf, authority.certificate))
    export = "openssl pkcs12 -export -in plain.pem -passout 'pass:s3 cret' -out old"
    encrypt = "(openssl ec -in plain.pem -aes256 -passout 'pass:s3 cret'; sed -n '/CERTIFICATE/,$p' plain.pem) >old"
    host.sh("cd /tmp/lab; " + {"pkcs12": export, "legacy-pkcs12": export + " -legacy", "pem": encrypt}[form])

    assert "Is the password right" in refuse(host, "soft", import_path="/tmp/lab/old", import_password="wrong")
    held = provide(host, "soft", import_path="/tmp/lab/old", import_password="s3 cret")
    assert held["pem"] == pem(leaf, authority.certificate)


def test_handmade_key_is_adopted_and_its_weak_protection_read_back(host):
    host.converge("pkcs11_token", tokens=[token()])
    pkcs11_tool(host, "soft", "--keypairgen --key-type rsa:2048 --label www --id 0a --extractable")
    pkcs11_tool(host, "soft", "--delete-object --type pubkey --label www")
    held = provide(host, "soft", key="rsa-2048")
    assert held["key"]["protection"]["extractable"] is True
    assert private_keys(host, "soft") == ["www"]
    assert re.findall(r"\n +ID: +(.*)", pkcs11_tool(host, "soft", "--list-objects")) == ["0a"] * 3


def test_duplicate_label_is_refused(host, kind):
    host.converge("pkcs11_token", tokens=[token(kind)])
    for key_id in ("01", "02"):
        pkcs11_tool(host, kind, f"--keypairgen --key-type EC:prime256v1 --label www --id {key_id}")
    before = folder_state(host, kind)
    assert "2 public keys with the label 'www'" in refuse(host, kind)
    assert folder_state(host, kind) == before


@pytest.mark.slow
def test_site_waits_for_the_ca_and_then_serves_its_chain(host, tmp_path):
    root = Authority()
    issuing = Authority("Issuing CA", root)
    declared = web_host()
    declared["zlinux_certificates"]["www"].update(issuer="ca", certificate="answer.der", chain="ca.pem")
    waiting = host.site(tmp_path, declared)
    assert (waiting.status, waiting.host()["status"]) == (0, "warn")
    assert "certificate-awaited" in waiting.findings()

    leaf = issuing.answer((tmp_path / "zlinux-requests" / f"{host.name}-www.csr").read_text())
    (tmp_path / "answer.der").write_bytes(leaf.public_bytes(serialization.Encoding.DER))
    (tmp_path / "ca.pem").write_text(pem(issuing.certificate))
    served = host.site(tmp_path, declared)
    assert (served.host()["status"], served.host()["findings"]) == ("pass", [])
    host.write("/tmp/lab/root.pem", pem(root.certificate))
    host.sh("curl -sS --cacert /tmp/lab/root.pem --resolve shop.example.com:443:127.0.0.1 https://shop.example.com/")


@pytest.mark.slow
def test_imported_key_is_no_evidence_without_a_counter(host, tmp_path):
    key = new_key()
    bundle = pkcs12.serialize_key_and_certificates(
        b"old", key, Authority().issue(key.public_key()), None, serialization.BestAvailableEncryption(b"p12-secret")
    )
    (tmp_path / "old.p12").write_bytes(bundle)
    declared = web_host("softhsm", "ec-p256")
    declared["zlinux_certificates"]["www"].update(import_key="old.p12", import_password="p12-secret")
    run = host.site(tmp_path, declared)
    assert run.status == 0
    assert run.host()["endpoints"][0]["verdict"] == "unproven"
    assert run.findings()["unproven"]["severity"] == "warning"


def test_report_lists_what_only_the_token_knows_without_a_login(host, kind, tmp_path):
    host.converge("pkcs11_token", tokens=[token(kind)])
    root, key = Authority(), new_key()
    issuing = Authority("Issuing CA", root)
    chain = pem(issuing.issue(key.public_key(), days=19), issuing.certificate, root.certificate)
    provide(host, kind, import_pem=key_pem(key), certificate_pem=chain)
    provide(host, kind, name="old")
    provide(host, None, name="plain")
    host.write(
        "/tmp/lab/partner.der", root.issue(new_key().public_key(), "partner").public_bytes(serialization.Encoding.DER)
    )
    for words in (
        "--keypairgen --key-type rsa:2048 --label payments --id 01",
        f"--keypairgen --key-type EC:{'edwards25519' if kind == 'softhsm' else 'secp256k1'} --label odd --id 02",
        "--keygen --key-type AES:32 --label careless --id 03",
        "--keygen --key-type AES:32 --label wrapping --id 04 --private",
        "--write-object /tmp/lab/partner.der --type cert --label partner --id 05",
    ):
        pkcs11_tool(host, kind, words)
    declared = {"zlinux_tokens": web_host(kind)["zlinux_tokens"]}
    declared["zlinux_certificates"] = {"www": {"token": "main", "owner": "Shop team"}, "plain": {}}

    before = folder_state(host, kind)
    run = host.verify(tmp_path, declared)
    assert folder_state(host, kind) == before
    folder = run.report_folder
    rows = list(csv.DictReader((folder / "keys.csv").read_text(encoding="utf-8-sig").splitlines()))
    columns = ("kind", "name", "status", "algorithm", "store", "origin", "owner", "count")
    assert sorted(tuple(row[each] for each in columns) for row in rows) == [
        *[("CA certificate", "", "managed", "ec-p256", "", "", "", "")] * 2,
        ("certificate", "partner", "unmanaged", "ec-p256", "", "", "", ""),
        ("key", "careless", "unmanaged", "aes-256", "token", "generated", "", ""),
        ("key", "odd", "unmanaged", "ed25519" if kind == "softhsm" else "ec-secp256k1", "token", "generated", "", ""),
        ("key", "payments", "unmanaged", "rsa-2048", "token", "generated", "", ""),
        ("key and certificate", "old", "no longer declared", "ec-p256", "token", "generated", "", ""),
        ("key and certificate", "plain", "managed", "ec-p256", "file", "", "", ""),
        ("key and certificate", "www", "managed", "ec-p256", "token", "imported", "Shop team", ""),
        ("private objects", "", "unmanaged", "", "token", "", "", "3"),
    ]
    assert {row["coverage"] for row in rows} == {"inventoried"}
    assert next(row["chain"] for row in rows if row["name"] == "www") == "CN=Issuing CA | CN=Test root"
    assert run.findings()["certificate-expiring"]["subject"] == "www"
    assert cbom.faults((folder / "cbom.json").read_text()) == []

    pkcs11_tool(host, kind, "--delete-object --type pubkey --label payments")
    changes = host.verify(tmp_path, {**declared, "zlinux_report_earlier": str(folder)}).report["key_changes"]["changes"]
    assert [(each["change"], each["what"].partition(" in ")[0]) for each in changes] == [
        ("removed", "Key payments (rsa-2048)")
    ]


@pytest.mark.slow
def test_key_file_is_no_longer_reported_once_its_certificate_or_token_is_retired(host):
    def reported():
        return host.sh("ls /var/lib/zlinux-crypto/imports").split()

    host.converge("pkcs11_token", tokens=[token()])
    for name in ("a", "b"):
        host.write(f"/tmp/lab/{name}.key", key_pem(new_key()))
        declared = certificate(name=name, label=f"key-{name}", import_path=f"/tmp/lab/{name}.key")
        host.converge("pkcs11_certificate", certificates=[declared])
    going = {"name": "a", "label": "key-a", "token": certificate()["token"]}
    host.converge("retirement", allow=["destroy_keys"], certificates=[going])
    assert reported() == ["b.json"]
    host.converge("retirement", allow=["destroy_keys"], tokens=[{"name": "main", "type": "soft"}])
    assert reported() == []


def test_damaged_certificate_of_another_token_does_not_stop_an_erasure(host):
    other = token("softhsm", name="other")
    held = {key: other[key] for key in ("name", "type", "user_pin")}
    declared = certificate(token=held, import_path="/tmp/lab/www.key")
    host.converge("pkcs11_token", tokens=[token(), other])
    host.write("/tmp/lab/www.key", key_pem(new_key()))
    kept = host.converge("pkcs11_certificate", certificates=[declared])
    host.sh(f"sed -i '2,4d' {kept['certificates']['www']['path']}")
    host.converge("retirement", allow=["destroy_keys"], tokens=[{"name": "main", "type": "soft"}])
    assert not host.converge("retirement", tokens=[{"name": "main", "type": "soft"}])["changed"]
    assert host.sh("ls /var/lib/zlinux-crypto/imports") == "www.json"
