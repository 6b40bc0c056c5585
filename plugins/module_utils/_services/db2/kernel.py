# SPDX-License-Identifier: GPL-3.0-or-later
"""The IPC limits that Db2 asks for, now and at boot. None is ever lowered."""

import math
import os
import re
from typing import Dict, List

from ..._hardware import mainframe
from ..._ledger.changes import Change
from ..._system import disk

SYSCTL_FILE = "/etc/sysctl.d/90-zlinux-crypto-db2.conf"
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


def converge(change: Change) -> None:
    lines, ours = [], re.findall(r"^kernel\.(\w+)", disk.read_text(SYSCTL_FILE) or "", re.MULTILINE)
    for name, least in minimums(mainframe.memory(), os.sysconf("SC_PAGE_SIZE")).items():
        path = f"/proc/sys/kernel/{name}"
        current = (disk.read_text(path) or "").split()
        before, after = " ".join(current), " ".join(str(max(int(now), each)) for now, each in zip(current, least))
        change.write_attribute(path, before, after)
        lines += [f"kernel.{name} = {after}\n"] if before != after or name in ours else []
    if lines:
        change.write_own(SYSCTL_FILE, "".join(["# Managed by zlinux.crypto\n", *lines]))
