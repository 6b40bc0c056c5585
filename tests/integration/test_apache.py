"""Real httpd with its key in a token."""

import pytest

from lab import hosts, runs, servers, snapshots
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
from lab.runs import by_modules, by_playbook
from lab.waiting import eventually


@pytest.fixture(scope="module")
def shared_host(start_host):
    return start_host("host", slow_logins=True)


def with_site(declared, **changes):
    declared["zlinux_apache_sites"]["shop"].update(changes)
    return declared


@pytest.fixture(scope="module", params=["soft rsa-2048", pytest.param("softhsm ec-p256", marks=pytest.mark.slow)])
def serving(request, shared_host):
    """The host and the result of its set-up. Its tests come first, since the others reset that host."""
    return shared_host, snapshots.converged(shared_host, web_host(*request.param.split()))


@pytest.fixture
def httpd(shared_host):
    snapshots.converged(shared_host, web_host())
    return shared_host


def test_no_handshake_fails_straight_after_a_change(serving):
    host, _result = serving
    for action in ("reload", "restart"):
        failures = []
        for _round in range(6):
            host.sh(f"systemctl reset-failed; systemctl {action} apache2")
            failures.append(host.failed_handshakes(40, clients=20))
        assert failures == [0] * 6, action


def test_client_that_sends_only_a_classical_share_gets_the_hybrid_group(serving):
    host, result = serving
    endpoint = result["endpoints"][0]
    assert endpoint["groups"] == ["X25519MLKEM768", "x25519", "secp256r1", "secp384r1"]
    assert (endpoint["hybrid"], endpoint["held_back_by"]) == ("preferred", [])
    said = host.sh("openssl s_client -brief -connect localhost:443 -groups '*X25519:X25519MLKEM768' 2>&1")
    assert "group: X25519MLKEM768" in said


def test_stale_pin_never_locks_the_token(httpd, tmp_path):
    assert httpd.failed_handshakes() == 0
    httpd.sh(f"printf '%s\\n' {USER_PIN} {OTHER_PIN} {OTHER_PIN} | pkcsconf -c 3 -p")

    before = httpd.main_pid()
    assert httpd.run("systemctl reload apache2").returncode != 0
    assert httpd.main_pid() == before, "a refused reload leaves httpd running"
    for _restart in range(5):
        assert httpd.run("systemctl reset-failed; systemctl restart apache2").returncode != 0
    assert failure_flags(httpd) == {"USER_PIN_COUNT_LOW"}
    assert "refused this user PIN" in httpd.sh("journalctl --unit apache2 --output cat")

    assert "refused this user PIN" in httpd.site(tmp_path, web_host()).failure
    assert by_playbook(httpd, tmp_path, "site", web_host(user_pin=OTHER_PIN))["status"] == "pass"
    assert failure_flags(httpd) == set()
    assert httpd.run(f"grep -r -- '{USER_PIN}' /etc/zlinux-crypto /var/lib/zlinux-crypto").returncode == 1


@pytest.mark.slow
def test_failed_change_is_put_back_and_an_invalid_one_never_swapped(httpd, tmp_path):
    original = httpd.sh(f"cat {SITE_FILE}")
    failure = runs.failure(httpd, tmp_path, "site", with_site(web_host(), port=22))
    assert "it runs as before" in failure
    assert "Address already in use" in failure
    assert httpd.sh(f"cat {SITE_FILE}") == original
    assert httpd.failed_handshakes() == 0

    before = httpd.main_pid()
    validate = httpd.converge("apache_info")["httpd"]["validate"]
    files = [{"path": SITE_FILE, "content": "SSLNonsense on\n"}]
    assert f"line 1 of {SITE_FILE}" in httpd.refusal("service_config", unit="apache2", files=files, validate=validate)
    assert (httpd.sh(f"cat {SITE_FILE}"), httpd.main_pid()) == (original, before)


@pytest.mark.slow
def test_without_consent_a_change_is_pending(httpd, tmp_path):
    before, original = httpd.main_pid(), httpd.sh(f"cat {SITE_FILE}")
    modern = web_host(zlinux_cipher_policy="modern")
    pending = httpd.site(tmp_path, {**modern, "zlinux_allow": []})
    assert pending.status == 0
    assert "restart_services in zlinux_allow" in pending.findings()["change-pending"]["seen"]
    assert (httpd.main_pid(), httpd.sh(f"cat {SITE_FILE}")) == (before, original)

    done = httpd.site(tmp_path, modern)
    assert done.status == 0
    assert "change-pending" not in done.findings()
    assert done.host()["endpoints"][0]["protocols"] == ["TLSv1.3"]


def test_softhsm_hides_its_token_during_a_login_and_so_is_refused_with_the_provider(host, tmp_path):
    host.converge("pkcs11_token", tokens=[token("softhsm")])
    token_file = host.sh(f"find {FOLDERS['softhsm']} -name token.object")
    slowly = f"strace -qq -o /dev/null -P {token_file} -e trace=write -e inject=write:delay_enter=1000s"
    tool = f"pkcs11-tool --module {LIBRARIES['softhsm']}"
    login = f"{slowly} {tool} --token-label main --login --pin {USER_PIN} -O"
    host.sh(f"systemd-run --unit lab-login -p KillMode=process {login}")
    servers.wait_until(host, f"test ! -s {token_file}")
    assert "main" not in host.sh(f"{tool} --list-token-slots")
    host.sh(f"kill -KILL {host.main_pid('lab-login')}")  # without strace, the login goes on
    eventually(lambda: "main" in host.sh(f"{tool} --list-token-slots"))

    run = host.site(tmp_path, web_host("softhsm", zlinux_apache_interface="provider"))
    assert ("Use a token of type soft" in run.failure, run.host()["changes"]) == (True, [])


@pytest.mark.slow
def test_provider_serves_under_the_event_mpm(host, tmp_path):
    declared = web_host(zlinux_apache_interface="provider")
    assert by_playbook(host, tmp_path, "site", declared)["endpoints"][0]["verdict"] == "token"
    assert "mpm_event_module" in host.sh("apache2ctl -M")
    assert "ossl-modules/pkcs11.so" in host.sh(f"cat /proc/{host.main_pid()}/maps")
    host.sh("systemctl reload apache2")
    assert host.failed_handshakes() == 0
    assert by_modules(host, tmp_path, "site", declared)["changes"] == []


@pytest.mark.slow
def test_pin_and_labels_stay_text(host, tmp_path):
    declared = web_host(user_pin="a\"$b\\ #'")
    declared["zlinux_tokens"]["main"]["label"] = 'my "tok"; ${x} ü'
    declared["zlinux_certificates"]["www"]["label"] = "key;pin-value=1 %41"
    assert by_playbook(host, tmp_path, "site", declared)["endpoints"][0]["verdict"] == "token"
    assert failure_flags(host) == set()


@pytest.mark.slow
def test_site_shares_a_port_with_the_stock_tls_site_and_can_be_replaced(host, tmp_path):
    host.sh(
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=stock -keyout /etc/ssl/private/ssl-cert-snakeoil.key"
        " -out /etc/ssl/certs/ssl-cert-snakeoil.pem 2>&1; a2enmod ssl; a2ensite default-ssl"
    )
    declared = web_host()
    assert by_playbook(host, tmp_path, "site", declared)["status"] == "pass"
    assert "CN=stock" in host.sh("openssl s_client -noservername -connect localhost:443 </dev/null 2>&1")
    assert "already serves plain HTTP on port 80" in runs.failure(
        host, tmp_path, "site", with_site(web_host(), port=80)
    )

    declared["zlinux_certificates"]["plain"] = {"key": "ec-p256", "names": ["plain.example.com"]}
    declared["zlinux_apache_sites"] = {"plain": {"certificate": "plain", "port": 8443}}
    by_modules(host, tmp_path, "site", declared)
    drop_ins = host.sh("find /etc/systemd/system -path '*/apache2.service.d/*'")  # their folder goes with the last
    assert (host.sh("ls /etc/zlinux-crypto/apache"), drop_ins) == ("plain.crt", "")


@pytest.mark.slow
def test_pkcsslotd_is_restarted_around_httpd_and_not_under_strangers(httpd):
    before = httpd.main_pid()
    change = {"slots": [{"number": 3, "description": "TLS keys"}]}
    assert "restart_services" in httpd.converge("opencryptoki", allow=[], **change)["pending"][0]["waits_for"]

    servers.hold_library(httpd, "lab-holder", "libopencryptoki.so.0")
    assert "python3" in httpd.converge("opencryptoki", **change)["pending"][0]["waits_for"]
    assert httpd.main_pid() == before

    httpd.sh("systemctl stop lab-holder")
    assert httpd.converge("opencryptoki", **change)["changed"]
    assert httpd.main_pid() != before
    assert httpd.failed_handshakes() == 0


@pytest.mark.slow
def test_site_serves_after_a_reboot(start_host):
    host = start_host("rebooted")
    snapshots.converged(host, web_host())
    host.run("systemctl poweroff")
    podman("wait", hosts.container(host.name))
    podman("start", hosts.container(host.name))
    hosts.wait_until_booted(host.name)
    assert host.failed_handshakes(20) == 0
    assert signature_count(host) == 20
