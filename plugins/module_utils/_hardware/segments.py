# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading openCryptoki's and libica's counters where they live: in one segment of shared memory for each user."""

import os
import stat
import struct
from typing import Any, Dict, List, NamedTuple, Optional, Tuple

from .._base.shapes import Record

FOLDER = "/dev/shm"
OPENCRYPTOKI, LIBICA = "var.lib.opencryptoki_stats_", "icastats_"
STRENGTHS = 5
# Each of libica's rows counts encrypting and then decrypting, in hardware and then in software.
LIBICA_COLUMNS = {"hardware": (0, 2), "software": (1, 3)}

# A counter is known by its slot and mechanism, or by its function and place.
Key = Tuple[Any, str]
Cells = Dict[Key, List[int]]


class Layout(NamedTuple):
    format: str  # of a whole segment, for `struct`
    cells: Cells  # which numbers add up to each counter

    def fits(self, segment: bytes) -> bool:
        return len(segment) == struct.calcsize(self.format)


def read(prefix: str) -> Dict[int, bytes]:
    """By user. Anyone can put a file into the folder, so only one that belongs to its user counts."""
    found = {}
    for name in os.listdir(FOLDER):
        user = name[len(prefix) :]
        if name.startswith(prefix) and user.isdecimal():
            content = _content(os.path.join(FOLDER, name), int(user))
            if content:
                found[int(user)] = content
    return found


def opencryptoki_layout(slots: List[Record]) -> Layout:
    """`pkcsstats --all-mechs` lists slots and mechanisms in the order in which they are stored."""
    names = [(slot["slot"], mechanism) for slot in slots for mechanism in slot["mechanisms"]]
    cells: Cells = {name: list(range(row * STRENGTHS, (row + 1) * STRENGTHS)) for row, name in enumerate(names)}
    return Layout(f"{len(names) * STRENGTHS}L", cells)


def libica_layouts(functions: Dict[str, Record]) -> List[Layout]:
    """`icastats -k` lists rows in stored order. A function with key sizes has a row for each, and an unused one.

    The numbers have 64 bits from libica 3.9 on.
    """
    cells: Cells = {}
    row = 0
    for name, counts in functions.items():
        sizes = len(counts.get("key_sizes", ()))
        for place, columns in LIBICA_COLUMNS.items():
            cells[name, place] = [
                4 * each + column for each in range(row + bool(sizes), row + sizes + 1) for column in columns
            ]
        row += sizes + 1
    return [Layout(f"{4 * row}{number}", cells) for number in "QI"]


def _content(path: str, user: int) -> Optional[bytes]:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        status = os.fstat(descriptor)
        is_sound = stat.S_ISREG(status.st_mode) and status.st_uid == user and status.st_size < 2**24
        return os.read(descriptor, status.st_size) if is_sound else None
    finally:
        os.close(descriptor)
