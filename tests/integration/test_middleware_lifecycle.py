"""`rollback`, `rotate_pin` and `renew_certificate` with the middleware's roles and the system's."""

import ast
import json
import re

import pytest

from lab import stand_ins
from lab.examples import OTHER_PIN, SO_PIN, USER_PIN, failure_flags, private_keys
from lab.remote import playbook
from lab.stand_ins import PROFILE

pytestmark = pytest.mark.slow

LIBERTY = "/opt/wlp/usr/servers/shop"
PORTS = {"payments": 8443, "shop": 9443, "trade": 9444, "front": 443}
KEY_STORES = {
    "token": "PKCS11 NONE /etc/zlinux-crypto/java/payments/pin",
    "file": "PKCS12 /etc/zlinux-crypto/java/payments/keys.p12 -",
}
LOGIN = {"admin_user": "admin", "admin_password": "Adm1n-pw"}
ALLOW = ["restart_services", "restart_application_servers", "restart_databases", "bounce_interfaces"]


def middleware(**pins):
    keyed = {"certificate": "www"}
    return {
        "zlinux_allow": ALLOW,
        "zlinux_tokens": {"main": {"type": "soft", "user_pin": USER_PIN, "so_pin": SO_PIN, **pins}},
        "zlinux_certificates": {"www": {"token": "main", "key": "rsa-2048", "names": ["localhost"]}},
        "zlinux_java_services": {"payments": {"unit": "payments", "user": "app", "port": 8443, **keyed}},
        "zlinux_liberty_servers": {"shop": {"home": "/opt/wlp", "maximum_heap_mb": 300, **keyed}},
        "zlinux_websphere_servers": {
            "trade": {"profile": PROFILE, "port": 9444, "maximum_heap_mb": 128, **keyed, **LOGIN}
        },
        "zlinux_ihs_sites": {"front": keyed},
    }


def files(host, *places):
    return host.sh(f"find {' '.join(places)} -type f -printf '%p %U:%G %m ' -exec sha256sum {{}} ';' | sort").split(
        "\n"
    )


def run(host, work, name, declared, **options):
    done = playbook(work, {host.name: {**declared, **options}}, f"zlinux.crypto.{name}")
    assert done.status == 0
    return done


def verdicts(done):
    return {each["name"]: each["verdict"] for each in done.host()["endpoints"]}


def start_servers(start_host, key_store):
    host = start_host("servers", "debian13-java")
    stand_ins.install(host, f"jsse payments 8443 {key_store} www", "liberty shop", "ihs 9.0.5.16", "websphere 8.5.5.24")
    moved = "# enable_variable_expansion\\nPID_FILE=${SERVER_CONFIG_DIR}/logs/own.pid  # not the usual place\\n"
    host.sh(f"printf '\\n{moved}' >>{LIBERTY}/server.env; runuser -u liberty -- /opt/wlp/bin/server start shop")
    return host


def served(host, ports=None):
    """The public key at each port, as OpenSSL sees it."""
    ask = "openssl s_client -connect localhost:{} </dev/null 2>/dev/null | openssl x509 -noout -modulus"
    return [host.sh(ask.format(port)) for port in ports or PORTS.values()]


@pytest.mark.parametrize("place", KEY_STORES)
def test_servers_take_up_a_renewed_certificate_with_a_new_key(start_host, tmp_path, place):
    host, declared = start_servers(start_host, KEY_STORES[place]), middleware()
    if place == "file":
        del declared["zlinux_certificates"]["www"]["token"]
    run(host, tmp_path, "site", declared)
    (old,) = set(served(host))
    run(host, tmp_path, "renew_certificate", declared, zlinux_renew_within_days=9999, zlinux_renew_new_key=True)
    (new,) = set(served(host))
    assert new != old
    assert run(host, tmp_path, "site", declared).host()["changes"] == []


def test_servers_serve_after_a_new_pin_and_are_as_they_were_after_a_rollback(start_host, tmp_path):
    host = start_servers(start_host, KEY_STORES["token"])

    def state():
        places = ["/etc/systemd/system", "/etc/security", "/opt/IBM/HTTPServer/conf", f"{PROFILE}/properties"]
        return {
            "files": files(host, *places),
            "liberty": [line for line in files(host, LIBERTY) if not re.search("/(logs|workarea|resources)/", line)],
            "websphere": ast.literal_eval(host.sh(f"cat {PROFILE}/config/repository")),
            "groups": host.sh("id app liberty was nobody"),
        }

    before = state()
    assert verdicts(run(host, tmp_path, "site", middleware())) == dict.fromkeys(PORTS, "token")
    assert [name for name, now in state().items() if now == before[name]] == []

    rotated = middleware(user_pin=OTHER_PIN, previous_user_pin=USER_PIN)
    run(host, tmp_path, "rotate_pin", rotated)
    after_rotation = run(host, tmp_path, "site", rotated)
    assert (verdicts(after_rotation), after_rotation.host()["changes"]) == (dict.fromkeys(PORTS, "token"), [])
    assert OTHER_PIN in host.sh(f"cat {PROFILE}/config/repository")

    run(host, tmp_path, "rollback", rotated, zlinux_rollback_to="first")
    assert state() == before
    assert "Open Liberty" in host.sh("curl -s http://localhost:9080/")
    assert (host.failed_handshakes(2, 1, port=9444), host.run("curl -s http://localhost:8080/").returncode) == (0, 0)
    host.sh("systemctl start pkcsslotd")
    assert (failure_flags(host), private_keys(host, "soft", OTHER_PIN)) == (set(), ["www"])


def test_service_without_a_port_is_restarted_with_its_renewed_certificate(start_host, tmp_path):
    host = start_host("servers", "debian13-java")
    stand_ins.install(host, f"jsse payments 8443 {KEY_STORES['file']} www")
    declared = {
        "zlinux_certificates": {"www": {"key": "rsa-2048", "names": ["localhost"]}},
        "zlinux_java_services": {"payments": {"unit": "payments", "user": "app", "certificate": "www"}},
    }

    def key():
        host.sh("until ss -ltn | grep -q :8443; do sleep 0.2; done")
        return served(host, [8443])

    run(host, tmp_path, "site", declared)
    old = key()
    run(host, tmp_path, "renew_certificate", declared, zlinux_renew_within_days=9999, zlinux_renew_new_key=True)
    assert old != key() == [host.sh("openssl x509 -noout -modulus -in /etc/zlinux-crypto/certificates/www.crt")]


def test_websphere_serves_its_key_file_again_after_the_move_to_a_token_is_rolled_back(start_host, tmp_path):
    host = start_host("servers", "debian13-java")
    stand_ins.install(host, "websphere 8.5.5.24")
    declared = {key: value for key, value in middleware().items() if not re.search("java|liberty|ihs", key)}
    declared["zlinux_certificates"]["plain"] = {"key": "rsa-2048", "names": ["localhost"]}
    keys = []
    for name in ("plain", "www"):
        declared["zlinux_websphere_servers"]["trade"]["certificate"] = name
        run(host, tmp_path, "site", declared)
        keys += served(host, [9444])
    run(host, tmp_path, "rollback", declared)
    assert served(host, [9444]) == keys[:1] != keys[1:]


SYSTEM = {
    "zlinux_allow": ALLOW,
    "zlinux_qeth_devices": {"hsi0": {"buffer_count": 128, "mtu": 8192, "segmentation_offload": False}},
    "zlinux_dasd_aliases": ["0.0.71fa-0.0.71fd"],
    "zlinux_ipsec_daemon": "strongswan",
    "zlinux_vse_peers": {"vse1": {"address": "10.1.0.9", "port": 9444, "keyring": "CRYPTO.KEYRING.MYKEY"}},
    "zlinux_db2_instances": {
        "db2inst1": {
            "registry": {"DB2_PINNED_BP": True},
            "dbm": {"SVCENAME": "db2c"},
            "databases": {
                "tradedb": {
                    "autoconfigure": {"tpm": 10, "apply": "db_and_dbm"},
                    "config": {"LOGPRIMARY": 6, "LOCKLIST": 5000},
                    "buffer_pools": {"ibmdefaultbp": "64MiB"},
                }
            },
        }
    },
}


def test_database_network_and_disks_are_as_they_were_after_a_rollback(start_host, tmp_path):
    host = start_host("system", "debian13-java+channels")
    stand_ins.install(host, "channels 10.1.0.1", "db2", "strongswan", "vse")

    def state():
        return {
            "files": files(host, *(f"/etc/{each}" for each in ("udev", "sysctl.d", "modules-load.d", "swanctl"))),
            "decks": host.run("ls /etc/zlinux-crypto/vse").stdout,
            # The number behind AUTOMATIC is Db2's to choose.
            "db2": json.loads(host.sh("sed 's/AUTOMATIC([0-9]*)/AUTOMATIC/g' /home/db2inst1/sqllib/state.json")),
            "limits": host.sh("sysctl kernel.msgmax kernel.msgmnb kernel.sem"),
            "qeth": host.sh("cat /sys/bus/ccwgroup/drivers/qeth/*/{buffer_count,online} /sys/class/net/hsi0/mtu"),
            "offload": host.sh("ethtool -k hsi0"),
            "dasd": host.sh("grep -H . /sys/bus/ccw/devices/*/online"),
        }

    before = state()
    assert host.site(tmp_path, SYSTEM, "--check").status == 0
    assert state() == before
    run(host, tmp_path, "site", SYSTEM)
    assert [name for name, now in state().items() if now == before[name]] == []
    run(host, tmp_path, "rollback", SYSTEM)
    assert state() == before
