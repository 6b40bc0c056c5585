"""Real nginx through its whole life: the guard, failed changes, renewal, rotation and rollback."""

import pytest

from lab import servers, snapshots, stand_ins
from lab.authority import Authority, key_pem, new_key, pem
from lab.examples import OTHER_PIN, USER_PIN, failure_flags, managed_files, nginx_host, private_keys, served, web_host
from lab.remote import playbook
from lab.runs import by_modules, by_playbook
from lab.steps import change_of

OURS = "/etc/nginx/sites-enabled/zlinux-crypto.conf"


@pytest.fixture(scope="module")
def host(start_host):
    """Each test begins with a reset or a snapshot."""
    return start_host("host", "debian13-web", slow_logins=True)


def test_renewal_rotation_a_failed_move_and_rollback(start_host, tmp_path):
    host = start_host("alone", "debian13-nginx")
    before = managed_files(host)
    assert by_playbook(host, tmp_path, "site", nginx_host())["endpoints"][0]["verdict"] == "token"
    first, converged, running = served(host), managed_files(host), host.main_pid("nginx")

    invalid = change_of(host, "nginx", nginx_host())
    next(each for each in invalid["files"] if each["path"] == OURS)["content"] += "nonsense on;\n"
    assert f'unknown directive "nonsense" in {OURS}' in host.refusal("service_config", **invalid)
    assert (managed_files(host), host.main_pid("nginx")) == (converged, running)

    moving = change_of(host, "nginx", nginx_host(site={"port": 22}, zlinux_nginx_interface="provider"))
    assert "it runs as before" in host.refusal("service_config", **moving)
    assert (managed_files(host), served(host)) == (converged, first)

    renewing = nginx_host(zlinux_renew_within_days=400, zlinux_renew_new_key=True)
    assert by_modules(host, tmp_path, "renew_certificate", renewing)["endpoints"][0]["verdict"] == "token"
    assert served(host).public_key() != first.public_key()

    rotated = nginx_host(user_pin=OTHER_PIN)
    by_modules(host, tmp_path, "rotate_pin", rotated)
    host.sh("systemctl reload nginx")
    assert (host.failed_handshakes(), failure_flags(host)) == (0, set())

    by_modules(host, tmp_path, "rollback", {**rotated, "zlinux_rollback_to": "first"})
    assert [line for line in managed_files(host) if line not in before] == []
    assert host.sh("systemctl is-active nginx; curl --silent --head localhost | head -1").split()[::2] == [
        "active",
        "200",
    ]
    assert "www" in private_keys(host, "soft", OTHER_PIN)


def test_stale_pin_costs_one_try_although_nginx_logs_in_to_check_its_files(host):
    snapshots.converged(host, nginx_host())
    changing, running = change_of(host, "nginx", nginx_host(site={"port": 8443})), host.main_pid("nginx")
    host.sh(f"printf '%s\\n' {USER_PIN} {OTHER_PIN} {OTHER_PIN} | pkcsconf -c 3 -p")
    for _attempt in range(2):
        assert "refused this user PIN" in host.refusal("service_config", **changing)
    assert host.run("systemctl reload nginx").returncode != 0
    assert host.main_pid("nginx") == running
    for _restart in range(4):
        assert host.run("systemctl reset-failed; systemctl restart nginx").returncode != 0
    assert failure_flags(host) == {"USER_PIN_COUNT_LOW"}


@pytest.mark.slow
def test_softhsm_serves_across_reloads(host):
    assert snapshots.converged(host, nginx_host("softhsm"))["status"] == "pass"
    for _reload in range(4):
        host.sh("systemctl reload nginx")
        assert host.failed_handshakes() == 0


@pytest.mark.slow
def test_clients_certificates_and_a_checked_backend(host, tmp_path):
    host.reset("nginx")
    clients, backends, keys = Authority(), Authority(), [new_key(), new_key()]
    (tmp_path / "clients.pem").write_text(pem(clients.certificate))
    (tmp_path / "backends.pem").write_text(pem(backends.certificate))
    host.write("/tmp/client.pem", pem(clients.issue(keys[0].public_key(), "teller")) + key_pem(keys[0]))
    host.write("/tmp/backend.pem", pem(backends.issue(keys[1].public_key(), "localhost")) + key_pem(keys[1]))
    host.sh("systemd-run --unit lab-backend openssl s_server -www -accept 9443 -cert /tmp/backend.pem")
    servers.wait_for_port(host, 9443)
    site = {"proxy": "https://localhost:9443", "client_auth": "required", "client_ca": "clients.pem"}

    def status(options=""):
        return host.sh(
            f"curl --silent --insecure --output /dev/null --write-out %{{http_code}} {options} https://localhost"
        )

    by_modules(host, tmp_path, "site", nginx_host(site={**site, "proxy_ca": "backends.pem"}))
    assert (status(), status("--cert /tmp/client.pem")) == ("400", "200")
    by_modules(host, tmp_path, "site", nginx_host(site={**site, "proxy_ca": "clients.pem"}))
    assert status("--cert /tmp/client.pem") == "502"


@pytest.mark.slow
def test_ibmca_and_the_ica_token_reach_the_simulated_card(start_host, tmp_path):
    host = start_host("z", "forky-s390x-nginx+mixed")
    host.sh("systemctl disable --now apache2")
    in_token = nginx_host("ica", site={"expect": "hardware"})
    in_token["zlinux_certificates"] = {
        name: {"key": "rsa-2048", "names": ["shop.example.com"], **held}
        for name, held in (("www", {"token": "main"}), ("plain", {}))
    }
    by_ibmca = {**in_token, "zlinux_nginx_sites": {"shop": {"certificate": "plain"}}, "zlinux_nginx_ibmca": True}
    for declared, interface in ((by_ibmca, "ibmca provider"), (in_token, "PKCS#11 engine")):
        (endpoint,) = by_playbook(host, tmp_path, "site", declared)["endpoints"]
        assert (endpoint["verdict"], endpoint["path"][1]["name"]) == ("hardware", interface)
        again = playbook(tmp_path, {host.name: declared}, "zlinux.crypto.site", "--skip-tags=verify")
        assert again.host()["outcome"] == "unchanged"


@pytest.mark.slow
def test_workers_use_the_cca_card_that_was_chosen(start_host, tmp_path):
    """Over the stand-in for IBM's library, which by default takes card 0a."""
    host = start_host("cca", "forky-stack+cca")
    stand_ins.install(host, "sh cca/install.sh", "sh cca/claim_ibm_z.sh")
    host.sh("systemctl disable --now apache2")
    declared = {**web_host("cca", key="ec-p256"), "zlinux_apache_sites": None, "zlinux_zcrypt_enabled": False}
    declared["zlinux_tokens"]["main"]["apqns"] = ["0b.0005"]
    declared["zlinux_nginx_sites"] = {"shop": {"certificate": "www", "expect": "hardware"}}
    assert host.site(tmp_path, declared).status == 0
    counts = "cat /sys/bus/ap/devices/card0[ab]/request_count"
    before = host.sh(counts).split()
    assert host.failed_handshakes() == 0
    assert [now != then for now, then in zip(host.sh(counts).split(), before, strict=True)] == [False, True]
