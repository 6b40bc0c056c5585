"""Removing key files beside real Postfix and Open Liberty, bringing them back, and what waits for consent."""

import itertools

import pytest

from lab import stand_ins
from lab.authority import Authority, key_pem, new_key, pem
from lab.examples import certificate, served, token, web_host
from lab.remote import playbook

KEY, KEPT = "/etc/ssl/site/shop.key", "/var/lib/zlinux-crypto/removed"
REFERENCE = {"name": "www", "token": {"name": "main", "type": "soft"}}
LIBERTY = "/opt/wlp/usr/servers/shop"
STORE = f"{LIBERTY}/resources/security/key.p12"


def importing(path=KEY, **more):
    declared = {"token": "main", "names": ["shop.example.com"], "remote_src": True, "import_key": path, **more}
    return web_host(zlinux_certificates={"www": declared})


def removal(path=KEY, **more):
    return {"key_files": [{"certificate": REFERENCE, "path": path, "endpoints": [], **more}]}


def waits_for(host, **options):
    return " ".join(each["waits_for"] for each in host.converge("retirement", **options)["pending"])


def state_of(host, path):
    return host.sh(f"stat -c '%U:%G %a %y' {path}; sha256sum {path}")


@pytest.mark.slow
def test_key_file_stays_for_postfix_and_comes_back_for_a_user_that_no_search_finds(start_host, tmp_path):
    host, key = start_host("mail"), new_key()
    host.write(KEY, key_pem(key))
    host.write("/etc/ssl/site/shop.crt", pem(Authority().issue(key.public_key())))
    host.sh(
        "apt-get update -q; DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends postfix\n"
        f"chown root:postfix {KEY}; chmod 640 {KEY}; mkdir /srv/mail; ln -s {KEY} /srv/mail/tls.key\n"
        "postconf inet_interfaces=loopback-only myhostname=mail.example.com smtpd_tls_security_level=may"
        " smtpd_tls_cert_file=/etc/ssl/site/shop.crt smtpd_tls_key_file=/srv/mail/tls.key; systemctl stop postfix"
    )

    def has_starttls():
        host.sh("systemctl reset-failed; systemctl restart postfix")
        return host.run("openssl s_client -starttls smtp -connect 127.0.0.1:25 </dev/null").returncode == 0

    before, declared = state_of(host, KEY), importing(remove_key_file=True)
    waiting = host.site(tmp_path, declared)
    assert has_starttls()
    assert "/etc/postfix/main.cf:" in waiting.findings()["change-pending"]["seen"]

    # The path is in no file now.
    host.sh("rm /srv/mail/tls.key; postconf first=/etc/ssl/si last=te/sh 'smtpd_tls_key_file=${first}${last}op.key'")
    assert has_starttls()
    assert "on port 25" in host.site(tmp_path, declared).findings()["change-pending"]["seen"]

    host.sh("systemctl stop postfix")
    removed = host.site(tmp_path, declared, "--diff", "-vvv")
    assert (removed.status, has_starttls()) == (0, False)
    assert "zlinux_restore_key_files=" in removed.findings()["key-file-kept"]["fix"]
    assert KEPT in (removed.report_folder / "keys.csv").read_text()
    line = key_pem(key).splitlines()[2]
    assert line not in removed.output + (removed.report_folder / "report.json").read_text()
    holders = host.sh(
        f"grep -rlF -e '{line}' /etc /var/lib/zlinux-crypto /run/zlinux-crypto | xargs stat -c '%U %a %n'"
    )
    assert [each.rpartition("/")[0] for each in holders.splitlines()] == [f"root 600 {KEPT}"]

    restoring = ("zlinux.crypto.restore_key_file", "-e", "zlinux_restore_key_files=www")
    assert playbook(tmp_path, {host.name: declared}, *restoring).host()["outcome"] == "changed"
    assert (state_of(host, KEY), has_starttls()) == (before, True)
    held = host.site(tmp_path, declared)
    assert (held.host()["outcome"], state_of(host, KEY)) == ("unchanged", before)
    assert "brought back" in held.findings()["key-file-remains"]["seen"]
    assert "key-file-kept" not in held.findings()

    host.sh("systemctl stop postfix")
    assert "key-file-kept" in host.site(tmp_path, declared, "-e", "zlinux_remove_key_files_again=www").findings()
    erased = host.site(tmp_path, importing(), "-e", "zlinux_erase_key_files=www")
    assert (erased.status, [each for each in erased.findings() if each.startswith("key-file")]) == (0, [])
    assert not host.sh(f"ls -A {KEPT}")
    assert served(host).public_key() == key.public_key()


@pytest.mark.slow
def test_default_key_store_of_liberty_stays_and_so_does_one_with_other_entries(start_host, tmp_path):
    host = start_host("liberty", "debian13-java")
    stand_ins.install(host, "liberty shop")
    features = "<featureManager><feature>transportSecurity-1.0</feature></featureManager>"
    keytool = f"keytool -keystore {STORE} -storepass changeit"

    def configure(location=""):
        store = f'<keyStore id="defaultKeyStore" password="changeit" {location}/>'
        host.write(f"{LIBERTY}/server.xml", f"<server>{features}{store}</server>")

    def run_liberty():
        server = "runuser -u liberty -- /opt/wlp/bin/server"
        host.sh(f"{server} start shop; until grep -q CWWKF0011I {LIBERTY}/logs/messages.log; do sleep 1; done")
        host.sh(f"until [ -s {STORE} ]; do sleep 1; done; {server} stop shop")

    configure()
    run_liberty()
    before, wish = state_of(host, STORE), removal(STORE, import_password="changeit")
    waiting = host.site(tmp_path, importing(STORE, import_password="changeit", remove_key_file=True, issuer="self"))
    assert state_of(host, STORE) == before
    assert f"Liberty server in {LIBERTY}, whose defaultKeyStore" in waiting.findings()["change-pending"]["seen"]

    configure('location="outbound.p12"')
    other = '<server><keyStore id="partner" location="key.p12"/></server>'
    host.write(f"{LIBERTY}/configDropins/defaults/partner.xml", other)
    assert waits_for(host, **wish) == f"these to stop using it: {LIBERTY}/configDropins/defaults/partner.xml:1"
    host.sh(f"rm -r {LIBERTY}/configDropins")
    assert not waits_for(host, **wish)

    # Liberty makes a new store where it finds none.
    configure()
    run_liberty()
    made = host.sh(f"sha256sum <{STORE}")
    host.converge("retirement", restore=[STORE])
    assert (state_of(host, STORE), host.sh(f"sha256sum <{STORE}.replaced-*")) == (before, made)

    configure('location="outbound.p12"')
    host.sh(f"{keytool} -importcert -noprompt -alias partner", pem(Authority("Partner CA").certificate).encode())
    declared = certificate(key="rsa-2048", import_path=STORE, import_password="changeit", issuer="self")
    host.converge("pkcs11_certificate", certificates=[declared])
    assert "the trusted certificate 'CN=Partner CA'" in waits_for(host, **wish, remove_again=["www"])


@pytest.mark.slow
def test_second_key_keeps_its_file_and_no_kill_loses_a_key_file(host, tmp_path):
    key = key_pem(new_key())
    host.write(KEY, key + key_pem(new_key()))
    waiting = host.site(tmp_path, importing(remove_key_file=True))
    assert host.sh(f"grep -c 'BEGIN PRIVATE' {KEY}") == "2"
    assert "1 other private key" in waiting.findings()["change-pending"]["seen"]

    host.write(KEY, key)
    before = state_of(host, KEY)
    for step in itertools.count(1):
        host.converge("pkcs11_certificate", certificates=[certificate(import_path=KEY)])
        answer = host.module("retirement", kill_at=step, **removal(), remove_again=["www"])
        if host.run(f"test -e {KEY}").returncode:
            for later in itertools.count(1):
                if not host.module("retirement", kill_at=later, restore=["www"]).get("killed"):
                    break
        assert state_of(host, KEY) == before
        if not answer.get("killed"):
            break
    assert (answer["changed"], answer.get("failed"), host.sh(f"find {KEPT} -name '*.key*'")) == (
        True,
        None,
        "",
    )


def test_certificate_waits_with_its_token_and_for_a_stopped_service(host):
    host.converge("pkcs11_token", tokens=[token()])
    path = host.converge("pkcs11_certificate", certificates=[certificate()])["certificates"]["www"]["path"]
    going = {"tokens": [{"name": "main", "type": "soft"}], "certificates": [{"name": "www"}]}
    answer = host.converge("retirement", **going)
    assert (answer["changed"], len(answer["pending"]), host.sh(f"ls {path}")) == (False, 2, path)

    host.write("/etc/lab-tunnel.conf", "key = pkcs11:object=www;token=main\n")
    assert "/etc/lab-tunnel.conf:1" in host.refusal("retirement", **going, allow=["destroy_keys"])
    host.write("/etc/lab-tunnel.conf", f"cert = {path}\n")
    assert "/etc/lab-tunnel.conf:1" in host.refusal("retirement", **going, allow=["destroy_keys"])
    host.sh("rm /etc/lab-tunnel.conf")
    assert len(host.converge("retirement", **going, allow=["destroy_keys"], check=True)["actions"]) == 2
    host.converge("retirement", **going, allow=["destroy_keys"])
    assert not host.sh("ls /etc/zlinux-crypto/certificates")
