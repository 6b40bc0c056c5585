# SPDX-License-Identifier: GPL-3.0-or-later
"""libica: what it can do, and what it has counted for each user."""

import functools
import os
from typing import List, Optional

from .._base.cache import once_per_look
from .._base.errors import HostError
from .._base.facts import Icainfo
from .._base.parsers import icainfo, icastats
from .._base.shapes import Record
from .._system import commands
from . import openssl


@functools.lru_cache(maxsize=None)
def capabilities() -> Icainfo:
    # icainfo loads OpenSSL, which must not load ibmca, which would load libica again.
    return icainfo.parse(commands.run(["icainfo"], env=openssl.SOFTWARE_ONLY).stdout)


@once_per_look
def counters() -> List[Record]:
    """Of every user for root, since a server counts under the user that loaded libica. Others see their own."""
    shown = commands.run(["icastats", *(["--all"] if os.geteuid() == 0 else [])], env=openssl.SOFTWARE_ONLY).stdout
    return list(icastats.parse(shown)["users"]) if shown.strip() else []


def used_counters() -> Optional[List[Record]]:
    """None where they cannot be read."""
    try:
        return [without_zeros(user) for user in counters()]
    except HostError:
        return None


def without_zeros(user: Record) -> Record:
    return {**user, "functions": {name: each for name, each in user["functions"].items() if any(each.values())}}
