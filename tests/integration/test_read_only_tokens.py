"""The account of a service signs with a token, and cannot change it."""

import pytest

from lab import releases, snapshots, stand_ins
from lab.examples import (
    FOLDERS,
    LIBRARIES,
    OTHER_PIN,
    USER_PIN,
    certificate,
    key_removal,
    private_keys,
    token,
    web_host,
)
from lab.remote import playbook
from lab.runs import by_modules

pytestmark = pytest.mark.slow


def writable(host, kind, user="www-data"):
    """What the account may write to or owns, in the token and in the folders above it."""
    top = FOLDERS[kind].rpartition("/")[0]
    search = f"find {top} -name tpm -prune -o \\( -writable -o -user {user} \\) -print"
    return host.sh(f"cd /; runuser -u {user} -- {search}").split()


def as_user(host, kind, words, user="www-data", pin=USER_PIN):
    tool = f"pkcs11-tool --module {LIBRARIES[kind]} --token-label main --login --pin {pin}"
    return host.run(f"runuser -u {user} -- {tool} {words}").returncode


def run(host, work, name, declared, *words, **environment):
    done = playbook(work, {host.name: declared}, f"zlinux.crypto.{name}", *words, **environment)
    assert done.status == 0
    return done


def test_account_cannot_write_through_the_life_of_a_token(shared_host, kind, tmp_path):
    host, declared = shared_host, web_host(kind, "ec-p256")

    def require_read_only(pin=USER_PIN):
        assert (writable(host, kind), host.failed_handshakes()) == ([], 0)
        assert as_user(host, kind, "--keypairgen --key-type EC:prime256v1 --label planted", pin=pin) != 0
        assert "planted" not in private_keys(host, kind, pin)

    assert snapshots.converged(host, declared)["status"] == "pass"
    require_read_only()
    backups = host.converge("pkcs11_token_backup", tokens=[token(kind)])["backups"]
    renewal = {"zlinux_renew_within_days": 10000, "zlinux_renew_new_key": True}
    by_modules(host, tmp_path, "renew_certificate", {**declared, **renewal})
    require_read_only()
    by_modules(host, tmp_path, "rollback", declared)
    # As a backup of an earlier release is: without ACLs.
    host.sh(f"cd {backups['main']}; cp -r folder plain; chmod -R ug=rwX,o= plain; rm -r folder; mv plain folder")
    host.sh(f"chgrp -R --reference={FOLDERS[kind]} {backups['main']}/folder")
    host.converge("pkcs11_token_restore", tokens=[token(kind)], backups=backups, discard_newer=True)
    require_read_only()
    host.converge("pkcs11_pin", tokens=[token(kind, user_pin=OTHER_PIN)])
    require_read_only(OTHER_PIN)
    # What a boot does to the token.
    host.sh("systemctl stop apache2 pkcsslotd; rm -f /dev/shm/var.lib.opencryptoki*")
    host.sh("systemd-tmpfiles --create opencryptoki.conf; systemctl start pkcsslotd apache2")
    require_read_only(OTHER_PIN)

    host.run(f"runuser -u www-data -- {key_removal(kind, OTHER_PIN)}")
    host.sh("systemctl restart apache2")
    assert ("www" in private_keys(host, kind, OTHER_PIN), host.failed_handshakes()) == (True, 0)

    by_modules(host, tmp_path, "rollback", web_host(kind, "ec-p256", OTHER_PIN, zlinux_rollback_to="first"))
    assert host.sh(f"find {FOLDERS[kind].rpartition('/')[0]} -exec ls -ld {{}} + | grep '^.\\{{10\\}}+' || true") == ""


def test_site_restricts_the_account_that_an_earlier_release_added_and_no_other(host, kind, tmp_path_factory):
    work, group = tmp_path_factory.mktemp("work"), {"soft": "pkcs11", "softhsm": "softhsm"}[kind]
    declared = web_host(kind, "ec-p256")
    run(host, work, "site", declared, "--skip-tags=verify", **releases.unpack(releases.VERSIONS[-1], work / "earlier"))
    host.sh(f"gpasswd --add daemon {group}; chown www-data $(find {FOLDERS[kind]} -type f | head -n 1)")
    assert writable(host, kind)
    assert "www-data may write to" in host.verify(work, declared).findings()["token-writable"]["seen"]
    predicted = host.converge("pkcs11_token", tokens=[token(kind)], check=True)["actions"]
    assert (predicted[-1], bool(writable(host, kind))) == ("make the tokens read-only for www-data", True)

    assert run(host, work, "site", declared).host()["status"] == "pass"
    assert (writable(host, kind), host.failed_handshakes()) == ([], 0)
    assert by_modules(host, work, "site", declared)["outcome"] == "unchanged"
    assert as_user(host, kind, "--keypairgen --key-type EC:prime256v1 --label theirs", "daemon") == 0
    assert ("theirs" in private_keys(host, kind), writable(host, kind)) == (True, [])


def test_nginx_and_a_jvm_sign_without_the_right_to_write(start_host, kind, tmp_path):
    java, nginx = start_host(f"java-{kind}", "debian13-java"), start_host(f"nginx-{kind}", "debian13-nginx")
    stand_ins.install(java, "jsse app 8443 PKCS11 NONE /etc/zlinux-crypto/java/app/pin www")
    declared = web_host(kind, zlinux_canary_size=0)
    sites = declared.pop("zlinux_apache_sites")
    service = {"unit": "app", "user": "app", "port": 8443, **sites["shop"]}
    inventory = {
        java.name: {**declared, "zlinux_java_services": {"app": service}},
        nginx.name: {**declared, "zlinux_nginx_sites": sites},
    }
    done = playbook(tmp_path, inventory)
    assert (done.status, [each["endpoints"][0]["verdict"] for each in done.report["hosts"]]) == (0, ["token"] * 2)
    assert (writable(java, kind, "app"), java.failed_handshakes(port=8443)) == ([], 0)
    by_hand = {"name": "batch", "user": "daemon", "mode": "token", "key_label": "www"}
    by_hand["tokens"] = [{"token": certificate(kind)["token"], "pin_files": []}]
    assert [java.converge("java_security", **by_hand)["changed"] for _run in range(2)] == [True, False]
    assert writable(java, kind, "daemon") == []
    nginx.sh("systemctl reload nginx")
    assert (writable(nginx, kind), nginx.failed_handshakes()) == ([], 0)
