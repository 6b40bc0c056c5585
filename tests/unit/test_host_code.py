"""Host code that needs no token: its Python floor, files and journal, and distributions."""

import ast
import os
import shutil
import subprocess
import sys

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._engine import packages
from ansible_collections.zlinux.crypto.plugins.module_utils._engine.outage import Outage
from ansible_collections.zlinux.crypto.plugins.module_utils._engine.undo import restoring
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import guard_bundle
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import changes, lease, records
from ansible_collections.zlinux.crypto.plugins.module_utils._system import disk, distributions, processes, systemd
from ansible_collections.zlinux.crypto.plugins.module_utils._system.disk import FileState
from ansible_collections.zlinux.crypto.plugins.plugin_utils._declared.roles import SERVICES
from lab import CHECKOUT


@pytest.fixture
def state(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "ROOT", str(tmp_path / "state"))
    return tmp_path / "state"


def test_host_code_is_python_3_6_and_standard_library_only():
    sources = [*CHECKOUT.glob("plugins/modules/*.py"), *CHECKOUT.glob("plugins/module_utils/**/*.py")]
    imported = set()
    for source in sources:
        for node in ast.walk(ast.parse(source.read_text(), str(source), feature_version=(3, 6))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                imported.add(node.module.partition(".")[0])
    assert imported - sys.stdlib_module_names == {"ansible", "ansible_collections"}
    assert imported.isdisjoint({"dataclasses", "__future__", "contextvars"})


def test_host_code_uses_nothing_that_came_after_python_3_6():
    guarded = ["--exclude", "ssl.TLSVersion"]  # the client does without where it is missing
    command = ["vermin", "--target=3.6-", "--violations", "--eval-annotations", "--no-tips", *guarded]
    assert subprocess.run([*command, "modules", "module_utils"], cwd=CHECKOUT / "plugins", check=False).returncode == 0


def test_guard_runs_without_ansible_and_is_reproducible(tmp_path):
    (tmp_path / "guard.pyz").write_bytes(guard_bundle.build())
    done = subprocess.run(
        [sys.executable, "-I", "-S", tmp_path / "guard.pyz", "none.service"],
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, "does not know the tokens of none.service" in done.stderr) == (2, True)
    assert guard_bundle.build() == (tmp_path / "guard.pyz").read_bytes()


def test_replacing_a_file_keeps_what_is_not_specified(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    path.chmod(0o640)
    disk.write_state(str(path), disk.inherit(FileState(b"new"), disk.read_state(str(path))))
    assert (path.read_text(), path.stat().st_mode & 0o777, os.listdir(tmp_path)) == ("new", 0o640, ["file"])


def test_undo_restores_files_and_links_but_never_an_old_pin(state, tmp_path, monkeypatch):
    monkeypatch.setattr(systemd, "reread_units", lambda: None)
    change = changes.Change(lease.Run("run"), False, [])
    journal, entries = change.journal, []
    before = {"edited": FileState(b"old", 0o640), "link": FileState(link="target"), "pin": FileState(b"OLDPIN", 0o600)}
    for name in [*before, "new"]:
        path = str(tmp_path / name)
        disk.write_state(path, before.get(name))
        entries.append(journal.record_file(path, disk.read_state(path), FileState(b"changed"), secret=name == "pin"))
        disk.write_state(path, FileState(b"changed"))
    assert restoring.after_failure(change, entries, Outage(change, []), {}) is None

    assert ((tmp_path / "edited").read_text(), (tmp_path / "edited").stat().st_mode & 0o777) == ("old", 0o640)
    assert (os.readlink(tmp_path / "link"), (tmp_path / "new").exists()) == ("target", False)
    assert (tmp_path / "pin").read_text() == "changed"
    assert not any(b"OLDPIN" in path.read_bytes() for path in state.rglob("*") if path.is_file())
    assert entries[2]["before"]["sha256"] is None


@pytest.mark.parametrize(("text", "cause"), [('{"format": 2}', "later release"), ("{", "damaged"), ("[]", "damaged")])
def test_record_that_cannot_be_read_is_never_taken_for_none(tmp_path, text, cause):
    (tmp_path / "record.json").write_text(text)
    with pytest.raises(HostError, match=cause):
        records.load(str(tmp_path / "record.json"))


@pytest.mark.parametrize(
    ("release", "family"),
    [
        ({"ID": "rhel", "ID_LIKE": "fedora"}, "redhat"),
        ({"ID": "almalinux", "ID_LIKE": "rhel centos fedora"}, "redhat"),
        ({"ID": "sles_sap", "ID_LIKE": "suse"}, "suse"),
        ({"ID": "ubuntu", "ID_LIKE": "debian"}, "debian"),
    ],
)
def test_distribution_is_recognised_and_names_every_component(release, family):
    found = distributions.family_of(release)
    assert found.name == family
    assert all(
        family in each["platforms"] for each in (role.description for role in SERVICES.values()) if "platforms" in each
    )
    assert {*found.packages, *packages.CHOICES} == set(packages.COMPONENTS)


def test_other_distribution_is_refused():
    with pytest.raises(HostError, match="Alpine is not supported"):
        distributions.family_of({"ID": "alpine", "PRETTY_NAME": "Alpine"})


def test_note_that_waits_for_a_reboot_ends_with_it(state, monkeypatch):
    change = changes.Change(lease.Run("run"), False, [])
    change.postpone("qeth", "set its buffers", "a reboot", until_reboot=True)
    change.postpone("httpd", "restart it", "consent")
    assert [note["subject"] for note in changes.pending_changes()] == ["httpd", "qeth"]
    monkeypatch.setattr(changes, "_boot", lambda: "another")
    assert [note["subject"] for note in changes.pending_changes()] == ["httpd"]


def test_process_is_read_whatever_its_name_and_is_gone_once_it_ends(tmp_path):
    (tmp_path / "a) Z (b").symlink_to(shutil.which("sleep"))
    before = processes.ticks_since_boot()
    with subprocess.Popen(["sleep", "60"], executable=tmp_path / "a) Z (b") as child:
        try:
            own, parent, *_others = processes.lineage(child.pid)
            assert (own.name, parent.pid) == ("a) Z (b", os.getpid())
            assert before - 1 <= own.started <= processes.ticks_since_boot()
            assert parent in processes.loading("/libc.so")
        finally:
            child.kill()
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        assert processes.find(child.pid) is None
    assert processes.read(child.pid, "maps") == ""
