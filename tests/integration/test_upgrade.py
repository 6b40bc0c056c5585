"""Hosts that an earlier release set up, by that release's own code, and what it stored."""

import json
import re
from functools import partial

import pytest

from lab import releases, snapshots, stand_ins, toolboxes
from lab.examples import (
    OTHER_PIN,
    SO_PIN,
    USER_PIN,
    failure_flags,
    managed_files,
    on_port,
    private_keys,
    served,
    web_host,
)
from lab.owner import Owner
from lab.remote import playbook
from lab.runs import by_modules

# How the first run of `site` treats httpd, and the files that it writes.
FIRST_RUN = {
    "1.0.0": ("reload", ["zlinux-crypto.conf", "zlinux-crypto-token.conf", "pin-guard.pyz"]),
    "1.1.0": ("apache2.service:", ["pin-guard.pyz"]),
}


@pytest.fixture(scope="module", params=releases.VERSIONS)
def version(request):
    return request.param


@pytest.fixture(scope="module")
def earlier(version, tmp_path_factory):
    return releases.unpack(version, tmp_path_factory.mktemp("release"))


def run(host, work, name, declared, *words, **environment):
    done = playbook(work, {host.name: declared}, f"zlinux.crypto.{name}", *words, **environment)
    assert done.status == 0
    return done


def started(host, unit):
    return host.sh(f"systemctl show --property=MainPID,InvocationID {unit}")


def test_host_is_taken_over_without_a_restart_and_its_records_still_work(host, version, earlier, tmp_path):
    play, before = partial(run, host, tmp_path), managed_files(host)
    play("site", on_port(8441), "--skip-tags=verify", **earlier)
    old = play("site", on_port(443), **earlier)
    assert f"{earlier['ANSIBLE_COLLECTIONS_PATH']}/" in play("backup_token", on_port(443), "-vv", **earlier).output
    key, running = served(host).public_key(), started(host, "apache2 pkcsslotd")
    backup = host.sh("ls -t /var/lib/zlinux-crypto/backups/*/ | head -1")

    taken = play("site", on_port(443)).host()
    restriction, change = taken["changes"]
    assert restriction == "make the tokens read-only for www-data"
    assert (change.split()[0], re.findall(r"write \S*/([^/,]+)", change)) == FIRST_RUN[version]
    assert taken["endpoints"][0]["groups"] == ["X25519MLKEM768", "x25519", "secp256r1", "secp384r1"]
    assert (started(host, "apache2 pkcsslotd"), served(host).public_key()) == (running, key)
    assert taken["endpoints"][0]["path"] == old.host()["endpoints"][0]["path"]

    rotated = on_port(443, user_pin=OTHER_PIN)
    rotated["zlinux_tokens"]["main"]["previous_user_pin"] = USER_PIN
    by_modules(host, tmp_path, "rotate_pin", rotated)
    assert private_keys(host, "soft", OTHER_PIN) == ["www"]

    host.sh("systemctl stop apache2; rm /var/lib/opencryptoki/swtok/TOK_OBJ/* /dev/shm/var.lib.opencryptoki.swtok")
    host.run("systemctl start apache2")
    by_modules(host, tmp_path, "restore_token", {**rotated, "zlinux_restore_backups": {"main": backup}})
    host.sh("systemctl restart apache2")
    assert served(host).public_key() == key

    by_modules(host, tmp_path, "rollback", {**rotated, "zlinux_rollback_to": old.host()["run"]})
    assert (served(host, 8441).public_key(), failure_flags(host)) == (key, set())
    by_modules(host, tmp_path, "rollback", {**rotated, "zlinux_rollback_to": "first"})
    assert managed_files(host) == before

    merged = play("report", {}, f"--extra-vars={json.dumps({'zlinux_report_sources': [str(old.report_folder)]})}")
    assert merged.report["hosts"] == old.report["hosts"]
    assert "shop.example.com" in (merged.report_folder / "report.html").read_text()


@pytest.mark.slow
def test_host_is_rotated_and_rolled_back_before_any_run_of_site(host, earlier, tmp_path):
    play, before = partial(run, host, tmp_path), managed_files(host)
    first = play("site", on_port(443), "--skip-tags=verify", **earlier).host()["run"]
    play("rotate_pin", on_port(443, user_pin=OTHER_PIN))
    assert (host.failed_handshakes(), failure_flags(host)) == (0, set())
    play("rollback", on_port(443, user_pin=OTHER_PIN, zlinux_rollback_to=first))
    assert managed_files(host) == before


@pytest.mark.slow
@pytest.mark.parametrize("core", ["oldest-core", "newest-core"])
def test_each_end_of_ansibles_range_renders_the_same_files(host, earlier, tmp_path, core):
    play, controller = partial(run, host, tmp_path, "site"), toolboxes.environment(core)
    play(on_port(443), "--skip-tags=verify", **earlier | controller)
    running = started(host, "apache2")
    play(on_port(443), "--skip-tags=verify", **controller)
    assert started(host, "apache2") == running


@pytest.mark.slow
@pytest.mark.parametrize("core", ["oldest-core", "newest-core"])
def test_each_end_of_ansibles_range_renders_a_users_template(shared_host, tmp_path, core):
    host, controller = shared_host, toolboxes.environment(core)
    play = partial(run, host, tmp_path, "site")
    snapshots.converged(host, web_host(key="ec-p256"))
    (tmp_path / "mine.j2").write_text('{% extends "httpd.conf.j2" %}{% block site %}# {{ site.name }}\n{% endblock %}')
    mine = on_port(443, zlinux_apache_template="mine.j2")
    play(mine, "--tags=apache", "--skip-tags=verify", **controller)
    assert "# shop" in host.sh("cat /etc/apache2/sites-enabled/zlinux-crypto.conf").splitlines()
    assert "Configure httpd" not in play(mine, "--skip-tags=verify", **controller).output
    listed = play(mine, "--list-tags", **controller).output
    assert ("nginx, " in listed, "lookup" in listed) == (True, False)


@pytest.mark.slow
def test_middleware_is_taken_over_without_a_needless_restart_and_keeps_its_consent(start_host, earlier, tmp_path):
    host, keyed = start_host("servers", "debian13-java"), {"certificate": "www"}
    store = "PKCS11 NONE /etc/zlinux-crypto/java/payments/pin"
    stand_ins.install(host, f"jsse payments 8443 {store} www", "liberty shop", "ihs 9.0.5.16", "websphere 8.5.5.24")
    was = {
        "profile": stand_ins.PROFILE,
        "admin_user": "admin",
        "admin_password": "Adm1n-pw",
    }
    declared = {
        "zlinux_tokens": {"main": {"type": "soft", "user_pin": USER_PIN, "so_pin": SO_PIN}},
        "zlinux_certificates": {"www": {"token": "main", "key": "rsa-2048", "names": ["localhost"]}},
        "zlinux_java_services": {"payments": {"unit": "payments", "user": "app", "port": 8443, **keyed}},
        "zlinux_liberty_servers": {"shop": {"home": "/opt/wlp", "maximum_heap_mb": 300, **keyed}},
        "zlinux_websphere_servers": {"trade": {"port": 9444, "maximum_heap_mb": 128, **was, **keyed}},
        "zlinux_ihs_sites": {"front": keyed},
    }
    play, allowed = partial(run, host, tmp_path), {"zlinux_allow": ["restart_services", "restart_application_servers"]}
    old = play("site", {**declared, **allowed}, **earlier).host()
    listeners = "ss --no-header -ltnp | grep -E ':(443|8443|9443) ' | grep -o 'pid=[0-9]*' | sort -u"
    running = host.sh(listeners)

    taken = play("site", {**declared, **allowed}).host()
    # WebSphere alone restarts, since it gets back the protocols and suites that the default policy had replaced.
    unseen = r"pin-guard|tokens read-only|^write \S+/services/\S+$"
    (restart,) = (each for each in taken["changes"] if not re.search(unseen, each))
    assert restart.startswith("restart websphere-trade")
    assert "zlinux" not in host.sh(f"cat {stand_ins.PROFILE}/properties/ssl.client.props")
    assert host.sh(listeners) == running
    assert [each["path"] for each in taken["endpoints"]] == [each["path"] for each in old["endpoints"]]

    declared["zlinux_tokens"]["main"]["user_pin"] = OTHER_PIN
    waiting = playbook(tmp_path, {host.name: declared}, "zlinux.crypto.rotate_pin").findings()["change-pending"]
    assert "restart_application_servers" in waiting["seen"]
    assert {each["verdict"] for each in play("rotate_pin", {**declared, **allowed}).host()["endpoints"]} == {"token"}
    assert failure_flags(host) == set()


@pytest.mark.slow
def test_site_that_1_1_0_adopted_gets_its_rsa_key_exchange_back_and_can_be_rolled_back(start_host, tmp_path):
    owner = Owner(start_host("adopted", "debian13-web"), "apache")
    owner.serve_shop_and_blog("rsa-2048")
    old_client = partial(owner.seen, "shop", "-tls1_2 -cipher AES128-GCM-SHA256")
    play, first = partial(run, owner.host, tmp_path), (old_client(), owner.state()[1:])
    play("site", owner.adopting(), **releases.unpack("1.1.0", tmp_path / "release"))
    assert "decrypt error" in old_client()
    (change,) = by_modules(owner.host, tmp_path, "site", owner.adopting())["client_changes"]
    assert ("RSA key exchange" in change, "now complete" in change, old_client()) == (True, True, first[0])
    by_modules(owner.host, tmp_path, "rollback", {**owner.adopting(), "zlinux_rollback_to": "first"})
    assert (old_client(), owner.state()[1:]) == first


@pytest.mark.slow
def test_archive_of_1_1_0_rebuilds_a_host_with_the_same_key(host, tmp_path):
    earlier, play = releases.unpack("1.1.0", tmp_path / "release"), partial(run, host, tmp_path)
    play("site", on_port(443), "--skip-tags=verify", **earlier)
    play("backup_token", on_port(443), **earlier)
    key, (archive,) = served(host).public_key(), (tmp_path / "zlinux-backups").iterdir()
    host.reset()
    play("restore_token", on_port(443, zlinux_restore_backups={"main": str(archive)}))
    play("site", on_port(443))
    assert served(host).public_key() == key


@pytest.mark.slow
def test_httpd_that_1_1_0_moved_to_prefork_keeps_serving_and_is_told_how_to_go_back(start_host, tmp_path):
    host = start_host("prefork")
    declared = web_host(key="ec-p256", zlinux_apache_interface="provider")
    consenting = {**declared, "zlinux_allow": ["restart_services", "change_mpm"]}
    run(host, tmp_path, "site", consenting, **releases.unpack("1.1.0", tmp_path / "release"))
    said = " ".join(host.site(tmp_path, declared).output.split())
    assert ("mpm_prefork_module" in host.sh("apache2ctl -M"), host.failed_handshakes()) == (True, 0)
    host.sh(re.search("go back: run `(.*?)`", said)[1] + "; systemctl restart apache2")
    assert ("mpm_event_module" in host.sh("apache2ctl -M"), host.failed_handshakes()) == (True, 0)
    assert by_modules(host, tmp_path, "site", declared)["outcome"] == "unchanged"
