# SPDX-License-Identifier: GPL-3.0-or-later
"""Having earlier files in place for as long as it takes to check them. Only a server can judge its own files."""

import contextlib
import os
from typing import Iterator, Mapping, Optional

from ..._ledger import records
from ..._ledger.changes import Change
from ..._system import disk
from ..._system.disk import FileState
from . import files

NOTE = "trial.json"


@contextlib.contextmanager
def in_place(tried: Mapping[str, Optional[FileState]]) -> Iterator[None]:
    """The present files are noted first, so that `recover` can bring them back after a kill."""
    present = {path: disk.read_state(path) for path in tried}
    noted = {path: state and {**state._asdict(), "content": state.content.hex()} for path, state in present.items()}
    if tried:
        records.save(records.path(NOTE), {"files": noted, "times": files.modified_at(tried)})
    try:
        files.write(tried, ())
        yield
    finally:
        _put_back()


def recover(change: Change) -> None:
    if os.path.exists(records.path(NOTE)) and change.begin(
        "put back the files that an interrupted rollback was trying"
    ):
        _put_back()


def _put_back() -> None:
    note = records.load(records.path(NOTE))
    if note:
        for path, state in note["files"].items():
            disk.write_state(path, state and FileState(**{**state, "content": bytes.fromhex(state["content"])}))
        files.backdate(note["times"])
        disk.remove(records.path(NOTE))
