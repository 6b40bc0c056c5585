# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeping the journal and the backups small, without losing the way back to before the first run, or a key."""

import glob
import os
import shutil
from typing import Dict, List

from ..._base.shapes import Record
from ..._base.stored import Entry, Run
from ..._keys.pkcs11 import backup, backup_pruning
from ..._ledger import debts, journal, records
from ..._ledger.journal import FOLDED
from ..._system import disk
from . import history

RUNS_KEPT = 50


def prune(runs_kept: int) -> None:
    """Not while an interrupted change may still need what would go."""
    if debts.load_all() or backup.is_recovery_due():
        return
    every = journal.runs()
    old = [run for run in every if run["run"] != FOLDED][: -max(runs_kept, 1)]
    if old:
        _fold([run for run in every if run["run"] == FOLDED] + old, every)
    for name in (records.load(journal.location_of(FOLDED)) or {"folded": []})["folded"]:
        shutil.rmtree(os.path.dirname(journal.location_of(name)), ignore_errors=True)
    for home in glob.glob(records.path("backups", "*")):
        backup_pruning.prune(os.path.basename(home))


def condensed(entries: List[Entry]) -> List[Record]:
    """Changes of a file that follow on one another become one, and a repeated entry stays once."""
    kept: List[Record] = []
    latest: Dict[str, Record] = {}
    for entry in map(journal.details, entries):
        earlier = latest.get(entry["path"]) if entry["type"] == "file" else None
        alike = earlier and all(earlier.get(key) == entry.get(key) for key in ("secret", "foreign"))
        if earlier and alike and _content(earlier["after"]) == _content(entry["before"]):
            earlier["after"] = entry["after"]
        elif entry["type"] not in ("token", "pin") or all(each.get("token") != entry["token"] for each in kept):
            kept.append(entry)
            latest.update({entry["path"]: entry} if entry["type"] == "file" else {})
    return kept


def _content(described: Record) -> object:
    return described and (described["sha256"], described["link"])


def _copies(entry: Record) -> List[str]:
    sides = [entry["before"], entry["after"] if entry.get("foreign") else None] if entry["type"] == "file" else []
    return [side["sha256"] for side in sides if side and side["sha256"]]


def _fold(runs: List[Run], every: List[Run]) -> None:
    """Entries keep their run and number, by which later rollbacks know them."""
    standing = history.standing(runs, every)
    entries, needed = condensed(standing), set()
    owners = {digest: entry["run"] for entry in map(journal.details, standing) for digest in _copies(entry)}
    for digest in (each for entry in entries for each in _copies(entry)):
        copy = journal.copy_path(FOLDED, digest)
        needed.add(copy)
        if not os.path.exists(copy):
            disk.write_state(copy, disk.read_state(journal.copy_of(owners[digest], digest)))
    names = [run["run"] for run in runs if run["run"] != FOLDED]
    records.save(
        journal.location_of(FOLDED), {"run": FOLDED, "started": runs[0]["started"], "folded": names, "entries": entries}
    )
    for copy in set(glob.glob(journal.copy_path(FOLDED, "*"))) - needed:
        disk.remove(copy)
