"""Installing, changing and removing the monitor, and what a failure leaves."""

import functools
import io
import json
import os
import zipfile

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.monitor import converge, program
from ansible_collections.zlinux.crypto.plugins.module_utils._system import bundle
from lab.examples import SO_PIN, USER_PIN, web_host
from lab.folder_host import Failure

TIMER, SERVICE = "zlinux-crypto-monitor.timer", "zlinux-crypto-monitor.service"
COMMAND, PROGRAM = "/usr/local/bin/zlinux-crypto", "/usr/local/libexec/zlinux-crypto/monitor.pyz"
SETTINGS, UNITS = "/etc/zlinux-crypto/monitor.json", "/etc/systemd/system"
METRICS = "/var/lib/prometheus/node-exporter/zlinux_crypto.prom"
packed_once = functools.cache(bundle.program)


@pytest.fixture
def install(controller, host, monkeypatch):
    def command(words):
        assert (words, host.path(PROGRAM).exists()) == (["--help"], True)
        return program.USAGE

    def with_options(**options):
        result = controller.task("monitor", options)
        controller.end_run()
        return result

    monkeypatch.setattr(bundle, "program", packed_once)
    monkeypatch.setattr(bundle, "pythons_for_sh", lambda: "/usr/bin/python3")
    host.programs["zlinux-crypto"] = command
    return with_options


def installed(host):
    return {**host.files("/etc"), **host.files("/usr")}, dict(host.systemd.active)


def test_timer_runs_now_and_at_boot_and_a_second_run_changes_nothing(install, host):
    result = install(interval=60)
    assert (result["actions"][0], result["metrics"]) == (f"start {TIMER}", str(host.path(METRICS)))
    assert "\nOnUnitInactiveSec=60\n" in host.systemd.active[TIMER]
    assert f"ExecStart={host.path(COMMAND)} metrics" in host.systemd.loaded[SERVICE]
    assert host.path(f"{UNITS}/timers.target.wants/{TIMER}").resolve() == host.path(f"{UNITS}/{TIMER}")
    assert host.path(METRICS).parent.is_dir()
    assert not install(interval=60)["changed"]


def test_command_runs_the_installed_program_which_only_root_can_change(install, host):
    install()
    files = installed(host)[0]
    assert {path: mode & 0o777 for path, (mode, _text) in files.items() if mode & 0o777 != 0o644} == {COMMAND: 0o755}
    assert b"for python in /usr/bin/python3;" in files[COMMAND][1]
    assert f'"$python" -I -S {host.path(PROGRAM)} "$@"'.encode() in files[COMMAND][1]
    assert b"monitor.program import main" in zipfile.ZipFile(io.BytesIO(files[PROGRAM][1])).read("__main__.py")
    host.path(COMMAND).chmod(0o777)
    assert (install()["changed"], installed(host)[0]) == (True, files)


def test_settings_name_the_tokens_and_no_file_has_a_pin(install, controller, host):
    controller.variables.update(web_host(zlinux_monitor=True))
    assert controller.task("steps", {"role": "monitor"})["changed"]
    assert [each["name"] for each in json.loads(host.path(SETTINGS).read_text())["tokens"]] == ["main"]
    seen = b"".join(text for _mode, text in host.files().values()) + json.dumps(host.calls).encode()
    assert [pin for pin in (USER_PIN, SO_PIN) if pin.encode() in seen] == []


def test_check_mode_names_what_the_run_does_and_touches_nothing(install, controller, host):
    controller.check_mode = True
    foreseen = install()["actions"]
    assert (host.files(), host.systemd.active) == ({}, {})
    controller.check_mode = False
    assert install()["actions"] == foreseen
    before, controller.check_mode = installed(host), True
    assert (install(state="absent")["changed"], installed(host)) == (True, before)


def test_new_interval_is_in_force_at_once_and_the_last_reading_stays(install, host):
    install()
    host.write(METRICS, "read")
    install(interval=900)
    assert ("=900\n" in host.systemd.active[TIMER], host.path(METRICS).exists()) == (True, True)


def test_timer_that_was_stopped_is_started_again(install, host):
    install()
    host.systemd(["stop", TIMER])
    host.systemd.failed.add(SERVICE)
    assert (install()["actions"], list(host.systemd.active), host.systemd.failed) == (
        [f"start {TIMER}"],
        [TIMER],
        set(),
    )


def test_metrics_stay_in_the_folder_that_was_found_until_another_is_named(install, host):
    found = host.write("/var/lib/node_exporter/textfile_collector/theirs.prom", "").with_name("zlinux_crypto.prom")
    assert install()["metrics"] == str(found)
    found.write_text("stale")
    host.path(METRICS).parent.mkdir(parents=True)
    assert not install()["changed"]
    assert install(textfile_dir=f"{host.path('/srv')}//")["metrics"] == str(host.path("/srv/zlinux_crypto.prom"))
    assert [each.name for each in found.parent.iterdir()] == ["theirs.prom"]


def test_removal_takes_only_the_monitors_own_files(install, host):
    host.write("/etc/zlinux-crypto/certificates/www.key", "key").chmod(0o600)
    host.write("/var/lib/prometheus/node-exporter/theirs.prom", "")
    before = installed(host), host.files("/var/lib/prometheus")
    install()
    host.systemd(["start", SERVICE])
    for path in (METRICS, "/var/lib/prometheus/node-exporter/.zlinux_crypto.prom.zlinux-new"):
        host.write(path, "stale")
    result = install(state="absent")
    assert (result["actions"][0], result["metrics"]) == (f"stop {TIMER}", None)
    assert (installed(host), host.files("/var/lib/prometheus"), host.systemd.loaded) == (*before, {})
    assert not host.path(PROGRAM).parent.exists()
    assert not install(state="absent")["changed"]


@pytest.mark.parametrize("was_installed", [False, True])
@pytest.mark.parametrize("fault", ["no Python", "read-only folder", "timer refused"])
def test_monitor_that_cannot_work_is_taken_back(install, host, monkeypatch, was_installed, fault):
    def refuse(_words):
        raise Failure(fault)

    def systemctl(words):
        is_new_timer = words[0] == "start" and "=60\n" in host.systemd.loaded[TIMER]
        return refuse(words) if is_new_timer else host.systemd(words)

    if was_installed:
        install()
    before = installed(host)
    if fault == "no Python":
        host.programs["zlinux-crypto"] = refuse
    elif fault == "timer refused":
        host.programs.update(systemctl=systemctl, journalctl=lambda _words: "")
    else:  # to root, only the file system can say so
        monkeypatch.setattr(os, "access", lambda path, mode: not (mode & os.W_OK and "node-exporter" in path))
    said, cause = install(interval=60)["msg"], str(host.path(METRICS).parent) if "folder" in fault else fault
    assert (cause in said, "rolled back" in said) == (True, True)
    assert installed(host) == before


@pytest.mark.parametrize("bad", [{"interval": 59}, {"textfile_dir": "metrics"}])
def test_bad_option_is_named_before_any_change(install, host, bad):
    assert (next(iter(bad)) in install(**bad)["msg"], installed(host)) == (True, ({}, {}))


def test_description_tells_whether_readings_are_made(install, host):
    assert converge.describe() == {"active": False, "metrics": None, "written": None, "failed": False}
    install()
    assert converge.describe()["written"] is None
    written = host.write(METRICS, "").stat().st_mtime
    host.systemd.failed.add(SERVICE)
    assert converge.describe() == {
        "active": True,
        "metrics": str(host.path(METRICS)),
        "written": written,
        "failed": True,
    }
