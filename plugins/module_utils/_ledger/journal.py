# SPDX-License-Identifier: GPL-3.0-or-later
"""The write-ahead journal: each entry is on disk before the change that it describes is made."""

import hashlib
import os
from typing import Any, List, Optional, Sequence, cast

from .._base.errors import HostError
from .._base.shapes import Record
from .._base.stored import Entry, FileEntry, FileSide, Run
from .._system import disk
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
        self.recorded: List[Entry] = []  # by this module call

    def record(self, kind: str, **details: Any) -> Entry:
        run = load(self._location) or _new_run(self.run_id)
        entry = cast(Entry, {"type": kind, "run": self.run_id, "number": len(run["entries"]) + 1, **details})
        run["entries"].append(entry)
        records.save(self._location, run)
        self.recorded.append(entry)
        return entry

    def record_file(
        self, path: str, before: Optional[FileState], after: Optional[FileState], secret: bool, **details: Any
    ) -> Entry:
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

    def note_undone(self, entries: Sequence[Entry]) -> None:
        self.record("undo", entries=[{"run": entry["run"], "number": entry["number"]} for entry in entries])


def location_of(run_id: str) -> str:
    return records.path("journal", run_id, "entries.json")


def load(location: str) -> Optional[Run]:
    return cast(Optional[Run], records.load(location))


def of_files(entries: Sequence[Entry]) -> List[FileEntry]:
    return [cast(FileEntry, entry) for entry in entries if entry["type"] == "file"]


def details(entry: Entry) -> Record:
    """For the code that knows the entry's type."""
    return dict(entry)


def matches(state: Optional[FileState], described: Optional[FileSide]) -> bool:
    """Whether a file is what one side of an entry says. A relabelling by SELinux is no edit."""
    if state is None or described is None:
        return state is None and described is None
    if state.link or described["link"]:
        return bool(state.link == described["link"])
    attributes = (described["mode"], state.mode), (described["uid"], state.uid), (described["gid"], state.gid)
    return all(noted in (None, found) for noted, found in attributes) and described["sha256"] == _digest(state)


def _new_run(run_id: str) -> Run:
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


def state_before(entry: FileEntry) -> Optional[FileState]:
    before = entry["before"]
    if before is None:
        return None
    state = FileState(b"", before["mode"], before["uid"], before["gid"], before["context"], before["link"])
    if before["sha256"] is None:
        return state
    location = copy_of(entry["run"], before["sha256"])
    with open(location, "rb") as copy:
        state = state._replace(content=copy.read())
    if _digest(state) != before["sha256"]:
        raise HostError(f"The journal's copy of {entry['path']}, {location}, is damaged.")
    return state


def copy_of(run_id: str, digest: str) -> str:
    own = copy_path(run_id, digest)
    return own if os.path.exists(own) else copy_path(FOLDED, digest)
