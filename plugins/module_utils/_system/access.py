# SPDX-License-Identifier: GPL-3.0-or-later
"""The owner, group and mode of what exists, and correcting them."""

import os
import stat
from typing import Iterator, NamedTuple, Optional, Tuple

from . import accounts


class Access(NamedTuple):
    uid: int
    gid: int
    mode: int

    def __str__(self) -> str:
        return f"{accounts.names(self.uid, self.gid)} {self.mode:04o}"

    @property
    def lets_others_write(self) -> bool:
        return self.uid != os.geteuid() or bool(self.mode & 0o022)


class Fault(NamedTuple):
    path: str
    found: Access
    wanted: Access

    @property
    def admits_group(self) -> bool:
        """Whether the correction lets a group read what it could not."""
        could = self.found.mode & (0o044 if self.found.gid == self.wanted.gid else 0o004)
        return bool(self.wanted.mode & 0o040 and not could)

    def __str__(self) -> str:
        return f"{self.path} is {self.found}, and should be {self.wanted}."


def ours(mode: int) -> Access:
    """Modules run as root."""
    return Access(os.geteuid(), os.getegid(), mode)


def read(path: str) -> Optional[Access]:
    """None for a link too, which has no mode and is never followed."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return None if stat.S_ISLNK(status.st_mode) else Access(status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode))


def tree(top: str, closed: str = "") -> Iterator[Tuple[str, bool, Access]]:
    """Each path from `top` down, and whether it is a folder. Folders that are named `closed` are left out."""
    for parent, folders, files in os.walk(os.path.realpath(top)):
        folders[:] = sorted(name for name in folders if name != closed)
        for path in [parent, *(os.path.join(parent, name) for name in sorted(files))]:
            found = read(path)
            if found:
                yield path, path == parent, found


def correct(fault: Fault) -> None:
    """Through a descriptor, since whoever may write to the folder could put a link in the file's place."""
    descriptor = os.open(fault.path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        os.fchown(descriptor, fault.wanted.uid, fault.wanted.gid)
        os.fchmod(descriptor, fault.wanted.mode)
    finally:
        os.close(descriptor)
