# SPDX-License-Identifier: GPL-3.0-or-later
"""The write-ahead journal: each entry is on disk before the change that it describes is made."""

import contextlib
import hashlib
import os
from typing import Any, Callable, Dict, List, Optional

from .._base.errors import HostError
from .._base.shapes import Record
from .._system import accounts, commands, disk, sysfs
from .._system.disk import FileState
from . import records

FILE_ATTRIBUTES = ("mode", "uid", "gid", "context", "link")
# The run into which pruning folds the oldest.
FOLDED = "earlier"


class Journal:
    """The entries of one run."""

    def __init__(self, run_id: str) -> None:
        self.run_id = run_id
        self._location = location_of(run_id)
        self.recorded: List[Record] = []  # by this module call

    def record(self, kind: str, **details: Any) -> Record:
        run = records.load(self._location) or _new_run(self.run_id)
        entry = {"type": kind, "run": self.run_id, "number": len(run["entries"]) + 1, **details}
        run["entries"].append(entry)
        records.save(self._location, run)
        self.recorded.append(entry)
        return entry

    def record_file(
        self, path: str, before: Optional[FileState], after: Optional[FileState], secret: bool, **details: Any
    ) -> Record:
        """Of a secret, neither a copy nor a hash is kept: an old PIN is never put back."""
        if before is not None and not before.link and not secret:
            records.prepare()
            disk.write_state(copy_path(self.run_id, _digest(before)), FileState(before.content, mode=0o600))
        return self.record(
            "file",
            path=path,
            secret=secret,
            before=_describe(before, secret),
            after=_describe(after, secret),
            **details,
        )

    def note_undone(self, entries: List[Record]) -> None:
        self.record("undo", entries=[{"run": entry["run"], "number": entry["number"]} for entry in entries])

    def undo(self, entries: List[Record], others: Optional[Dict[str, Callable[[Record], None]]] = None) -> None:
        """Reverses entries, which may belong to earlier runs, newest first. `others` reverse further types."""
        self.note_undone(entries)
        for entry in reversed(entries):
            if others and entry["type"] in others:
                others[entry["type"]](entry)
            elif entry["type"] == "group_member":
                accounts.leave(entry["user"], entry["group"])
            elif entry["type"] == "command":
                commands.run(entry["undo"], check=False)
            elif entry["type"] == "sysfs":
                # One that is refused, as the kernel's -1 for no domain is, must not keep the others from going back.
                with contextlib.suppress(HostError):
                    sysfs.write(entry["path"], entry["before"])
            elif entry["type"] == "file" and (entry["before"] is None or not entry["secret"]):
                disk.write_state(entry["path"], state_before(entry))


def location_of(run_id: str) -> str:
    return records.path("journal", run_id, "entries.json")


def matches(state: Optional[FileState], described: Optional[Record]) -> bool:
    """Whether a file is what one side of an entry says. A relabelling by SELinux is no edit."""
    if state is None or described is None:
        return state is None and described is None
    if state.link or described["link"]:
        return bool(state.link == described["link"])
    same_attributes = all(described[name] in (None, getattr(state, name)) for name in ("mode", "uid", "gid"))
    return same_attributes and described["sha256"] == _digest(state)


def _new_run(run_id: str) -> Record:
    """Numbered, because the clocks of hosts and controllers can disagree about the order of runs."""
    counter = records.path("journal", "latest.json")
    sequence = (records.load(counter) or {"sequence": 0})["sequence"] + 1
    records.save(counter, {"sequence": sequence})
    return {"run": run_id, "sequence": sequence, "started": records.now(), "entries": []}


def _digest(state: FileState) -> str:
    return hashlib.sha256(state.content).hexdigest()


def copy_path(run_id: str, digest: str) -> str:
    return records.path("journal", run_id, "files", digest)


def _describe(state: Optional[FileState], secret: bool) -> Optional[Record]:
    if state is None:
        return None
    attributes = {name: getattr(state, name) for name in FILE_ATTRIBUTES}
    return {**attributes, "sha256": None if secret or state.link else _digest(state)}


def state_before(entry: Record) -> Optional[FileState]:
    before = entry["before"]
    if before is None:
        return None
    state = FileState(**{name: before[name] for name in FILE_ATTRIBUTES})
    if state.link:
        return state
    with open(copy_of(entry), "rb") as copy:
        state = state._replace(content=copy.read())
    if _digest(state) != before["sha256"]:
        raise HostError(f"The journal's copy of {entry['path']}, {copy_of(entry)}, is damaged.")
    return state


def copy_of(entry: Record) -> str:
    own = copy_path(entry["run"], entry["before"]["sha256"])
    return own if os.path.exists(own) else copy_path(FOLDED, entry["before"]["sha256"])
