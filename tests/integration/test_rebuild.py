"""Backups that leave the host, and a company CA that answers within the run."""

import json
import sys

import pytest
from cryptography import x509

from lab import hosts, stand_ins
from lab.authority import Authority, key_pem, pem
from lab.examples import OTHER_PIN, SO_PIN, USER_PIN, failure_flags, managed_files, served, web_host
from lab.remote import playbook

SIGNING = """\
import sys
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from lab.authority import Authority
ca = Authority("Issuing CA")
ca.key = serialization.load_pem_private_key(open("ca.key", "rb").read(), None)
with open("signed", "a") as log, open(sys.argv[2], "wb") as reply:
    log.write(".")
    reply.write(ca.answer(open(sys.argv[1]).read(), 20).public_bytes(serialization.Encoding.DER))
"""
TASKS = """\
- ansible.builtin.command:
    argv: [%s, sign.py, "{{ zlinux_request.file }}", "{{ zlinux_request.reply_file }}"]
    chdir: "{{ inventory_dir }}"
  delegate_to: localhost
"""


def company_ca(work, kind):
    root = Authority()
    issuing = Authority("Issuing CA", root)
    files = {"ca.key": key_pem(issuing.key), "chain.pem": pem(issuing.certificate), "root.pem": pem(root.certificate)}
    for name, text in {**files, "sign.py": SIGNING, "sign.yml": TASKS % sys.executable}.items():
        (work / name).write_text(text)
    declared = web_host(kind, key="ec-p256", zlinux_sign_request="sign.yml", zlinux_verify_ca_file="root.pem")
    declared["zlinux_certificates"]["www"].update(issuer="ca", chain="chain.pem")
    return declared


def chain(host):
    shown = host.sh("openssl s_client -showcerts -connect localhost:443 </dev/null 2>/dev/null")
    return x509.load_pem_x509_certificates(shown.encode())


@pytest.mark.slow
def test_company_ca_signs_within_the_run_and_a_bare_reply_keeps_its_chain(host, tmp_path):
    declared = company_ca(tmp_path, "soft")
    assert (host.site(tmp_path, declared, "--check").status, (tmp_path / "signed").exists()) == (0, False)
    first = host.site(tmp_path, declared)
    assert (first.status, [each["id"] for each in first.host()["findings"]]) == (0, ["certificate-expiring"])
    leaf, issuer = chain(host)
    assert host.site(tmp_path, declared).host()["outcome"] == "unchanged"
    del declared["zlinux_certificates"]["www"]["chain"]
    assert playbook(tmp_path, {host.name: declared}, "zlinux.crypto.renew_certificate").status == 0
    assert (chain(host)[0] != leaf, chain(host)[1:], (tmp_path / "signed").read_text()) == (True, [issuer], "..")

    host.sh("sed -i '/END CERT/q' /etc/zlinux-crypto/apache/shop.crt; systemctl restart apache2")
    assert "CN=Issuing CA is served" in host.verify(tmp_path, declared).findings()["chain-incomplete"]["seen"]
    assert "chain-incomplete" in host.verify(tmp_path, {**declared, "zlinux_verify_ca_file": None}).findings()


@pytest.mark.slow
def test_server_with_a_key_store_waits_for_its_first_certificate_and_follows_a_renewal(start_host, tmp_path):
    host, declared = start_host("ihs", "debian13-java"), company_ca(tmp_path, "soft")
    stand_ins.install(host, "ihs 9.0.5.16")
    declared["zlinux_ihs_sites"] = declared.pop("zlinux_apache_sites")
    assert host.site(tmp_path, declared).host()["endpoints"][0]["verdict"] == "token"
    first = served(host)
    assert playbook(tmp_path, {host.name: declared}, "zlinux.crypto.renew_certificate").status == 0
    assert (served(host) != first, (tmp_path / "signed").read_text()) == (True, "..")


@pytest.mark.parametrize("kind", ["soft", pytest.param("softhsm", marks=pytest.mark.slow)])
def test_host_is_destroyed_and_rebuilt_from_its_archive_in_two_commands(start_host, tmp_path, kind):
    host, declared = start_host("lost"), company_ca(tmp_path, kind)

    def run(book, *words, **more):
        return playbook(tmp_path, {host.name: {**declared, **more}}, f"zlinux.crypto.{book}", *words)

    assert run("site").status == 0
    before, fetched = chain(host), run("backup_token", "-vvv")
    (older,) = (tmp_path / "zlinux-backups").iterdir()
    assert (f"is saved as {older}" in fetched.output, older.stat().st_mode & 0o777) == (True, 0o600)
    assert USER_PIN not in fetched.output + older.read_text()
    declared["zlinux_tokens"]["main"]["user_pin"] = OTHER_PIN
    assert run("rotate_pin").status == 0
    (archive,) = set((tmp_path / "zlinux-backups").iterdir()) - {older}

    hosts.remove(host.name)
    host = start_host("lost", "debian13")
    bare, written = managed_files(host), json.loads(archive.read_text())
    for text, cause in (
        (archive.read_text()[:-200], "damaged or truncated"),
        (json.dumps({**written, "data": written["data"][::-1]}), "its checksum does not match"),
        ("{}", "not an archive from backup_token"),
        (older.read_text(), "previous_user_pin"),
    ):
        (tmp_path / "bad.zlinux-backup").write_text(text)
        assert cause in run("restore_token", zlinux_restore_backups={"main": "bad.zlinux-backup"}).failure
    restoring = {"zlinux_restore_backups": {"main": f"zlinux-backups/{archive.name}"}}
    another = {"main": {"type": kind, "label": "other", "user_pin": OTHER_PIN, "so_pin": SO_PIN}}
    assert "is declared as a different token" in run("restore_token", zlinux_tokens=another, **restoring).failure
    assert (run("restore_token", "--check", **restoring).status, managed_files(host)) == (0, bare)

    assert run("restore_token", **restoring).status == 0
    rebuilt = run("site")
    assert (rebuilt.status, rebuilt.host()["endpoints"][0]["verdict"], chain(host)) == (0, "token", before)
    assert (tmp_path / "signed").read_text() == "."
    assert run("restore_token", **restoring).status == 0
    assert (served(host), failure_flags(host) if kind == "soft" else set()) == (before[0], set())
