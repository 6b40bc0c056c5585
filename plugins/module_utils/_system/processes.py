# SPDX-License-Identifier: GPL-3.0-or-later
"""The host's processes, as /proc shows them. Any of them can end while it is being read."""

import os
import re
import time
from typing import Iterator, NamedTuple, Optional

from . import disk

CLOCK_BOOTTIME = 7  # Python 3.6 has no name for it


class Process(NamedTuple):
    pid: int
    name: str
    parent: int
    started: int  # in clock ticks since the boot


def read(pid: int, entry: str) -> str:
    """Empty if it has ended, or keeps the entry from us."""
    try:
        return disk.read_text(f"/proc/{pid}/{entry}") or ""
    except OSError:
        return ""


def find(pid: int) -> Optional[Process]:
    """None also for one that has ended and only waits to be collected."""
    # A name can hold blanks and brackets.
    name, _bracket, rest = read(pid, "stat").partition("(")[2].rpartition(") ")
    fields = rest.split()
    return Process(pid, name, int(fields[1]), int(fields[19])) if fields and fields[0] != "Z" else None


def running() -> Iterator[Process]:
    return filter(None, map(find, sorted(int(name) for name in os.listdir("/proc") if name.isdigit())))


def lineage(pid: int) -> Iterator[Process]:
    """The process, its parent, and so on upwards."""
    process = find(pid)
    while process:
        yield process
        process = find(process.parent)


def loading(library: str) -> Iterator[Process]:
    """Those that have a library loaded, by a part of its path."""
    return (process for process in running() if library in read(process.pid, "maps"))


def unit_of(pid: int) -> Optional[str]:
    return next(reversed(re.findall(r"/([^/\n]+\.service)(?=/|$)", read(pid, "cgroup"), re.MULTILINE)), None)


def ticks_since_boot() -> int:
    return int(time.clock_gettime(CLOCK_BOOTTIME) * os.sysconf("SC_CLK_TCK"))


def age(process: Process) -> float:
    """In seconds."""
    return (ticks_since_boot() - process.started) / os.sysconf("SC_CLK_TCK")
