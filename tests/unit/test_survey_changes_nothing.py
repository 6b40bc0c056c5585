"""A step that the survey runs ends before its first change, whichever way it would make it."""

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import lease
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger.changes import Change, pending_changes
from ansible_collections.zlinux.crypto.plugins.module_utils._stack.channel import dasd
from ansible_collections.zlinux.crypto.plugins.module_utils._system import commands

FILE = "/etc/zlinux-crypto/own.conf"


@pytest.fixture
def survey(controller, monkeypatch):
    """Says whether the role `dasd` is passed over, if its module does that."""
    controller.variables["zlinux_dasd_aliases"] = ["0.0.2000"]

    def is_idle(converge):
        monkeypatch.setattr(dasd, "converge", lambda change, _options: converge(change) or {})
        return controller.task("survey", {"roles": ["dasd"]})["converged"] == ["dasd"]

    return is_idle


def state_of(host):
    return {path: each for path, each in host.files().items() if not path.endswith("/lock")}


def fail(_change, _path):
    raise HostError("It is broken.")


WORK = {
    "file": lambda change, path: change.write_own(path, "new"),
    "removal": lambda change, path: change.write_own(path, None),
    "attribute": lambda change, path: change.write_attribute(path, "old", "new"),
    "command": lambda change, _path: change.run_command("load it", ["modprobe", "ap"], ["rmmod", "ap"]),
    "login": lambda change, _path: change.begin("log in") and pytest.fail("It logs in."),
    "trial": lambda change, _path: change.try_out() or commands.run(["modprobe", "ap"]),
    "change without consent": lambda change, _path: change.postpone("httpd", "restart", "consent"),
    "request that has to wait": lambda change, _path: change.report_pending("www", "renew", "the CA"),
    "failure": fail,
    "crash": lambda _change, _path: {}["missing"],
}


@pytest.mark.parametrize("check_mode", [False, True])
@pytest.mark.parametrize("work", WORK)
def test_work_is_left_to_the_role(survey, controller, host, work, check_mode):
    path, controller.check_mode = str(host.write(FILE, "old")), check_mode
    before = state_of(host)
    assert not survey(lambda change: WORK[work](change, path) and None)
    assert state_of(host) == before


def test_step_that_handles_its_own_failures_cannot_carry_on_past_a_change(survey, host):
    def converge(change):
        try:
            change.begin("try the first way")
        except (HostError, OSError):
            host.write(FILE, "the second way")

    assert (survey(converge), state_of(host)) == (False, {})


@pytest.mark.parametrize("check_mode", [False, True])
def test_step_without_work_sees_the_runs_own_mode_and_consent(survey, controller, host, check_mode):
    def converge(change):
        change.write_own(str(host.path(FILE)), "old")
        change.warnings.append("The aliases are few.")
        seen.append((change.check_mode, change.allowed, change.run.drain_seconds))

    host.write(FILE, "old")
    seen, controller.check_mode = [], check_mode
    controller.variables.update(zlinux_allow=["reboot"], zlinux_drain_seconds=3)
    assert survey(converge)
    assert (seen, controller.warnings) == ([(check_mode, ["reboot"], 3)], ["web1: The aliases are few."])


@pytest.mark.parametrize(("subject", "is_idle"), [("httpd", False), ("nginx", True)])
def test_note_of_a_pending_change_is_removed_only_by_the_role(survey, subject, is_idle):
    Change(lease.Run("earlier"), False, []).postpone("httpd", "restart", "consent")
    assert (survey(lambda change: change.settle(subject)), len(pending_changes())) == (is_idle, 1)


def test_key_file_that_others_can_read_is_left_to_the_first_role_to_repair(survey, host):
    host.write("/etc/zlinux-crypto/certificates/www.key", "secret").chmod(0o644)
    before = state_of(host)
    assert (survey(lambda _change: None), state_of(host)) == (False, before)


@pytest.mark.parametrize("check_mode", [False, True])
def test_damaged_record_is_left_to_the_first_role_to_report_where_no_verification_follows(
    survey, controller, host, check_mode
):
    host.write("/var/lib/zlinux-crypto/owed/httpd.json", "{").chmod(0o600)
    host.path("/var/lib/zlinux-crypto").chmod(0o700)
    controller.check_mode = check_mode
    assert survey(lambda _change: None) != check_mode
