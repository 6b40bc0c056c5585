"""ibmca and the proof on emulated s390x, with IBM's real libraries and simulated cards."""

import contextlib
import time

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._stack.ibmca import trial
from lab import card
from lab.busy import NO_HURRY
from lab.examples import OTHER_PIN, certificate, rollback_options, served, token, web_host
from lab.remote import playbook

pytestmark = pytest.mark.slow

SYSTEM_CONFIG = "/etc/ssl/openssl.cnf"
SERVER = "/usr/bin/openssl s_server -quiet -www -cert /tmp/server.pem -accept"
IN_SOFTWARE = "-E OPENSSL_CONF=/dev/null -E OPENSSL_s390xcap=nocex"
SYSTEM_WIDE = {"zlinux_ibmca_system_wide": True, "zlinux_zcrypt_enabled": False}
# As when sshd's sandbox meets ibmca: sessions that exist go on, and new logins fail.
BREAK_LOGINS = f"""
printf '%s\\n' '#!/bin/sh' '! grep -q ibmca {SYSTEM_CONFIG}' | install /dev/stdin /usr/local/bin/lab-login
echo 'account required pam_exec.so quiet /usr/local/bin/lab-login' >>/etc/pam.d/sshd
"""


@pytest.fixture(scope="module")
def machine(start_host):
    host = start_host("z", "forky-s390x+accelerator")
    host.reset()  # the first reset records the state that later ones return to
    host.sh(f"cp {SYSTEM_CONFIG} /tmp/stock.cnf")
    host.sh("openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=a -keyout /tmp/server.pem -out /tmp/server.pem 2>&1")
    return host


@pytest.fixture
def host(machine):
    yield machine
    card.power_on(machine.name, **card.LAYOUTS["accelerator"])
    machine.sh(f"systemctl stop 'lab-*'; sed -i /lab-login/d /etc/pam.d/sshd; cp /tmp/stock.cnf {SYSTEM_CONFIG}")


def serve(host, port, environment=""):
    host.sh(f"systemd-run --unit lab-{port} {environment} {SERVER} {port}")
    host.sh(f"until ss -ltn | grep -q :{port}; do sleep 0.2; done")


def probe(host, port):
    return host.converge("tls_probe", endpoints=[{"port": port}], scan=False, seconds=NO_HURRY)["endpoints"][0]


def tool_count(host):
    return int((card.FOLDER / host.name / "sys/devices/ap/card00/request_count").read_text())


def wait_for_requests(host, count):
    enough, deadline = tool_count(host) + count, time.monotonic() + 300
    while tool_count(host) < enough:
        assert time.monotonic() < deadline, "the card is not busy"
        time.sleep(0.1)


@contextlib.contextmanager
def busy_neighbour(host):
    """Another user's program, which sends the card one request after another."""
    signing = "while :; do openssl speed -seconds 600 rsa2048; sleep 1; done"
    pid = host.sh(
        f"chmod 666 /dev/z90crypt; setsid runuser -u nobody -- sh -c '{signing}' &>/dev/null </dev/null & echo $!"
    )
    try:
        wait_for_requests(host, 50)
        yield
    finally:
        host.sh(f"kill -KILL -- -{pid}; pkill -KILL -u nobody || true")


def is_stock(host):
    return host.run(f"cmp {SYSTEM_CONFIG} /tmp/stock.cnf").returncode == 0


def test_facts_come_from_the_real_tools(host):
    facts = host.converge("crypto_facts")["ansible_facts"]["zlinux_crypto"]
    assert [name for name, subset in facts.items() if "error" in subset] == []
    assert facts["libica"]["functions"]["RSA-CRT"]["dynamic"]
    assert (facts["ibmca"]["interface"], facts["ibmca"]["algorithms"]) == ("provider", ["RSA", "DH"])
    assert facts["offload"]["openssl_uses_cards"]
    assert "RSA-CRT" in host.converge("icastats_info")["users"][0]["functions"]


@pytest.mark.parametrize("pause", [0, 2], ids=["steadily", "in-bursts"])
def test_software_endpoint_is_never_hardware_beside_a_busy_card(host, pause):
    serve(host, 8443, IN_SOFTWARE)
    serve(host, 9443)
    noise = f"while :; do openssl s_time -connect localhost:9443 -new -time 1; sleep {pause}; done"
    # With cgroup v1, a unit whose child outlived it stays loaded, and its name cannot be used again.
    host.sh(f"systemd-run --unit lab-noise-{pause} {IN_SOFTWARE} sh -c '{noise}'")
    wait_for_requests(host, 1)
    before = tool_count(host)
    found = probe(host, 8443)
    assert (found["verdict"], found["refuted"]) in (("software", ["hardware", "token"]), ("unproven", ["token"]))
    assert tool_count(host) > before + 10, "the card was not busy"


def test_openssl_that_reaches_the_card_by_itself_is_hardware_with_icastats_at_zero(host):
    serve(host, 9443)
    found = probe(host, 9443)
    assert (found["verdict"], [counter["source"] for counter in found["counters"]]) == ("hardware", ["cards"])


def test_system_wide_is_confirmed_keeps_the_probe_off_the_card_and_comes_out_again(host, tmp_path):
    run = host.site(tmp_path, SYSTEM_WIDE)
    assert (run.status, "ibmca-system-wide" in run.findings()) == (0, True)
    assert "confirm the change to the system's openssl.cnf" in run.host()["changes"]
    assert "ibmca" in host.sh("openssl list -providers")
    assert "undo" not in host.sh("ls /etc/systemd/system /etc/ssl")
    assert not host.converge("ibmca", system_wide=True)["changed"]

    serve(host, 8443, IN_SOFTWARE)
    serve(host, 9443)
    assert [probe(host, port)["verdict"] for port in (8443, 9443)] == ["software", "hardware"]

    host.converge("ibmca", system_wide=False)
    assert is_stock(host)


def test_change_that_breaks_logins_is_undone(host, tmp_path):
    host.sh(BREAK_LOGINS)
    assert "so the change was undone" in host.site(tmp_path, SYSTEM_WIDE).failure
    assert is_stock(host)


def test_host_undoes_a_change_that_no_login_confirms(host):
    host.sh(BREAK_LOGINS)
    assert host.converge("ibmca", system_wide=True, confirm_seconds=600)["unconfirmed"]
    assert "older than the change" in host.refusal("ibmca", trial="confirm")
    timer = f"/etc/systemd/system/{trial.TIMER}"
    host.sh(f"sed -i s/=600$/=1/ {timer}; systemctl daemon-reload")  # as if its time were up
    host.sh(f"timeout 300 sh -c 'until cmp -s {SYSTEM_CONFIG} /tmp/stock.cnf; do sleep 1; done'")
    assert host.converge("ibmca_info")["ibmca"]["trial"] == "undone"
    host.converge("ibmca", system_wide=False)
    assert host.converge("ibmca_info")["ibmca"]["trial"] is None


def test_candidate_that_fails_is_never_installed(host):
    provider = host.converge("ibmca_info")["ibmca"]["provider"]
    host.sh(f"mv {provider} /tmp/provider && touch {provider}")
    refusal = host.refusal("ibmca", system_wide=True)
    host.sh(f"mv /tmp/provider {provider}")
    assert ("failed its test" in refusal, is_stock(host)) == (True, True)


def test_other_service_gets_ibmca_and_loses_it_again(host, tmp_path):
    host.write("/etc/systemd/system/lab-front.service", f"[Service]\nExecStart={SERVER} 7443\n")
    declared = {"zlinux_ibmca_services": {"lab-front": {"port": 7443}}, "zlinux_zcrypt_enabled": False}
    (endpoint,) = playbook(tmp_path, {host.name: declared}).host()["endpoints"]
    assert (endpoint["name"], endpoint["verdict"], endpoint["path"][1]["state"]) == ("lab-front", "hardware", "proved")
    assert is_stock(host)

    host.converge("ibmca", services=[])
    assert host.sh("find /etc/systemd/system -path '*/lab-front.service.d*'") == ""
    assert "OPENSSL_CONF" not in host.sh("tr -d '\\0' </proc/$(systemctl show -P MainPID lab-front)/environ")


@pytest.mark.parametrize("path", ["ibmca", "ica"])
def test_hardware_is_proved_beside_a_busy_neighbour_and_refuted_without_the_card(host, tmp_path, path):
    declared = web_host("ica")
    if path == "ibmca":
        declared = {"zlinux_certificates": {"file": {"key": "rsa-2048", "names": ["shop.example.com"]}}}
        declared["zlinux_apache_sites"] = {"shop": {"certificate": "file"}}
        declared["zlinux_apache_ibmca"] = True
    host.reset()
    assert host.site(tmp_path, declared, "--skip-tags=verify").status == 0
    with busy_neighbour(host):
        found = probe(host, 443)
    print(found)
    assert (found["verdict"], "software" in found["refuted"]) == ("hardware", True)
    assert found["measurement"]["read_by_tool"] == []
    cards = next(each for each in found["counters"] if each["source"] == "cards")
    assert sum(cards["idle_rises"]) > found["handshakes"], "the card was not busy"

    host.sh("chzcrypt --disable --all")
    found = probe(host, 443)
    assert (found["verdict"], "hardware" in found["refuted"]) == ("software", True)


def test_ica_token_gets_a_new_key_and_pin_and_goes_back_to_the_old_key(host, tmp_path):
    """It follows the test that has set the token up, which leaves `site` little to do."""
    assert host.site(tmp_path, web_host("ica"), "--skip-tags=verify").status == 0
    old, wishes = served(host), {"certificates": [certificate("ica", key="rsa-2048")]}
    host.converge("certificate_renewal", within_days=400, new_key=True, run={"id": "renewal"}, **wishes)
    host.converge("pkcs11_pin", tokens=[token("ica", user_pin=OTHER_PIN)])
    assert served(host).public_key() != old.public_key()
    host.converge("rollback", to="renewal", **rollback_options("ica", OTHER_PIN))
    assert (served(host), probe(host, 443)["verdict"]) == (old, "hardware")


def test_pai_counters_are_read_from_the_daemon_and_agree_with_the_tool(host):
    """Debian ships neither."""
    shown = " pai_user   : enabled\n  (132) KDSA ECDSA SIGN P256 : 41"
    host.write("/usr/local/bin/cpacfstats", f"#!/bin/sh\necho '{shown}'\n")
    host.sh("chmod 755 /usr/local/bin/cpacfstats")
    daemon = f"{host.tool('cpacfstatsd.py')} /run/cpacfstatsd_socket /tmp/count"
    host.sh(f"echo 41 >/tmp/count; rm -f /run/cpacfstatsd_socket; systemd-run --unit lab-pai {daemon}")
    host.sh("until [ -S /run/cpacfstatsd_socket ]; do sleep 0.2; done")
    host.sh(
        "openssl req -x509 -newkey ec -pkeyopt group:P-256 -nodes -subj /CN=a -keyout /tmp/ec.pem -out /tmp/ec.pem 2>&1"
    )
    host.sh(f"systemd-run --unit lab-ec {SERVER.replace('server.pem', 'ec.pem')} 7444")
    host.sh("until ss -ltn | grep -q :7444; do sleep 0.2; done")
    found = probe(host, 7444)
    host.sh("echo 40 >/tmp/count")
    differing = probe(host, 7444)
    host.sh("rm /usr/local/bin/cpacfstats")
    assert differing["measurement"]["read_by_tool"] == ["pai"]
    assert (found["measurement"]["read_by_tool"], found["verdict"]) == ([], "unproven")
    assert "ECDSA signatures on CPACF stood still" in found["refutations"]["hardware"]
