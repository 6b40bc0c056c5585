# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeping a token's backups few, without losing the last copy of a key."""

import glob
import os
import shutil
from collections import Counter
from typing import Set

from ..._base.shapes import Record
from ..._ledger import records
from . import folders

KEPT = 10


def prune(token_id: str) -> None:
    """The newest stay, and those that were asked for. So does any other that is the last to hold a key.

    Those with the fewest keys go first. That leaves one from before many keys were destroyed, not one for each.
    """
    copies = folders.backups(token_id)
    held = {copy: _keys_in(copy) for copy in copies} if len(copies) > KEPT else {}
    holders = Counter(key for keys in held.values() for key in keys)
    spare = [copy for copy in copies[KEPT:] if not _about(copy).get("on_request", False)]
    for copy in sorted(spare, key=lambda each: (len(held[each]), -copies.index(each))):
        if all(holders[key] > 1 for key in held[copy]):
            holders.subtract(held[copy])
            os.rename(copy, os.path.join(os.path.dirname(copy), "incomplete"))
    for home in glob.glob(records.path("backups", token_id, "*")):
        if os.path.exists(os.path.join(home, "incomplete")):
            shutil.rmtree(home)


def _keys_in(copy: str) -> Set[str]:
    """Any object but a certificate may be a key. SoftHSM's database is one file, so the recorded keys count too."""
    paths = (path for path in folders.object_files(copy) if os.path.getsize(path) and not folders.is_certificate(path))
    return {*map(os.path.basename, paths), *_about(copy).get("keys", [])}


def _about(copy: str) -> Record:
    """One that has lost its record is left alone."""
    location = os.path.join(os.path.dirname(copy), "backup.json")
    return records.load(location) or {"on_request": True}
