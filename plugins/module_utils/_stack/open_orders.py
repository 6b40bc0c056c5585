# SPDX-License-Identifier: GPL-3.0-or-later
"""The host's record of its ACME orders. It is kept here because a controller may forget its files after each job."""

from .._base.shapes import Record
from .._ledger import records
from .._ledger.changes import Change
from .._system import disk

OPTIONS: Record = {"save": {"type": "dict"}}  # an empty `unfinished` clears it
REPAIRS = False  # it changes nothing that a rollback could undo, and so takes no lease
EMPTY: Record = {"orders": {}, "unfinished": None}


def converge(change: Change, options: Record) -> Record:
    """Has each order's `subject` and `url` by certificate, and the challenges that are `unfinished`."""
    location = records.path("orders.json")
    found = {**EMPTY, **(records.load(location) or {})}
    wanted = {**found, **(options["save"] or {})}
    wanted["unfinished"] = wanted["unfinished"] or None
    if wanted != found and not change.check_mode:
        if wanted == EMPTY:
            disk.remove(location)
        else:
            records.save(location, wanted)
    return {"record": wanted}
