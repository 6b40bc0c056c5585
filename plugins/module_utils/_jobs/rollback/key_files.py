# SPDX-License-Identifier: GPL-3.0-or-later
"""Undoing the removal of key files. It comes before the rest, since the earlier configuration needs them."""

from typing import List, Sequence, Tuple

from ..._base.stored import Entry
from ..._keys.certificates import kept_files, sources
from ..._ledger import journal
from ..._ledger.changes import Change


def bring_back(change: Change, entries: Sequence[Entry]) -> Tuple[List[str], List[Entry]]:
    """Returns what it did, and the entries that are left. That disturbs no service, so it needs no consent."""
    removals = [entry for entry in entries if entry["type"] == kept_files.ENTRY]
    if not removals:
        return [], list(entries)
    first = len(change.actions)
    kept_files.recover(change)
    records = {each["id"]: each for each in kept_files.load_all()}
    left = list(entries)
    for entry in removals:  # of two files at one path, the older is that of the earlier configuration
        details = journal.details(entry)
        record = records.get(details["kept"])
        if record and kept_files.can_come_back(record) and not kept_files.is_in_place(record):
            kept_files.bring_back(change, record)
            if not change.check_mode:
                change.journal.note_undone([entry])
            left.remove(entry)
        elif kept_files.is_in_place(record) if record else sources.holds_key(details["path"]):
            left.remove(entry)
    return change.actions[first:], left
