# SPDX-License-Identifier: GPL-3.0-or-later
"""The undo of every product, and the kinds of entry that are never undone."""

import re
from typing import List, Sequence

from ..._base.stored import Entry
from ..._engine.undo.steps import OF_THE_OUTAGE, Step, Undoers
from ..._hardware import ap
from ..._ledger import journal
from ..._ledger.changes import Change
from ..._services.db2 import undo as db2
from ..._stack.channel import dasd, qeth
from ..._stack.zcrypt import converge as zcrypt
from .. import products
from ..monitor import timer
from .history import sentence

KEPT = {
    "packages": "Packages are not removed",
    "module": "A kernel module stays loaded until the next boot",
    "group": "A group is not removed, since files may belong to it",
    "setting": "The permissions of a token's folder are never rolled back",
    "token": "Tokens and their keys are kept",
    "pin": "A PIN is never rolled back",
    "key_file": "Keys are kept",
    "key_file_removed": "A key file comes back only while its copy is kept and no other file has its place",
    "key_removed": "A destroyed key can only be restored from its backup",
    "repair": "A repair is not rolled back",
}


def undoers(change: Change) -> Undoers:
    return {
        **db2.undoers(change),
        **products.UNDOERS,
        **qeth.UNDOERS,
        **dasd.UNDOERS,
        **zcrypt.UNDOERS,
        **timer.UNDOERS,
    }


def permitted(change: Change, entries: Sequence[Entry]) -> List[Entry]:
    """The type `setting` stands for a token's folder and for the cards' device, so the latter gets its own."""
    chosen: List[Entry] = []
    for entry, details in zip(entries, map(journal.details, entries)):
        if entry["type"] == "qeth" and "bounce_interfaces" not in change.allowed:
            change.report_pending(details["device"], "restore its settings", "bounce_interfaces in zlinux_allow")
        elif entry["type"] == "setting" and details["name"] == ap.DEVICE:
            chosen.append({**entry, "type": "device"})
        else:
            chosen.append(entry)
    return chosen


def brings_card_online(entry: Entry) -> bool:
    details = journal.details(entry)
    return (
        entry["type"] == "sysfs"
        and re.search(r"/ap/.*/online$", details["path"]) is not None
        and details["after"] == "1"
    )


def lasting(entries: Sequence[Entry], steps: Sequence[Step]) -> List[str]:
    reversed_by_steps = [entry for step in steps for entry in step.entries]
    return [
        f"{KEPT.get(entry['type'], 'This release cannot undo it')}: a run {sentence(entry)}."
        for entry in reversed(entries)
        if entry not in reversed_by_steps and entry["type"] not in ("sysfs", *OF_THE_OUTAGE, journal.LOST)
    ]
