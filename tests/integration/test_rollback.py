"""Going back: the playbook `rollback`, and what it leaves alone."""

import itertools

import pytest

from lab import snapshots
from lab.examples import (
    OTHER_PIN,
    SITE_FILE,
    certificate,
    failure_flags,
    managed_files,
    on_port,
    private_keys,
    rollback_options,
    served,
    token,
    web_host,
)
from lab.remote import playbook
from lab.runs import by_modules, by_playbook


def roll_back(host, work, declared, *words):
    return playbook(work, {host.name: declared}, "zlinux.crypto.rollback", *words)


@pytest.fixture
def serving(shared_host):
    snapshots.converged(shared_host, web_host(key="ec-p256"))
    return shared_host


def test_site_then_rollback_leaves_every_file_as_it_was_and_the_keys(host, tmp_path):
    host.sh("chmod 644 /etc/opencryptoki/strength.conf; sed -i /^statistics/d /etc/opencryptoki/opencryptoki.conf")
    before = managed_files(host)
    declared = web_host(key="ec-p256", zlinux_opencryptoki_statistics=True, zlinux_opencryptoki_members=["admin"])
    assert host.site(tmp_path, declared).status == 0
    converged, key = managed_files(host), served(host).public_key()

    predicted = host.converge("rollback", check=True, **rollback_options())
    assert f"remove {SITE_FILE}" in predicted["undone"]
    assert any("SSLEngine on" in diff["before"] for diff in predicted["diff"])
    assert managed_files(host) == converged

    run = roll_back(host, tmp_path, declared)
    assert (run.status, run.host()["undone"]) == (0, predicted["undone"])
    assert any("keys are kept" in line for line in run.host()["not_undone"])
    assert managed_files(host) == before
    assert host.sh("systemctl is-active apache2 pkcsslotd").split() == ["active", "active"]
    assert not host.converge("rollback", **rollback_options())["changed"]

    host.sh("chmod 640 /etc/opencryptoki/strength.conf")
    assert private_keys(host, "soft") == ["www"]
    again = host.converge("pkcs11_certificate", certificates=[certificate()])["certificates"]["www"]
    assert again["state"] == "installed"
    assert served(host, pem=again["pem"]).public_key() == key


@pytest.mark.slow
def test_last_named_and_first_run_also_after_pruning(host, tmp_path):
    states, runs = [managed_files(host)], []
    for port in (8441, 8442, 8443, 8444):
        way = by_playbook if port == 8444 else by_modules  # the last one prunes
        runs.append(way(host, tmp_path, "site", on_port(port, zlinux_journal_keep=3))["run"])
        states.append(managed_files(host))
    assert [run["run"] for run in host.converge("journal_info")["runs"]] == ["earlier", *runs[1:]]

    for _repeat in range(2):
        assert roll_back(host, tmp_path, on_port(8444)).status == 0
        assert managed_files(host) == states[3]
    assert runs[2] in roll_back(host, tmp_path, on_port(8444), f"-ezlinux_rollback_to={runs[0]}").failure
    assert roll_back(host, tmp_path, on_port(8444), f"-ezlinux_rollback_to={runs[1]}").status == 0
    assert managed_files(host) == states[1]
    assert host.failed_handshakes(4, 2, port=8441) == 0
    by_modules(host, tmp_path, "rollback", on_port(8444, zlinux_rollback_to="first"))
    assert managed_files(host) == states[0]


@pytest.mark.slow
def test_edited_file_is_reported_and_its_service_is_left_whole(serving, tmp_path):
    host = serving
    host.sh(f"echo '# mine' >>{SITE_FILE}")
    run = roll_back(host, tmp_path, on_port(443))
    assert SITE_FILE in run.findings()["not-rolled-back"]["seen"]
    assert host.sh(f"tail -1 {SITE_FILE}") == "# mine"
    host.sh("systemctl restart apache2")
    assert host.failed_handshakes(4, 2) == 0

    host.sh(f"sed -i '$d' {SITE_FILE}")
    assert roll_back(host, tmp_path, on_port(443)).host()["findings"] == []
    assert host.run(f"test -e {SITE_FILE}").returncode == 1


@pytest.mark.slow
def test_rollback_after_a_rotation_keeps_the_new_pin_in_the_earlier_form(serving, tmp_path):
    host = serving
    later = on_port(8443, zlinux_apache_interface="provider")
    second = by_modules(host, tmp_path, "site", later)["run"]
    host.converge("pkcs11_pin", tokens=[token(user_pin=OTHER_PIN)])

    last = host.converge("rollback", **rollback_options(user_pin=OTHER_PIN))
    assert not last["changed"]
    assert any("PIN is never rolled back" in line for line in last["not_undone"])
    waiting = host.converge("rollback", to=second, allow=[], **rollback_options(user_pin=OTHER_PIN))
    assert (waiting["changed"], waiting["pending"][0]["waits_for"]) == (False, "restart_services in zlinux_allow")

    host.converge("rollback", to=second, **rollback_options(user_pin=OTHER_PIN))
    assert host.failed_handshakes() == 0
    assert failure_flags(host) == set()
    assert host.sh("cd /etc/zlinux-crypto/apache; stat -c '%n %U %a' pin*; cat pin.cnf").splitlines() == [
        "pin.cnf root 600",
        f'PIN = "{OTHER_PIN}"',
    ]


@pytest.mark.slow
def test_earlier_configuration_that_no_longer_works_is_not_kept(host, tmp_path):
    for port in (8441, 8442):
        by_modules(host, tmp_path, "site", on_port(port))
    converged = managed_files(host)
    host.sh(
        "systemd-run --unit lab-squatter python3 -m http.server 8441; until ss -ltn | grep -q 8441; do sleep .1; done"
    )
    assert "the services run as before" in host.refusal("rollback", **rollback_options())
    assert managed_files(host) == converged
    assert host.failed_handshakes(4, 2, port=8442) == 0


@pytest.mark.slow
def test_rollback_killed_between_steps_is_finished_by_the_next(host):
    before = managed_files(host)
    snapshots.converged(host, web_host(key="ec-p256"))
    host.sh(
        "tar -cf /tmp/lab/converged.tar /etc/{apache2,group,gshadow,systemd,zlinux-crypto} "
        "/{usr/local/libexec,var/lib}/zlinux-crypto"
    )
    for step in itertools.count(1, 2):
        killed = host.module("rollback", kill_at=step, to="first", **rollback_options()).get("killed")
        host.converge("rollback", to="first", **rollback_options())
        assert managed_files(host) == before, step
        assert host.sh("systemctl is-active apache2; ls /var/lib/zlinux-crypto/owed") == "active", step
        if not killed:
            break
        host.sh("rm -r /var/lib/zlinux-crypto; tar -xf /tmp/lab/converged.tar -C /; systemctl daemon-reload")
    assert step >= 15, "the rollback was killed too seldom to prove anything"
