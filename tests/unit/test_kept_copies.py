"""The copy of a removed key file: who can read it, when the file stays after all, and how exactly it comes back."""

import errno
import os
import stat
import struct

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.x509 import keys
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.certificates import kept_files, sources
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import lease, records
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger.changes import Change
from ansible_collections.zlinux.crypto.plugins.module_utils._system import disk
from lab.retiring.host import pair
from lab.retiring.machine import Machine

KEY, TEXT = "etc/ssl/www.key", pair("www").key
ACL = "system.posix_acl_access"


@pytest.fixture
def path(tmp_path, monkeypatch):
    machine = Machine(tmp_path / "host", monkeypatch)
    machine.write({KEY: TEXT, "etc/live/www.key": "->../ssl/www.key"})
    return machine.root / KEY


def change_of(check=False):
    return Change(lease.Run("20300101T000000Z-000000"), check, [])


def remove(path, rest=None):
    change = change_of()
    kept_files.remove(change, {"certificate": "www"}, str(path), rest, 30)
    return change


def recovered(check=False):
    change = change_of(check)
    kept_files.recover(change)
    return change.actions


def with_free_bytes(monkeypatch, count):
    free = disk.SPARE_BYTES + count
    monkeypatch.setattr(os, "statvfs", lambda _path: os.statvfs_result((1, 1, free, free, free, 0, 0, 0, 0, 255)))


def test_only_root_can_reach_the_copy(path):
    (entry,) = remove(path).journal.recorded
    (record,) = kept_files.kept()
    copy = kept_files.copy_of(record)
    modes = [stat.S_IMODE(os.stat(each).st_mode) for each in (copy, os.path.dirname(copy), records.ROOT)]
    assert (copy, modes) == (records.path("removed", record["id"] + ".key"), [0o600, 0o700, 0o700])
    assert (entry["path"], kept_files.about(f"{path}.old"), kept_files.about(str(path))) == (str(path), [], [record])


def test_file_comes_back_to_a_file_system_without_acls(path, monkeypatch):
    def unsupported(*_arguments):
        raise OSError(errno.EOPNOTSUPP, "Operation not supported")

    remove(path)
    monkeypatch.setattr(os, "removexattr", unsupported)
    kept_files.bring_back(change_of(), kept_files.kept()[0])
    assert path.read_text() == TEXT


def test_file_stays_if_there_is_no_room_for_its_copy_and_the_copy_if_there_is_none_for_the_file(path, monkeypatch):
    with_free_bytes(monkeypatch, len(TEXT) - 1)
    with pytest.raises(HostError, match="KiB free"):
        remove(path)
    assert (path.read_text(), kept_files.load_all()) == (TEXT, [])
    with_free_bytes(monkeypatch, len(TEXT))
    remove(path)
    with_free_bytes(monkeypatch, len(TEXT) - 1)
    with pytest.raises(HostError, match="KiB free"):
        kept_files.bring_back(change_of(), kept_files.kept()[0])
    assert (path.exists(), len(kept_files.kept())) == (False, 1)


@pytest.mark.parametrize("spoilt", ["file", "copy"])
def test_file_stays_if_it_is_renewed_meanwhile_or_its_copy_is_not_whole(path, monkeypatch, spoilt):
    def replace_and_spoil(source, target):
        replace(source, target)
        if target.endswith(".key"):
            with open(path if spoilt == "file" else target, "w") as stream:
                stream.write("newer")

    replace = os.replace
    monkeypatch.setattr(os, "replace", replace_and_spoil)
    with pytest.raises(HostError, match="changed while it was copied"):
        remove(path)
    assert path.read_text() == ("newer" if spoilt == "file" else TEXT)


@pytest.mark.parametrize(("imported_from", "remaining"), [("www.key", []), ("next.key", ["next.key"])])
def test_import_is_forgotten_unless_it_was_from_another_file(path, imported_from, remaining):
    path.with_name("next.key").write_text(TEXT)
    sources.note("www", str(path.with_name(imported_from)), keys.rsa_public(15, 3))
    remove(path)
    path.write_text(TEXT)
    assert [os.path.basename(each["path"]) for each in sources.remaining()] == remaining


def test_rest_of_the_file_has_a_new_date_for_programs_that_watch_it(path):
    os.utime(path, (1, 1))
    remove(path, rest="certificate")
    assert (path.read_text(), path.stat().st_mtime == 1) == ("certificate", False)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_file_comes_back_with_its_owner_and_without_the_readers_that_its_folder_gives_to_new_files(path):
    os.chown(path, 1234, 5678)
    remove(path)
    entries = [(1, 6, -1), (2, 4, 4321), (4, 4, -1), (16, 4, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in entries)
    os.setxattr(path.parent, "system.posix_acl_default", acl)
    kept_files.bring_back(change_of(), kept_files.kept()[0])
    assert (path.stat().st_uid, path.stat().st_gid, ACL in os.listxattr(path)) == (1234, 5678, False)


def test_file_comes_back_with_its_selinux_label(path, monkeypatch):
    monkeypatch.setattr(disk, "SELINUX_ATTRIBUTE", "user.selinux")
    os.setxattr(path, "user.selinux", b"cert_t")
    remove(path)
    kept_files.bring_back(change_of(), kept_files.kept()[0])
    assert os.getxattr(path, "user.selinux") == b"cert_t"


def test_link_that_has_been_pointed_elsewhere_is_left(path):
    link = path.parent.parent / "live/www.key"
    remove(link)
    link.unlink()
    link.write_text("newer")
    kept_files.bring_back(change_of(), kept_files.kept()[0])
    assert (path.read_text(), link.read_text()) == (TEXT, "newer")
    path.unlink()
    assert kept_files.brought_back() == []


def test_recovery_says_what_it_does_and_in_check_mode_does_nothing(path):
    remove(path)
    (record,) = kept_files.kept()
    records.save(records.path("removed", record["id"] + ".json"), {**record, "state": kept_files.REMOVING})
    assert recovered(check=True) == recovered() == [f"recover from the interrupted removal of {path}"]
    os.unlink(kept_files.copy_of(record))
    assert recovered(check=True) == recovered() == [f"forget the erased copy of {path}"]
    assert kept_files.load_all() == []
    path.write_text(TEXT)
    remove(path)
    path.write_text(TEXT)
    assert recovered(check=True) == recovered() == [f"erase the kept copy of {path}, which is back in its place"]
