# SPDX-License-Identifier: GPL-3.0-or-later
"""libica: what it can do, and what it has counted for each user."""

import os
from typing import List, Optional

from .._base.cache import cached, per_call
from .._base.errors import HostError
from .._base.facts import Icainfo
from .._base.parsers import icainfo, icastats
from .._base.shapes import Record
from .._system import accounts, commands
from . import openssl, segments


@per_call
def capabilities() -> Icainfo:
    # icainfo loads OpenSSL, which must not load ibmca, which would load libica again.
    return icainfo.parse(commands.run(["icainfo"], env=openssl.SOFTWARE_ONLY).stdout)


@cached
def counters() -> List[Record]:
    return read_counters()


def read_counters(key_sizes: bool = False) -> List[Record]:
    """Of every user for root, since a server counts under the user that loaded libica. Others see their own."""
    is_root = os.geteuid() == 0
    words = ["icastats", *(["--all"] if is_root else [])]
    # libica 3 knows no key sizes, and answers with its usage.
    detailed = commands.run([*words, "-k"], check=False, env=openssl.SOFTWARE_ONLY) if key_sizes else None
    users = _users(detailed if detailed and detailed.status == 0 else commands.run(words, env=openssl.SOFTWARE_ONLY))
    # Under fs.protected_regular, libica up to 4.2.0 stops at the first user other than root.
    names = {accounts.user_name(user) for user in segments.read(segments.LIBICA)} if is_root else set()
    for name in sorted(filter(accounts.user_exists, names - {user["name"] for user in users})):
        own = commands.as_user(
            name, commands.resolved(["icastats", *(["-k"] if detailed and not detailed.status else [])])
        )
        users += [{**user, "name": name} for user in _users(commands.run(own, check=False, env=openssl.SOFTWARE_ONLY))]
    return users


def _users(shown: commands.Finished) -> List[Record]:
    return list(icastats.parse(shown.stdout)["users"]) if shown.status == 0 and shown.stdout.strip() else []


def used_counters() -> Optional[List[Record]]:
    """None where they cannot be read."""
    try:
        return [without_zeros(user) for user in counters()]
    except HostError:
        return None


def without_zeros(user: Record) -> Record:
    return {**user, "functions": {name: each for name, each in user["functions"].items() if any(each.values())}}
