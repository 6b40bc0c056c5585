"""The fault campaign's disturbed rotations and renewals.

Each trial ends with no key lost, no failed login against a PIN, and the next run converging.
"""

import itertools
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from lab import campaign_table
from lab.examples import FOLDERS, killing_write, served
from lab.remote import TOOLS

pytestmark = pytest.mark.slow
TRIGGER = "/usr/lib/python3/dist-packages/lab_drop.pth"


def test_kill_at_each_step_of_a_rotation(subject):
    kills = subject.sweep(subject.rotation)
    assert kills >= 30
    campaign_table.require("Kill in a rotation", subject.kind, kills)


@pytest.mark.parametrize("operation", ["rotation", "renewal"])
def test_kill_inside_the_librarys_own_write(subject, operation):
    def disturb(name, number, calls):
        result = subject.host.module(calls[0][0], under=killing_write(subject.token_file(name), number), **calls[0][1])
        return "signal 9" in result.get("msg", "")

    names = ["token.object"] if subject.kind == "softhsm" else ["NVTOK.DAT", "MK_SO", "MK_USER", "OBJ.IDX"]
    places = itertools.product(names, (1, 2, 3))
    kills = sum(subject.trial(getattr(subject, operation)(), partial(disturb, *at)) for at in places)
    assert kills >= 1
    campaign_table.require(f"Kill inside the library's write in a {operation}", subject.kind, kills)


@pytest.mark.parametrize("subject", ["soft"], indirect=True)
def test_stopped_pkcsslotd(subject):
    def disturb(calls):
        subject.host.sh("systemctl kill -s KILL pkcsslotd; systemctl stop pkcsslotd")
        assert "pkcsslotd" in subject.host.module(calls[0][0], **calls[0][1])["msg"]
        subject.host.converge("opencryptoki")
        return True

    tried = sum(subject.trial(operation(), disturb) for operation in (subject.rotation, subject.renewal))
    campaign_table.require("Stopped pkcsslotd", subject.kind, tried)


def test_full_disk(subject):
    host = subject.host

    def while_stopped(script):
        host.sh(f"systemctl stop apache2; {script}; systemctl reset-failed apache2; systemctl start apache2")

    def disturb(folder, calls):
        while_stopped(f"mv {folder} /small/moved; ln -s /small/moved {folder}")
        host.run("cat /dev/zero >/small/ballast")
        assert "Free some space" in host.refusal(calls[0][0], **calls[0][1]), folder
        assert host.failed_handshakes(2, 1) == 0, folder
        while_stopped(f"rm /small/ballast {folder}; mv /small/moved {folder}")
        return True

    folders = FOLDERS[subject.kind], "/var/lib/zlinux-crypto", "/etc/zlinux-crypto"
    trials = itertools.product(folders, (subject.rotation, subject.renewal))
    tried = sum(subject.trial(operation(), partial(disturb, folder)) for folder, operation in trials)
    campaign_table.require("Full disk", subject.kind, tried)


def test_dropped_connection(subject, tmp_path):
    """sshd's sessions are killed as soon as the change has written one of these records."""
    moments = ["token-change.json", "owed/apache2.service.json", "certificate-changes/www.json"]
    for moment in moments:
        renews = moment.startswith("certificate")
        key, variables = served(subject.host).public_key(), {}
        if renews:
            variables = {
                "zlinux_renew_within_days": subject.renewal()[0][1]["within_days"],
                "zlinux_renew_new_key": True,
                "zlinux_renew_destroy_old_key": True,
            }
        else:
            subject.rotation()
        watch = (
            f"runpy.run_path('{TOOLS}/drop_connections.py')['after']('/var/lib/zlinux-crypto/{moment}', '{TRIGGER}')"
        )
        subject.host.write(TRIGGER, f"import runpy; {watch}\n")
        name = "renew_certificate" if renews else "rotate_pin"
        outcome = subject.run(tmp_path, name, **variables).host()["outcome"]
        assert outcome == ("restored" if renews else "failed"), moment
        subject.spare_keys += renews  # the new key of the renewal that was put back
        assert subject.run(tmp_path, name, **variables).status == 0, moment
        subject.judge(None if renews else key)
    campaign_table.require("Dropped connection", subject.kind, len(moments))


def test_two_controllers_at_once(subject, tmp_path):
    rivals = ["rotate_pin", "renew_certificate"]
    for rival in rivals:
        key = served(subject.host).public_key()
        if rival == "rotate_pin":
            subject.rotation()
        with ThreadPoolExecutor() as pool:
            runs = list(pool.map(partial(subject.run, tmp_path, zlinux_renew_within_days=36500), [rival] * 2))
        if rival == "rotate_pin":
            assert sorted(run.host()["outcome"] for run in runs) == ["changed", "unchanged"]
        assert subject.run(tmp_path, "site").host()["outcome"] == "unchanged", rival
        subject.judge(key)
    campaign_table.require("Two controllers", subject.kind, len(rivals))
