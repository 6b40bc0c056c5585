# SPDX-License-Identifier: GPL-3.0-or-later
"""/dev/z90crypt, and who may open it."""

import grp
import os
import pwd
import stat
from typing import Optional

from .._base.facts import CardDevice
from . import ap


def describe() -> Optional[CardDevice]:
    if not os.path.exists(ap.DEVICE):
        return None
    status = os.stat(ap.DEVICE)
    try:
        group = grp.getgrgid(status.st_gid).gr_name
    except KeyError:
        group = str(status.st_gid)
    return {"group": group, "mode": f"{stat.S_IMODE(status.st_mode):04o}"}


def group_for_access() -> Optional[str]:
    """The group that a service's user has to join to reach the cards, if there is one."""
    found = describe()
    return found["group"] if found and found["mode"] == "0660" and found["group"] != "root" else None


def may_open(user: str) -> bool:
    account, status = pwd.getpwnam(user), os.stat(ap.DEVICE)
    is_member = status.st_gid in os.getgrouplist(user, account.pw_gid)
    needed = 0o600 if account.pw_uid == status.st_uid else 0o060 if is_member else 0o006
    return account.pw_uid == 0 or status.st_mode & needed == needed
