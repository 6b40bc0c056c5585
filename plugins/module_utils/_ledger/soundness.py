# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether the records that an undo would read can be read."""

import glob
from typing import List

from . import journal, records

NEEDED = ("services/*.json", "owed/*.json", "tokens/*/pins.json")


def damage() -> List[str]:
    """One sentence for each, with what to do."""
    checks = [(journal.load, location) for location in glob.glob(journal.location_of("*"))]
    others = [(records.load, location) for pattern in NEEDED for location in glob.glob(records.path(pattern))]
    found = []
    for load, location in [*checks, *others]:
        try:
            load(location)
        except records.Damaged as damaged:
            found.append(str(damaged))
    return sorted(found)
