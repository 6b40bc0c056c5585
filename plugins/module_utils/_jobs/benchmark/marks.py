# SPDX-License-Identifier: GPL-3.0-or-later
"""From the mark that a client leaves after each transaction to a rate and latencies. Nothing here does I/O."""

import math
import re
from typing import List, NamedTuple, Optional, Sequence

from ..._base.errors import HostError
from ..._base.shapes import Record

PERCENTILES = (50, 90, 99)
OWN_MARK = re.compile(rb"([nr]) (\d+) (\d+)")
S_TIME_END = re.compile(rb"connections/user sec, bytes read (\d+)")


class Mark(NamedTuple):
    at: float
    seconds: Optional[float]  # unknown for s_time's first transaction
    resumed: bool


class Trail:
    """What one client process has written."""

    def __init__(self) -> None:
        self.marks: List[Mark] = []
        self.bytes = 0
        self.ready = self.done = False

    def add(self, message: bytes, at: float) -> None:
        own, end = OWN_MARK.fullmatch(message), S_TIME_END.search(message)
        if own:
            self.marks.append(Mark(at, int(own.group(2)) / 1e6, own.group(1) == b"r"))
            self.bytes += int(own.group(3))
        elif message == b"ready":
            self.ready = True
        elif end or message == b"done":
            self.bytes += int(end.group(1)) if end else 0
            self.done = True
        elif re.fullmatch(rb"[rt3*]", message.rpartition(b"\n")[2]):
            # s_time flushes one character after each transaction, and begins the next at once.
            self.marks.append(Mark(at, at - self.marks[-1].at if self.marks else None, message.endswith(b"r")))


def percentile(ordered: Sequence[float], percent: int) -> float:
    return ordered[max(0, math.ceil(len(ordered) * percent / 100) - 1)]


def summarise(trails: Sequence[Trail], began: float) -> Record:
    """The rate is that of the time in which every client was at work, unless they were so slow that there is none."""
    marks = [mark for trail in trails for mark in trail.marks]
    if not all(trail.marks for trail in trails):
        raise HostError("A client completed no transaction.")
    start = max(trail.marks[0].at for trail in trails)
    end = min(trail.marks[-1].at for trail in trails)
    last = max(mark.at for mark in marks)
    if end - start < (last - began) / 4:
        start, end = began, last
    steady = [mark for mark in marks if start < mark.at <= end]
    latencies = sorted(mark.seconds * 1000 for mark in steady if mark.seconds is not None)
    return {
        "transactions": len(marks),
        "resumed": sum(mark.resumed for mark in marks),
        "bytes": sum(trail.bytes for trail in trails),
        "seconds": last - began,
        "rate": len(steady) / (end - start),
        "latency_ms": {f"p{each}": percentile(latencies, each) if latencies else None for each in PERCENTILES},
    }
