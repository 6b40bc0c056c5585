# SPDX-License-Identifier: GPL-3.0-or-later
"""Counters and their values."""

from typing import Dict, NamedTuple, Optional


class Counter(NamedTuple):
    source: str
    name: str
    work: str  # rsa or ec for signatures, bulk, or public for a key exchange, blinding and the like
    place: str  # what it proves when it tracks: hardware, software or token
    slot: Optional[int] = None
    user: Optional[int] = None


# A counter that is missing stands at zero.
Reading = Dict[Counter, int]


def rises(before: Reading, after: Reading) -> Reading:
    """The rise of each counter that moved."""
    moved = {counter: after.get(counter, 0) - before.get(counter, 0) for counter in {*before, *after}}
    return {counter: rise for counter, rise in moved.items() if rise}


class Interval(NamedTuple):
    seconds: float
    before: Reading
    after: Reading

    def rise(self, counter: Counter) -> int:
        return self.after.get(counter, 0) - self.before.get(counter, 0)
