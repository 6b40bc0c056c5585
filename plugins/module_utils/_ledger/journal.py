# SPDX-License-Identifier: GPL-3.0-or-later
"""The write-ahead journal: each entry is on disk before the change that it describes is made."""

import contextlib
import glob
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
# The type of the one entry of a run whose record is gone.
LOST = "lost"


class Journal:
    """The entries of one run."""

    def __init__(self, run_id: str) -> None:
        self.run_id = run_id
        self._location = location_of(run_id)
        self.recorded: List[Entry] = []  # by this module call
        self.temporary = False  # the run itself removes what this call changes

    def record(self, kind: str, **details: Any) -> Entry:
        begun = load(self._location)
        run = begun or {"run": self.run_id, "sequence": _highest_number() + 1, "started": records.now(), "entries": []}
        details.update({"temporary": True} if self.temporary else {})
        entry = cast(Entry, {"type": kind, "run": self.run_id, "number": len(run["entries"]) + 1, **details})
        run["entries"].append(entry)
        records.save(self._location, run)
        if not begun:  # afterwards, or a kill would leave a number without a run
            records.save(_counter(), {"sequence": run["sequence"]})
        self.recorded.append(entry)
        return entry

    def record_file(
        self, path: str, before: Optional[FileState], after: Optional[FileState], secret: bool, **details: Any
    ) -> Entry:
        """Of a secret, neither a copy nor a hash is kept: an old PIN is never restored."""
        for state in (before, after if details.get("foreign") else None):
            if state is not None and not state.link and not secret:
                records.prepare()
                disk.write_state(copy_path(self.run_id, _digest(state)), FileState(state.content, mode=0o600))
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
    run = records.load(location)
    if run is not None and not ({"run", "started"} <= set(run) and isinstance(run.get("entries"), list)):
        raise records.Damaged(location)
    return cast(Optional[Run], run)


def runs() -> List[Run]:
    """Oldest first, by their numbers, since the clocks of hosts and controllers can disagree.

    Those that an interrupted pruning has folded and not yet removed are left out.
    """
    found = _stored_runs()
    folded = {name for run in found for name in run.get("folded", [])}
    earlier = [run for run in found if run["run"] == FOLDED]
    single = [run for run in found if run["run"] not in (FOLDED, *folded)]
    numbers = [run.get("sequence", 0) for run in single]
    # 1.0.0 counted from 1 again once its counter was gone, and then only the host's clock is left.
    if len(set(numbers)) < len(numbers) or (earlier and 1 in numbers):
        return earlier + sorted(single, key=lambda run: (run["started"], run.get("sequence", 0), run["run"]))
    by_number = dict(zip(numbers, single))
    ordered = list(earlier)
    for number in range(min(numbers + ([] if earlier else [1]), default=1), max([_counted(), *numbers]) + 1):
        ordered.append(by_number.get(number) or _lost_after(ordered[-1] if ordered else None))
    return ordered


def is_lost(run: Run) -> bool:
    return run["run"].endswith("~" + LOST)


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


def _stored_runs() -> List[Run]:
    return [run for run in map(load, glob.glob(location_of("*"))) if run]


def _lost_after(previous: Optional[Run]) -> Run:
    """Stands for a run that was taken out of the journal, so that no older one is taken for the last."""
    name = f"{previous['run'] if previous and previous['run'] != FOLDED else 0}~{LOST}"
    entry: Entry = {"type": LOST, "run": name, "number": 1}
    return {"run": name, "started": previous["started"] if previous else "", "entries": [entry]}


def _highest_number() -> int:
    return max([_counted(), *(run.get("sequence", 0) for run in _stored_runs())])


def _counted() -> int:
    """The counter only shows whether the newest runs are missing."""
    with contextlib.suppress(records.Damaged):
        return int((records.load(_counter()) or {}).get("sequence", 0))
    return 0


def _counter() -> str:
    return records.path("journal", "latest.json")


def _digest(state: FileState) -> str:
    return hashlib.sha256(state.content).hexdigest()


def copy_path(run_id: str, digest: str) -> str:
    return records.path("journal", run_id, "files", digest)


def _describe(state: Optional[FileState], secret: bool) -> Optional[Record]:
    if state is None:
        return None
    attributes = {name: getattr(state, name) for name in FILE_ATTRIBUTES}
    return {**attributes, "sha256": None if secret or state.link else _digest(state)}


def state_of(entry: FileEntry, side: Optional[FileSide]) -> Optional[FileState]:
    """`side` is its `before`, or the `after` of a foreign file."""
    if side is None:
        return None
    state = FileState(b"", side["mode"], side["uid"], side["gid"], side["context"], side["link"])
    if side["sha256"] is None:
        return state
    location = copy_of(entry["run"], side["sha256"])
    with open(location, "rb") as copy:
        state = state._replace(content=copy.read())
    if _digest(state) != side["sha256"]:
        raise HostError(f"The journal's copy of {entry['path']}, {location}, is damaged.")
    return state


def copy_of(run_id: str, digest: str) -> str:
    own = copy_path(run_id, digest)
    return own if os.path.exists(own) else copy_path(FOLDED, digest)
