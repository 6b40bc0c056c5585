"""Real httpd with its key in a token."""

import pytest

from lab import hosts
from lab.examples import (
    FOLDERS,
    LIBRARIES,
    OTHER_PIN,
    SITE_FILE,
    USER_PIN,
    failure_flags,
    signature_count,
    token,
    web_host,
)
from lab.podman import podman


def converged(host, tmp_path, declared):
    run = host.site(tmp_path, declared)
    assert run.status == 0
    return run


def with_site(declared, **changes):
    declared["zlinux_apache_sites"]["shop"].update(changes)
    return declared


@pytest.fixture(scope="module", params=["soft rsa-2048", pytest.param("softhsm ec-p256", marks=pytest.mark.slow)])
def serving(request, shared_host, tmp_path_factory):
    """The host and the run that set it up. Its tests come first, since the fixture `host` resets that host."""
    shared_host.reset()
    return shared_host, converged(shared_host, tmp_path_factory.mktemp("site"), web_host(*request.param.split()))


def test_no_handshake_fails_straight_after_a_change(serving):
    host, _run = serving
    for action in ("reload", "restart"):
        failures = []
        for _round in range(6):
            host.sh(f"systemctl reset-failed; systemctl {action} apache2")
            failures.append(host.failed_handshakes(40, clients=20))
        assert failures == [0] * 6, action


def test_client_that_sends_only_a_classical_share_gets_the_hybrid_group(serving):
    host, run = serving
    endpoint = run.host()["endpoints"][0]
    assert endpoint["groups"] == ["X25519MLKEM768", "x25519", "secp256r1", "secp384r1"]
    assert (endpoint["hybrid"], endpoint["held_back_by"]) == ("preferred", [])
    said = host.sh("openssl s_client -brief -connect localhost:443 -groups '*X25519:X25519MLKEM768' 2>&1")
    assert "group: X25519MLKEM768" in said


def test_stale_pin_never_locks_the_token(host, tmp_path):
    converged(host, tmp_path, web_host())
    assert host.failed_handshakes() == 0
    host.sh(f"printf '%s\\n' {USER_PIN} {OTHER_PIN} {OTHER_PIN} | pkcsconf -c 3 -p")

    before = host.main_pid()
    assert host.run("systemctl reload apache2").returncode != 0
    assert host.main_pid() == before, "a refused reload leaves httpd running"
    for _restart in range(5):
        assert host.run("systemctl reset-failed; systemctl restart apache2").returncode != 0
    assert failure_flags(host) == {"USER_PIN_COUNT_LOW"}
    assert "refused this user PIN" in host.sh("journalctl --unit apache2 --output cat")

    assert "refused this user PIN" in host.site(tmp_path, web_host()).failure
    assert converged(host, tmp_path, web_host(user_pin=OTHER_PIN)).host()["status"] == "pass"
    assert failure_flags(host) == set()
    assert host.run(f"grep -r -- '{USER_PIN}' /etc/zlinux-crypto /var/lib/zlinux-crypto").returncode == 1


@pytest.mark.slow
def test_failed_change_is_put_back_and_an_invalid_one_never_swapped(host, tmp_path):
    converged(host, tmp_path, web_host())
    original = host.sh(f"cat {SITE_FILE}")
    failure = host.site(tmp_path, with_site(web_host(), port=22)).failure
    assert "it runs as before" in failure
    assert "Address already in use" in failure
    assert host.sh(f"cat {SITE_FILE}") == original
    assert host.failed_handshakes() == 0

    before = host.main_pid()
    validate = host.converge("apache_info")["httpd"]["validate"]
    files = [{"path": SITE_FILE, "content": "SSLNonsense on\n"}]
    assert f"line 1 of {SITE_FILE}" in host.refusal("service_config", unit="apache2", files=files, validate=validate)
    assert (host.sh(f"cat {SITE_FILE}"), host.main_pid()) == (original, before)


@pytest.mark.slow
def test_without_consent_a_change_is_pending(host, tmp_path):
    converged(host, tmp_path, web_host())
    before, original = host.main_pid(), host.sh(f"cat {SITE_FILE}")
    modern = web_host(zlinux_cipher_policy="modern")
    pending = converged(host, tmp_path, {**modern, "zlinux_allow": []})
    assert "restart_services in zlinux_allow" in pending.findings()["change-pending"]["seen"]
    assert (host.main_pid(), host.sh(f"cat {SITE_FILE}")) == (before, original)

    done = converged(host, tmp_path, modern)
    assert "change-pending" not in done.findings()
    assert done.host()["endpoints"][0]["protocols"] == ["TLSv1.3"]


def test_softhsm_hides_its_token_during_a_login_and_so_is_refused_with_the_provider(host, tmp_path):
    host.converge("pkcs11_token", tokens=[token("softhsm")])
    token_file = host.sh(f"find {FOLDERS['softhsm']} -name token.object")
    slowly = f"strace -qq -o /dev/null -P {token_file} -e trace=write -e inject=write:delay_enter=5s"
    tool = f"pkcs11-tool --module {LIBRARIES['softhsm']}"
    host.sh(f"systemd-run --unit lab-login {slowly} {tool} --token-label main --login --pin {USER_PIN} -O")
    assert "main" not in host.sh(f"while [ -s {token_file} ]; do sleep 0.01; done; {tool} --list-token-slots")
    assert "main" in host.sh(f"until [ -s {token_file} ]; do sleep 0.1; done; {tool} --list-token-slots")

    run = host.site(tmp_path, web_host("softhsm", zlinux_apache_interface="provider"))
    assert ("Use a token of type soft" in run.failure, run.host()["changes"]) == (True, [])


@pytest.mark.slow
def test_provider_serves_under_the_event_mpm(host, tmp_path):
    declared = web_host(zlinux_apache_interface="provider")
    assert converged(host, tmp_path, declared).host()["endpoints"][0]["verdict"] == "token"
    assert "mpm_event_module" in host.sh("apache2ctl -M")
    assert "ossl-modules/pkcs11.so" in host.sh(f"cat /proc/{host.main_pid()}/maps")
    host.sh("systemctl reload apache2")
    assert host.failed_handshakes() == 0
    assert converged(host, tmp_path, declared).host()["changes"] == []


@pytest.mark.slow
def test_pin_and_labels_stay_text(host, tmp_path):
    declared = web_host(user_pin="a\"$b\\ #'")
    declared["zlinux_tokens"]["main"]["label"] = 'my "tok"; ${x} ü'
    declared["zlinux_certificates"]["www"]["label"] = "key;pin-value=1 %41"
    assert converged(host, tmp_path, declared).host()["endpoints"][0]["verdict"] == "token"
    assert failure_flags(host) == set()


@pytest.mark.slow
def test_site_shares_a_port_with_the_stock_tls_site_and_can_be_replaced(host, tmp_path):
    host.sh(
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=stock -keyout /etc/ssl/private/ssl-cert-snakeoil.key"
        " -out /etc/ssl/certs/ssl-cert-snakeoil.pem 2>&1; a2enmod ssl; a2ensite default-ssl"
    )
    declared = web_host()
    assert converged(host, tmp_path, declared).host()["status"] == "pass"
    assert "CN=stock" in host.sh("openssl s_client -noservername -connect localhost:443 </dev/null 2>&1")
    assert "already serves plain HTTP on port 80" in host.site(tmp_path, with_site(web_host(), port=80)).failure

    declared["zlinux_certificates"]["plain"] = {"key": "ec-p256", "names": ["plain.example.com"]}
    declared["zlinux_apache_sites"] = {"plain": {"certificate": "plain", "port": 8443}}
    converged(host, tmp_path, declared)
    drop_ins = host.sh("find /etc/systemd/system -path '*/apache2.service.d/*'")  # their folder goes with the last
    assert (host.sh("ls /etc/zlinux-crypto/apache"), drop_ins) == ("plain.crt", "")


@pytest.mark.slow
def test_pkcsslotd_is_restarted_around_httpd_and_not_under_strangers(host, tmp_path):
    converged(host, tmp_path, web_host())
    before = host.main_pid()
    change = {"slots": [{"number": 3, "description": "TLS keys"}]}
    assert "restart_services" in host.converge("opencryptoki", allow=[], **change)["pending"][0]["waits_for"]

    holder = "import ctypes, time; ctypes.CDLL('libopencryptoki.so.0'); time.sleep(600)"
    host.sh(f'systemd-run --unit lab-holder python3 -c "{holder}"')
    host.sh("until grep -q opencryptoki /proc/$(systemctl show -P MainPID lab-holder)/maps; do sleep 0.1; done")
    assert "python3" in host.converge("opencryptoki", **change)["pending"][0]["waits_for"]
    assert host.main_pid() == before

    host.sh("systemctl stop lab-holder")
    assert host.converge("opencryptoki", **change)["changed"]
    assert host.main_pid() != before
    assert host.failed_handshakes() == 0


@pytest.mark.slow
def test_site_serves_after_a_reboot(start_host, tmp_path):
    host = start_host("rebooted")
    converged(host, tmp_path, web_host())
    host.run("systemctl poweroff")
    podman("wait", hosts.container(host.name))
    podman("start", hosts.container(host.name))
    hosts.wait_until_booted(host.name)
    assert host.failed_handshakes(20) == 0
    assert signature_count(host) == 20
