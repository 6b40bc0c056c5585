# SPDX-License-Identifier: GPL-3.0-or-later
"""Removed key files. A copy of each is kept for a time, so that the file can be brought back as it was.

The record is written first and the copy second, and only then does the file go. On the way back the file is written
before the copy goes. So a kill never leaves the key in neither place, nor a copy that no record tells of.
"""

import base64
import contextlib
import os
import time
from typing import Dict, List, Optional

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._base.x509 import certificates
from ..._ledger import records
from ..._ledger.changes import Change
from ..._system import disk
from . import sources

FOLDER = "removed"
DAYS = 30
REMOVING, REMOVED, BACK = "removing", "removed", "back"
# The type of a removal in the journal.
ENTRY = "key_file_removed"
# The kernel writes these itself, and refuses an earlier value.
SIGNED_ATTRIBUTES = ("security.ima", "security.evm")


def load_all() -> List[Record]:
    """Newest first."""
    return sorted(records.load_all(FOLDER), key=lambda each: (each["removed"], each["id"]), reverse=True)


def kept() -> List[Record]:
    return [each for each in load_all() if os.path.exists(copy_of(each))]


def about(path: str) -> List[Record]:
    return [each for each in load_all() if path == each["path"] or os.path.realpath(path) == each["real_path"]]


def copy_of(record: Record) -> str:
    return records.path(FOLDER, record["id"] + ".key")


def is_in_place(record: Record) -> bool:
    return sources.digest(record["real_path"]) == str(record["digest"])


def can_come_back(record: Record) -> bool:
    """Whether there is a copy, and no other file in its place."""
    return os.path.exists(copy_of(record)) and not _is_occupied(record)


def describe() -> List[Record]:
    shown = ("certificate", "path", "algorithm", "fingerprint", "removed", "until")
    return [{**{key: each[key] for key in shown}, "copy": copy_of(each), "due": is_due(each)} for each in kept()]


def brought_back() -> List[Record]:
    found = [each for each in load_all() if each["state"] == BACK and is_in_place(each)]
    return [
        {key: each[key] for key in ("certificate", "path", "algorithm", "fingerprint", "brought_back")}
        for each in found
    ]


def is_due(record: Record) -> bool:
    return bool(record["until"] <= records.now())


def remove(change: Change, about_key: Record, path: str, rest: Optional[str], days: int) -> None:
    """`rest` is what stays in the file, if anything does. `about_key` is for the record."""
    real = os.path.realpath(path)
    state, status = disk.read_state(real), os.stat(real)
    if state is None:
        return
    disk.require_space(records.ROOT, len(state.content))
    record = {
        **about_key,
        **{"id": f"{about_key['certificate']}-{os.urandom(4).hex()}", "path": path, "real_path": real},
        **{"mode": state.mode, "uid": state.uid, "gid": state.gid, "context": state.context},
        **{"attributes": _attributes(real), "times": [status.st_atime_ns, status.st_mtime_ns]},
        "links": {each: os.readlink(each) for each in disk.links_on_the_way(path)},
        **{"digest": sources.digest(real), "rest": rest is not None and sources.digest_of(rest)},
        **{"removed": records.now(), "until": certificates.timestamp(int(time.time()) + days * 86400)},
    }
    records.prepare()
    disk.make_folder(records.path(FOLDER), 0o700)
    _save(record, REMOVING)
    try:
        disk.write_state(copy_of(record), disk.owned(state.content, 0o600))
        change.journal.record(ENTRY, path=path, kept=record["id"])
        if not (is_in_place(record) and sources.digest(copy_of(record)) == record["digest"]):
            raise HostError(f"{path} changed while it was copied, so it was not removed. Run again.")
        with disk.overwritten_afterwards(real):
            if rest is None:
                disk.remove(real)
            else:
                _write(record, disk.encode(rest), keep_times=False)
    finally:
        _finish_removal(record)


def recover(change: Change) -> None:
    """Finishes what a killed run left, and notices a file that someone has put back by hand."""
    for record in load_all():
        has_copy, path = os.path.exists(copy_of(record)), record["path"]
        if record["state"] == REMOVING:
            if change.begin(f"recover from the interrupted removal of {path}"):
                _finish_removal(record)
        elif has_copy and is_in_place(record):
            if change.begin(f"erase the kept copy of {path}, which is back in its place"):
                _finish_return(record)
        elif record["state"] == REMOVED and not has_copy and change.begin(f"forget the erased copy of {path}"):
            erase(record)


def bring_back(change: Change, record: Record) -> None:
    """A file that has taken its place may hold a key too, and so is renamed."""
    path, real = record["path"], record["real_path"]
    folder, content = os.path.dirname(real), disk.read_text(copy_of(record))
    if content is None or sources.digest_of(content) != record["digest"]:
        raise HostError(f"{path} cannot be brought back, because its copy, {copy_of(record)}, is damaged.")
    if not os.path.isdir(folder) or os.path.realpath(folder) != folder:
        raise HostError(
            f"{path} cannot be brought back, because {folder} is no longer a folder. "
            "Create it with the owner and mode that it had, and run again."
        )
    aside = f"{real}.replaced-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}" if _is_occupied(record) else None
    if aside:
        change.warnings.append(f"Another file has taken the place of {real}. It is kept as {aside}.")
    if not change.begin(f"bring back {path}"):
        return
    disk.require_space(folder, len(content))
    if aside:
        os.rename(real, aside)
    _write(record, disk.encode(content), keep_times=True)
    _finish_return(record)


def erase(record: Record) -> None:
    """Its copy, for good, and then the record."""
    _erase_copy(record)
    disk.remove(_location(record))


def _finish_removal(record: Record) -> None:
    if is_in_place(record) or not os.path.exists(copy_of(record)):
        erase(record)
    else:
        sources.forget(record["certificate"], record["path"])
        _save(record, REMOVED)


def _finish_return(record: Record) -> None:
    for link, target in record["links"].items():
        if not os.path.lexists(link) and os.path.isdir(os.path.dirname(link)):
            disk.write_state(link, disk.FileState(link=target))
    _save({"brought_back": records.now(), **record}, BACK)
    _erase_copy(record)


def _erase_copy(record: Record) -> None:
    for path in (disk.draft_of(record["real_path"]), disk.draft_of(copy_of(record)), copy_of(record)):
        with contextlib.suppress(FileNotFoundError), disk.overwritten_afterwards(path):
            disk.remove(path)


def _is_occupied(record: Record) -> bool:
    real = record["real_path"]
    if not os.path.lexists(real):
        return False
    return os.path.islink(real) or sources.digest(real) not in (record["digest"], record["rest"])


def _attributes(path: str) -> Dict[str, str]:
    """Its extended attributes, among which is its access control list."""
    try:
        names = set(os.listxattr(path)) - {disk.SELINUX_ATTRIBUTE, *SIGNED_ATTRIBUTES}
    except OSError:  # the file system has none
        return {}
    return {name: base64.b64encode(os.getxattr(path, name)).decode() for name in names}


def _write(record: Record, content: bytes, keep_times: bool) -> None:
    def finish(descriptor: int) -> None:
        with contextlib.suppress(OSError):  # one that the folder gives to every new file
            os.removexattr(descriptor, "system.posix_acl_access")
        for name, value in record["attributes"].items():
            os.setxattr(descriptor, name, base64.b64decode(value))
        if keep_times:
            os.utime(descriptor, ns=tuple(record["times"]))

    state = disk.FileState(content, record["mode"], record["uid"], record["gid"], record["context"])
    disk.write_state(record["real_path"], state, finish)


def _save(record: Record, state: str) -> None:
    records.save(_location(record), {**record, "state": state})


def _location(record: Record) -> str:
    return records.path(FOLDER, record["id"] + ".json")
