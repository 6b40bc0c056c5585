# SPDX-License-Identifier: GPL-3.0-or-later
"""The entries for named users in POSIX ACLs, through the kernel's attributes, since a host may lack setfacl."""

import errno
import os
import stat
import struct
from typing import Collection, Dict, Tuple, Union

ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"
HEADER, ENTRY = struct.pack("<I", 2), struct.Struct("<HHI")
OWNER, USER, GROUP, MASK, OTHERS = 0x01, 0x02, 0x04, 0x10, 0x20
NOBODY = 0xFFFFFFFF
WRITE, READ_AND_SEARCH = 0o2, 0o5

Entries = Dict[Tuple[int, int], int]  # the rights, by tag and id


def users(path: str, kind: str = ACCESS) -> Dict[int, int]:
    """The rights of each user that the ACL names. Raises OSError on a file system without ACLs."""
    return {uid: rights for (tag, uid), rights in _read(path, kind).items() if tag == USER}


def edit(path: str, kind: str, readers: Collection[int], dropped: Collection[int]) -> None:
    """Adds read-only entries and drops others. The mode, and so everyone else's rights, stay as they are."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        mode = os.fstat(descriptor).st_mode
        # The mask limits the group to what the mode says. A later chmod sets only the mask, and must still work.
        shared = 0o7 if stat.S_ISDIR(mode) else 0o6
        plain = {(OWNER, NOBODY): mode >> 6 & 7, (GROUP, NOBODY): mode >> 3 & 7 | shared, (OTHERS, NOBODY): mode & 7}
        entries = _read(descriptor, kind) or {**plain, (MASK, NOBODY): mode >> 3 & 7}
        entries.setdefault((MASK, NOBODY), entries[GROUP, NOBODY])
        entries.update({(USER, uid): READ_AND_SEARCH & shared for uid in readers})
        entries = {key: rights for key, rights in entries.items() if key[0] != USER or key[1] not in dropped}
        if all(uid == NOBODY for _tag, uid in entries):  # the kernel then keeps only the mode
            entries[GROUP, NOBODY] &= entries.pop((MASK, NOBODY))
            entries = {} if kind == DEFAULT else entries
        packed = b"".join(ENTRY.pack(tag, rights, uid) for (tag, uid), rights in sorted(entries.items()))
        os.setxattr(descriptor, kind, HEADER + packed)
    finally:
        os.close(descriptor)


def _read(place: Union[str, int], kind: str) -> Entries:
    try:
        packed = os.getxattr(place, kind)
    except OSError as error:
        if error.errno != errno.ENODATA:
            raise
        return {}
    return {(tag, uid): rights for tag, rights, uid in ENTRY.iter_unpack(packed[len(HEADER) :])}
