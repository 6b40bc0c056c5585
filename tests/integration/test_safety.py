"""The safety promises on a real httpd that someone has harmed. The fault campaign tries each kind of damage alone."""

import os
import shlex
import signal
import subprocess

import pytest
import yaml

from lab import controller, damage, snapshots
from lab.examples import (
    OTHER_PIN,
    OTHER_SO_PIN,
    SITE_FILE,
    SO_PIN,
    USER_PIN,
    failure_flags,
    key_removal,
    managed_files,
    rollback_options,
    served,
    token,
    wait_for_resumption,
    web_host,
)
from lab.faults import Subject
from lab.remote import playbook
from lab.steps import change_of
from lab.waiting import eventually

SITE = web_host(key="ec-p256")


@pytest.fixture(scope="module")
def harmed_host(start_host):
    return start_host("serving")


@pytest.fixture
def serving(harmed_host):
    snapshots.converged(harmed_host, SITE)
    return harmed_host


def with_hook(work):
    (work / "after.yml").write_text(f"- {{ansible.builtin.command: touch {work}/undrained, delegate_to: localhost}}")
    return {"zlinux_after_host": "after.yml"}


def test_guard_names_pkcsslotd_when_that_is_down(serving):
    serving.sh("systemctl stop apache2 pkcsslotd")
    refused = serving.run(f"python3 -I {damage.GUARD} apache2.service")
    serving.sh("systemctl start apache2")
    assert (refused.returncode, b"systemctl status pkcsslotd" in refused.stderr) == (3, True)


def test_guard_outlasts_its_python_and_a_new_guard_restarts_nothing(serving):
    real = serving.sh("realpath /usr/bin/python3")
    serving.sh(f"mv {real} /usr/bin/python3.99; ln -sfn python3.99 /usr/bin/python3")
    try:
        serving.sh("systemctl restart apache2")
        assert "cannot run" not in serving.sh("journalctl -u apache2")
        before, options = serving.main_pid(), change_of(serving, "apache", SITE)
        assert not serving.converge("service_config", **options)["changed"]
    finally:
        serving.sh(f"mv /usr/bin/python3.99 {real}; ln -sfn {real} /usr/bin/python3")

    serving.sh(f"echo rot >{damage.GUARD}")
    assert serving.converge("service_config", allow=[], **options)["pending"]
    assert serving.converge("service_config", **options)["actions"] == [f"apache2.service: write {damage.GUARD}"]
    assert serving.main_pid() == before
    serving.converge("rollback", **rollback_options())
    assert serving.sh(f"systemctl restart apache2; cat {damage.GUARD}") == "rot"
    assert "The PIN guard cannot run" in serving.sh("journalctl -u apache2")
    assert serving.failed_handshakes(2, 1) == 0

    serving.write("/usr/libexec/platform-python", "#!/bin/sh\necho SyntaxError >&2; exit 1\n")
    serving.sh("chmod +x /usr/libexec/platform-python")
    assert "The new PIN guard does not work" in serving.refusal("service_config", **options)
    assert serving.sh(f"rm /usr/libexec/platform-python; cat {damage.GUARD}") == "rot"
    serving.converge("service_config", **options)


def test_wrong_owners_and_modes_are_drift_and_are_repaired_without_a_restart(serving, tmp_path):
    files, before = managed_files(serving), serving.main_pid()
    every = {**damage.to_the_service(), "token's modes": damage.to_the_token("soft")["token open to all"]}
    serving.sh("\n".join(each.script for name, each in every.items() if name.endswith(("owner", "mode", "modes"))))
    assert "wrong-permissions" in serving.verify(tmp_path, SITE).findings()
    predicted = serving.site(tmp_path, SITE, "--check").host()["drift"]
    assert sorted(serving.site(tmp_path, SITE, "--skip-tags=verify").host()["changes"]) == sorted(predicted)
    assert (managed_files(serving), serving.main_pid()) == (files, before)
    assert serving.sh(f"find {damage.STATE} {damage.FOLDERS['soft']} -maxdepth 3 -type f -perm /o=rwx") == ""


def test_folder_that_others_own_is_repaired_before_a_drop_in_is_written_into_it(serving):
    every = damage.to_the_service()
    serving.sh("; ".join(every[name].script for name in ("drop-ins removed", "drop-ins' owner")))
    serving.converge("service_config", **change_of(serving, "apache", SITE))
    assert serving.sh(f"find {damage.DROP_INS} ! -user root") == ""


def test_lost_key_is_named_and_restore_token_brings_the_site_back(serving, tmp_path):
    before = served(serving)
    serving.sh(key_removal("soft"))
    serving.run("systemctl restart apache2")
    assert "restore_token" in serving.site(tmp_path, SITE, "--check").failure
    latest = {**SITE, "zlinux_restore_backups": {"main": "latest"}}
    assert playbook(tmp_path, {serving.name: latest}, "zlinux.crypto.restore_token").host()["status"] == "pass"
    assert served(serving) == before


def test_host_that_does_not_serve_is_neither_restored_nor_undrained_under_any_strategy(serving, tmp_path):
    serving.sh("systemctl mask --now apache2")
    fleet = {serving.name: {**SITE, **with_hook(tmp_path)}, "gone": SITE}
    run = playbook(tmp_path, yaml.safe_dump({"all": {"hosts": fleet}}), ANSIBLE_STRATEGY="free")
    serving.sh("systemctl unmask apache2; systemctl enable --now apache2")
    assert {each["name"]: each["outcome"] for each in run.report["hosts"]} == {
        serving.name: "failed",
        "gone": "unreachable",
    }
    assert "masked" in run.findings(serving.name)["run-failed"]["seen"]
    assert not (tmp_path / "undrained").exists()
    assert "<failure" in (run.report_folder / "junit.xml").read_text()


def test_change_that_could_not_be_undone_is_not_made(serving, tmp_path):
    cut_short, before = damage.CUT_JOURNAL, managed_files(serving)
    options = change_of(serving, "apache", {**SITE, "zlinux_cipher_policy": "modern"})
    serving.sh(cut_short.script)
    message, checked = serving.refusal("service_config", **options), serving.site(tmp_path, SITE, "--check").host()
    warned = serving.verify(tmp_path, SITE).findings()
    serving.sh(cut_short.remedy)
    assert cut_short.cause in warned["record-damaged"]["seen"]
    assert (checked["outcome"], cut_short.cause in checked["drift"][0]) == ("drifted", True)
    assert ("Nothing was changed" in message, cut_short.cause in message) == (True, True)
    assert managed_files(serving) == before


def test_old_fault_fails_the_run_and_undoes_nothing(serving, tmp_path):
    declared = {**SITE, "zlinux_apache_session_timeout": 77, "zlinux_endpoints": {"db": {"port": 1}}}
    run = serving.site(tmp_path, declared)
    assert (run.status, run.host()["outcome"]) == (2, "failed")
    assert "before this run" in run.findings()["endpoint-down"]["seen"]
    assert "Timeout 77" in serving.sh(f"cat {SITE_FILE}")


def test_mistyped_file_of_the_cas_answer_is_said(serving, tmp_path):
    declared = web_host(key="ec-p256")
    declared["zlinux_certificates"]["www"].update(certificate="wwww.pem", issuer="ca")
    run = serving.site(tmp_path, declared, "--check")
    assert (run.host()["outcome"], "wwww.pem" in run.findings()["change-pending"]["seen"]) == ("drifted", True)


@pytest.mark.parametrize("operation", ["rotation", "renewal", "rollback"])
def test_host_brings_its_service_back_after_a_kill(serving, operation):
    subject = Subject("soft", serving)
    if operation == "rollback":
        serving.converge("service_config", **change_of(serving, "apache", {**SITE, "zlinux_cipher_policy": "modern"}))
    name, options = ("rollback", rollback_options()) if operation == "rollback" else getattr(subject, operation)()[0]
    # Only a rotation stops httpd. The others are killed with a reload owed.
    moment = (
        "! systemctl is-active --quiet apache2" if operation == "rotation" else f"ls {damage.STATE}/owed | grep json"
    )
    # The handshake is tried at the moment of the kill, since the host begins to recover soon after it.
    condition = f"({moment}) >/dev/null 2>&1 && {serving.tool('handshakes.py')} 443 1 1 >/tmp/lab/failed"
    killing, before = f"{serving.tool('kill_when.py')} {shlex.quote(condition)}", served(serving)
    assert serving.module(name, under=killing, **options) == {"killed": True}
    assert int(serving.sh("cat /tmp/lab/failed")) == (operation == "rotation")
    wait_for_resumption(serving)
    assert (serving.failed_handshakes(), failure_flags(serving)) == (0, set())
    assert serving.sh(f"ls {damage.STATE}/owed; ls /run/zlinux-crypto | grep resume || true") == ""
    assert (served(serving) != before) == (operation == "renewal")
    assert serving.run("openssl s_client -connect localhost:443 -tls1_2 </dev/null").returncode == 0
    if operation == "rotation":
        serving.converge("pkcs11_pin", **subject.rotation()[0][1])


@pytest.mark.parametrize("pin", ["2048", pytest.param("pkcs11", marks=pytest.mark.slow)])
def test_pin_that_stands_in_a_modules_answer_is_a_pin_like_any_other(host, tmp_path, pin):
    assert host.site(tmp_path, web_host(user_pin=pin), "--skip-tags=verify").status == 0
    run = host.site(tmp_path, web_host(user_pin=pin))
    assert (run.status, run.host()["outcome"]) == (0, "unchanged")
    assert run.host()["endpoints"][0]["certificate"]["key"] == "rsa-2048"


@pytest.mark.parametrize("pin", ["{{Zk3mQ9}}", "Zk{{3mQ9"])
def test_templating_error_shows_no_part_of_a_pin(tmp_path, pin):
    run = playbook(tmp_path, {"web1": web_host(user_pin=pin)}, "zlinux.crypto.site", "-vvv")
    assert "zlinux_tokens.main.user_pin cannot be templated" in run.failure
    texts = [run.output, *(path.read_text() for path in run.report_folder.rglob("*.*"))]
    assert [text for text in texts if "mQ9" in text] == []


@pytest.mark.parametrize("sudo", ["", pytest.param("Defaults requiretty", marks=pytest.mark.slow)])
def test_ctrl_c_without_pipelining_leaves_no_pin_on_the_host(serving, tmp_path, sudo):
    declared = web_host(key="ec-p256", user_pin=OTHER_PIN)
    declared["zlinux_tokens"]["main"].update(so_pin=OTHER_SO_PIN, previous_so_pin=SO_PIN)
    (tmp_path / "hosts.yml").write_text(yaml.safe_dump({"all": {"hosts": {serving.name: declared}}}))
    settings = {**controller.write_config(tmp_path / "ansible.cfg"), "ANSIBLE_PIPELINING": "false"}
    # Holds the module in the middle of the rotation.
    holding = "touch /run/lab-held; while [ -e /run/lab-held ]; do sleep 0.1; done"
    serving.write(
        f"{damage.DROP_INS}/hold.conf", f"[Service]\nTimeoutStartSec=0\nExecStartPre=/bin/sh -c '{holding}'\n"
    )
    serving.sh("systemctl daemon-reload")
    # The lab's own commands have no terminal.
    serving.write("/etc/sudoers.d/tty", sudo and f"{sudo}\nDefaults!/usr/bin/bash !requiretty\n")
    # A command in the background inherits that SIGINT is ignored.
    command = ["env", "--default-signal=INT", "ansible-playbook", "-ihosts.yml", "zlinux.crypto.rotate_pin"]
    with subprocess.Popen(command, cwd=tmp_path, env=settings, stdin=subprocess.DEVNULL, start_new_session=True) as run:
        eventually(lambda: run.poll() is not None or serving.run("test -e /run/lab-held").returncode == 0)
        assert run.poll() is None
        os.killpg(run.pid, signal.SIGINT)
    serving.sh(f"rm /etc/sudoers.d/tty {damage.DROP_INS}/hold.conf; systemctl daemon-reload; rm /run/lab-held")
    serving.sh("flock /run/zlinux-crypto/lock true")
    wait_for_resumption(serving)
    assert serving.run("grep -rlFf - /home /root /tmp /var/tmp /run/zlinux-crypto", OTHER_SO_PIN.encode()).stdout == b""
    assert serving.failed_handshakes(2, 1) == 0
    back = token(previous_user_pin=OTHER_PIN, previous_so_pin=OTHER_SO_PIN)
    serving.sh("rm -f /run/zlinux-crypto/lease.json")
    serving.converge("pkcs11_pin", tokens=[back])
    assert USER_PIN in serving.sh("cat /etc/zlinux-crypto/apache/pin.cnf")
