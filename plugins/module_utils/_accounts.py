# SPDX-License-Identifier: GPL-3.0-or-later
"""Users and groups. Membership is only ever appended to."""

import grp
import os
import pwd
from typing import List, Optional

from . import _commands


def group_id(group: str) -> Optional[int]:
    try:
        return grp.getgrnam(group).gr_gid
    except KeyError:
        return None


def user_exists(user: str) -> bool:
    try:
        pwd.getpwnam(user)
    except KeyError:
        return False
    return True


def members(group: str) -> List[str]:
    """Those listed by name, which is what openCryptoki checks."""
    return [] if group_id(group) is None else sorted(grp.getgrnam(group).gr_mem)


def join(user: str, group: str) -> None:
    # Unlike usermod, gpasswd also takes accounts that live in a directory service.
    _commands.run(["gpasswd", "--add", user, group])


def leave(user: str, group: str) -> None:
    if user in members(group):
        _commands.run(["gpasswd", "--delete", user, group])


def act_as_member(group: str) -> None:
    """Gives this process a group that may be younger than its SSH session.

    Root needs it wherever it lacks CAP_IPC_OWNER, to attach pkcsslotd's shared memory.
    """
    gid = group_id(group)
    if gid is not None and os.geteuid() == 0 and gid not in os.getgroups():
        os.setgroups([*os.getgroups(), gid])
