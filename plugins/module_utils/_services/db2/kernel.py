# SPDX-License-Identifier: GPL-3.0-or-later
"""The IPC limits that Db2 asks for, now and at boot. None is ever lowered."""

import glob
import math
import os
import re
from typing import Dict, List, Set

from ..._hardware import mainframe
from ..._ledger.changes import Change
from ..._system import disk

SYSCTL_FILE = "/etc/sysctl.d/90-zlinux-crypto-db2.conf"
OWNERS_FILES = ("/etc/sysctl.conf", "/etc/sysctl.d/*.conf")
MOST_IDENTIFIERS = 32768  # the kernel refuses more


def minimums(memory: int, page_size: int) -> Dict[str, List[int]]:
    gigabytes = math.ceil(memory / 2**30)
    identifiers = min(256 * gigabytes, MOST_IDENTIFIERS)
    return {
        "shmmni": [identifiers],
        "shmmax": [memory],
        "shmall": [2 * memory // page_size],
        "sem": [250, 256000, 32, identifiers],
        "msgmni": [min(1024 * gigabytes, MOST_IDENTIFIERS)],
        "msgmax": [65536],
        "msgmnb": [65536],
    }


def converge(change: Change, is_asked: bool) -> None:
    """Unless it `is_asked` for, a limit that the host's own files set stays."""
    others = (path for pattern in OWNERS_FILES for path in glob.glob(pattern) if path != SYSCTL_FILE)
    theirs = set() if is_asked else {name for path in others for name in _set_in(path)}
    lines, ours = [], _set_in(SYSCTL_FILE)
    for name, least in minimums(mainframe.memory(), os.sysconf("SC_PAGE_SIZE")).items():
        if name in theirs:
            continue
        path = f"/proc/sys/kernel/{name}"
        current = (disk.read_text(path) or "").split()
        before, after = " ".join(current), " ".join(str(max(int(now), each)) for now, each in zip(current, least))
        change.write_attribute(path, before, after)
        lines += [f"kernel.{name} = {after}\n"] if before != after or name in ours else []
    if lines or ours:
        change.write_own(SYSCTL_FILE, "".join(["# Managed by zlinux.crypto\n", *lines]))


def _set_in(path: str) -> Set[str]:
    return set(re.findall(r"(?m)^[ \t]*-?kernel[./](\w+)[ \t]*=", disk.read_text(path) or ""))
