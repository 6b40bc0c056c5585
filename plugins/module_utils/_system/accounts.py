# SPDX-License-Identifier: GPL-3.0-or-later
"""Users and groups. Membership is only ever appended to."""

import contextlib
import grp
import os
import pwd
from typing import Iterator, List, Optional, Tuple

from .._base.errors import HostError
from . import commands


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


def ids(user: Optional[str]) -> Tuple[int, int]:
    """Its user and group id. None is root."""
    if user and not user_exists(user):
        raise HostError(f"There is no user {user!r} on this host.")
    account = pwd.getpwnam(user or "root")
    return account.pw_uid, account.pw_gid


def owner_of(path: str) -> str:
    try:
        return pwd.getpwuid(os.stat(path).st_uid).pw_name
    except KeyError:
        raise HostError(f"{path} belongs to no known user.") from None


def user_name(uid: Optional[int] = None) -> str:
    """By default this process's. The number, if the user has no name."""
    uid = os.geteuid() if uid is None else uid
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def names(uid: int, gid: int) -> str:
    """As chown takes them."""
    group = str(gid)
    with contextlib.suppress(KeyError):
        group = grp.getgrgid(gid).gr_name
    return f"{user_name(uid)}:{group}"


def belongs_to(uid: int, group: str) -> bool:
    with contextlib.suppress(KeyError):
        account = pwd.getpwuid(uid)
        return account.pw_gid == group_id(group) or account.pw_name in members(group)
    return False


def members(group: str) -> List[str]:
    """Those listed by name, which is what openCryptoki checks."""
    return [] if group_id(group) is None else sorted(grp.getgrnam(group).gr_mem)


def join(user: str, group: str) -> None:
    # Unlike usermod, gpasswd also takes accounts that live in a directory service.
    commands.run(["gpasswd", "--add", user, group])


def leave(user: str, group: str) -> None:
    if user in members(group):
        commands.run(["gpasswd", "--delete", user, group])


def act_as_member(group: str) -> None:
    """Gives this process a group that may be younger than its SSH session.

    Root needs it wherever it lacks CAP_IPC_OWNER, to attach pkcsslotd's shared memory.
    """
    gid = group_id(group)
    if gid is not None and os.geteuid() == 0 and gid not in os.getgroups():
        os.setgroups([*os.getgroups(), gid])


@contextlib.contextmanager
def acting_as(user: str) -> Iterator[None]:
    """Files are opened with that user's rights meanwhile, in every thread."""
    (uid, gid), earlier = ids(user), (os.geteuid(), os.getegid(), os.getgroups())
    try:
        if uid != earlier[0]:
            os.initgroups(user, gid)
            os.setegid(gid)
            os.seteuid(uid)
        yield
    finally:
        if uid != earlier[0]:
            os.seteuid(earlier[0])
            os.setegid(earlier[1])
            os.setgroups(earlier[2])
