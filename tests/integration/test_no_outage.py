"""Real httpd and nginx under 50 requests a second, with a slow download open."""

import pytest

from lab import servers, under_load
from lab.examples import USER_PIN, failure_flags, private_keys, web_host
from lab.remote import TOOLS, playbook
from lab.runs import by_modules, by_playbook

UNITS = {"apache": "apache2.service", "nginx": "nginx.service"}
WATCHER = "/usr/lib/python3/dist-packages/lab_watch.pth"
slow = pytest.mark.slow
NEWEST_PROVIDER = "provider-1.3"


def certificates(host):
    asking = (
        "openssl s_client -connect localhost:443 -servername {} </dev/null 2>/dev/null | openssl x509 -pubkey -noout"
    )
    return [host.sh(asking.format(name)) for name in under_load.NAMES]


def reloads(host, unit):
    return int(host.sh(f"journalctl --sync; journalctl -q -u {unit} | grep -c 'Reloaded {unit}' || true"))


@pytest.mark.parametrize(
    ("server", "kind", "interface"),
    [
        ("apache", "soft", "engine"),
        ("nginx", "soft", "engine"),
        pytest.param("apache", "softhsm", "engine", marks=slow),
        pytest.param("nginx", "softhsm", "engine", marks=slow),
        pytest.param("apache", "soft", "provider", marks=slow),
        pytest.param("nginx", "soft", "provider", marks=slow),
        pytest.param("apache", "soft", NEWEST_PROVIDER, marks=slow),
    ],
)
def test_no_request_fails_in_a_change_a_renewal_or_a_rollback(start_host, tmp_path, server, kind, interface):
    image = "forky-stack" if interface == NEWEST_PROVIDER else under_load.IMAGES[server]
    host, unit = start_host("busy", image, slow_logins=True), UNITS[server]
    way = by_playbook if (server, kind, interface) == ("apache", "soft", "engine") else by_modules
    more = {f"zlinux_{server}_interface": interface.partition("-")[0]}
    if interface == NEWEST_PROVIDER:  # its package leaves the token's folder for the role opencryptoki to correct
        by_playbook(host, tmp_path, "site", {**under_load.declared(server, kind), **more})
    under_load.set_up(host, tmp_path, {**under_load.declared(server, kind), **more})
    master, first_keys, served = host.sh(f"systemctl show -p MainPID {unit}"), certificates(host), {}
    for name in ("cipher_change", "renewal", "rollback"):
        if name == "renewal":  # the server first sees the new keys under the labels that they have while they wait
            waiting = {**under_load.declared(server, kind), **more, **under_load.NEW_KEYS, "zlinux_allow": []}
            by_modules(host, tmp_path, "renew_certificate", waiting)
            servers.reload(host, unit)
        if name == "rollback":  # and the old ones under those of retired keys
            host.sh(f"systemctl restart {unit}")
            certificates(host)  # which waits until it answers
            master = host.sh(f"systemctl show -p MainPID {unit}")
        before = reloads(host, unit)
        result, figures = under_load.change(host, tmp_path, server, name, kind, way, **more)
        assert (name, result["outcome"]) == (name, "changed")
        assert (name, figures["failed"], figures["errors"], figures["download_whole"]) == (name, 0, [], True)
        assert figures["requests"] > under_load.RATE
        assert reloads(host, unit) == before + 1
        assert host.sh(f"systemctl show -p MainPID {unit}") == master
        served[name] = certificates(host)
    assert served["cipher_change"] == served["rollback"] == first_keys
    assert not set(served["renewal"]) & set(first_keys)
    assert "AES128" not in host.sh(
        "openssl s_client -connect localhost:443 -tls1_2 -cipher ECDHE+AES128 </dev/null || true"
    )
    # Each key has a label of its own again, and the next reload and restart find the right ones.
    labels = private_keys(host, kind)
    assert len(labels) == len(set(labels)) == 2 * under_load.SITES
    servers.reload(host, unit)
    assert certificates(host) == first_keys
    host.sh(f"systemctl restart {unit}")
    assert certificates(host) == first_keys
    assert not failure_flags(host)


@pytest.mark.slow
def test_restart_is_foretold_and_waits_for_open_requests_within_its_bound(host, tmp_path):
    in_file = {**web_host(key="ec-p256"), "zlinux_apache_sites": {"shop": {"certificate": "plain"}}}
    in_file["zlinux_certificates"]["plain"] = {"key": "ec-p256", "names": ["shop.example.com"]}
    in_token = {**in_file, "zlinux_apache_sites": {"shop": {"certificate": "www"}}, "zlinux_drain_seconds": 600}
    by_modules(host, tmp_path, "site", in_file)
    checked = host.site(tmp_path, in_token, "--check")
    assert "A real run restarts apache2.service" in " ".join(checked.output.split())
    assert (
        "A real run restarts" not in host.site(tmp_path, {**in_file, "zlinux_apache_session_timeout": 9}, "-C").output
    )

    def download(megabytes, until):
        """The client stops reading after its first byte, until the condition holds."""
        host.sh(f"truncate -s {megabytes}M /var/www/html/large.bin; rm -f /tmp/lab/got")
        reader = f"dd bs=1 count=1 status=none; until {until}; do sleep 0.1; done; cat"
        host.write("/tmp/lab/get", f"curl -sk https://localhost/large.bin | ({reader}) >/tmp/lab/got")
        host.sh("systemd-run --unit=lab-get --collect bash /tmp/lab/get")
        servers.wait_until(host, "test -s /tmp/lab/got")

    def downloaded():
        return int(host.sh("while systemctl is-active -q lab-get; do sleep 0.2; done; stat -c %s /tmp/lab/got")) >> 20

    # A run that does not wait for the client ends httpd.
    download(50, until=f"[ -e /tmp/lab/waited ] || [ ! -e /proc/{host.main_pid()} ]")
    watch = f"import runpy; runpy.run_path('{TOOLS}/note_waiting.py')['watch']('drain', '/tmp/lab/waited')\n"
    host.write(WATCHER, watch)
    run = host.site(tmp_path, in_token)
    host.sh(f"rm {WATCHER} /tmp/lab/waited")
    assert (run.status, [each[:23] for each in run.host()["changes"]]) == (0, ["restart apache2.service"])
    assert downloaded() == 50

    download(5000, until="[ -e /tmp/lab/rotated ]")
    rotating = {**in_token, "zlinux_drain_seconds": 1}
    rotating["zlinux_tokens"] = web_host(user_pin=USER_PIN[::-1])["zlinux_tokens"]
    assert playbook(tmp_path, {host.name: rotating}, "zlinux.crypto.rotate_pin").status == 0
    host.sh("touch /tmp/lab/rotated")
    assert downloaded() < 5000
    assert host.failed_handshakes() == 0


def test_hooks_run_only_on_a_host_that_will_change_and_before_it_does(host, tmp_path):
    for moment in ("before", "after"):
        noting = f"(echo {moment}; grep -hs Timeout /etc/apache2/sites-enabled/zlinux*) | xargs >>/tmp/lab/hooks"
        (tmp_path / f"{moment}.yml").write_text(f"- {{ansible.builtin.shell: '{noting}', become: true}}")
    declared = web_host(key="ec-p256", zlinux_before_host="before.yml", zlinux_after_host="after.yml")

    def hooks(book, **more):
        assert playbook(tmp_path, {host.name: {**declared, **more}}, f"zlinux.crypto.{book}").status == 0
        return host.sh("cat /tmp/lab/hooks 2>/dev/null || true; rm -f /tmp/lab/hooks").splitlines()

    assert hooks("site") == ["before", "after SSLSessionCacheTimeout 300"]
    assert hooks("site") == hooks("renew_certificate") == hooks("rotate_pin") == []
    assert hooks("site", zlinux_apache_session_timeout=9, zlinux_allow=[]) == []
    timeouts = ["before SSLSessionCacheTimeout 300", "after SSLSessionCacheTimeout 9"]
    assert hooks("site", zlinux_apache_session_timeout=9) == timeouts
    assert hooks("rollback") == ["before SSLSessionCacheTimeout 9", "after SSLSessionCacheTimeout 300"]
