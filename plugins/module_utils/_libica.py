# SPDX-License-Identifier: GPL-3.0-or-later
"""libica: what it can do, what it has counted for each user, and which services have it loaded."""

import contextlib
import functools
import glob
import os
import re
from typing import Dict, List, Optional

from . import _ap, _commands, _files, _openssl
from ._errors import HostError
from ._parsers import icainfo, icastats
from ._state import Record


@functools.lru_cache(maxsize=None)
def capabilities() -> Record:
    # icainfo loads OpenSSL, which must not load ibmca, which would load libica again.
    return icainfo.parse(_commands.run(["icainfo"], env=_openssl.SOFTWARE_ONLY).stdout)


def counters() -> List[Record]:
    """Of every user for root, since a server counts under the user that loaded libica. Others see their own."""
    shown = _commands.run(["icastats", *(["--all"] if os.geteuid() == 0 else [])], env=_openssl.SOFTWARE_ONLY).stdout
    return list(icastats.parse(shown)["users"]) if shown.strip() else []


def used_counters() -> Optional[List[Record]]:
    """Without the functions at zero. None where they cannot be read."""
    try:
        users = counters()
    except HostError:
        return None
    return [
        {**user, "functions": {name: each for name, each in user["functions"].items() if any(each.values())}}
        for user in users
    ]


def describe() -> Record:
    return {**capabilities(), "users": counters(), "loaded_by": _loaded_by()}


def _loaded_by() -> List[Record]:
    """libica opens the cards' device once, when it starts, and says nothing if it cannot."""
    units: Dict[str, bool] = {}
    for process in glob.glob("/proc/[0-9]*"):
        with contextlib.suppress(OSError):  # it ended meanwhile
            unit = re.search(r"[^/\n]+\.service$", _files.read_text(process + "/cgroup") or "", re.MULTILINE)
            if unit and re.search(r"/libica(-cex)?\.so", _files.read_text(process + "/maps") or ""):
                opened = [os.path.realpath(descriptor) for descriptor in glob.glob(process + "/fd/*")]
                units[unit.group()] = units.get(unit.group(), False) or _ap.DEVICE in opened
    return [{"unit": unit, "has_device": opened} for unit, opened in sorted(units.items())]
