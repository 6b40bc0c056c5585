# SPDX-License-Identifier: GPL-3.0-or-later
"""What a token's folder on disk says about it, and keeping that folder usable by the token's group."""

import glob
import os
import struct
from typing import Collection, List, Optional, Sequence, Set

from ..._base.errors import HostError
from ..._ledger import records
from ..._system import access, accounts
from ..._system.access import Access, Fault
from . import constants as ck

SOFTHSM_PRIVATE_KEY = struct.pack(">3Q", ck.CKA_CLASS, 2, ck.CKO_PRIVATE_KEY)
SOFTHSM_CERTIFICATE = struct.pack(">3Q", ck.CKA_CLASS, 2, ck.CKO_CERTIFICATE)
# openCryptoki leaves IDX.TMP behind whenever an object is destroyed.
NOT_OBJECTS = ("/OBJ.IDX", ".TMP", "/token.object")


class Damaged(HostError):
    """A token has data on disk but does not present it. It is never taken for a new one."""

    def __init__(self, symptom: str, folder: str, token_id: str) -> None:
        self.token_id = token_id
        copy = latest_backup(token_id)
        super().__init__(
            f"The token in {folder} is damaged: it holds data, but {symptom}. It was not touched. Restore it from "
            f"{copy or 'a backup'} with zlinux.crypto.restore_token, or move it away to give up its keys."
        )


def object_files(folder: Optional[str]) -> List[str]:
    """The keys and certificates, in openCryptoki's layout or SoftHSM's."""
    if folder is None:
        return []
    patterns = ("TOK_OBJ/*", "*.object", "*.db")
    found = [path for pattern in patterns for path in glob.glob(os.path.join(glob.escape(folder), pattern))]
    return sorted(path for path in found if not path.endswith(NOT_OBJECTS))


def was_used(folder: Optional[str]) -> bool:
    """Whether the folder holds anything that initialising the token would erase."""
    return folder is not None and (bool(object_files(folder)) or os.path.exists(os.path.join(folder, "MK_USER")))


def pin_data(folder: str) -> List[str]:
    """The names of the files that hold a token's flags, its PINs' hashes, and its master key under each PIN."""
    return [name for name in ("NVTOK.DAT", "MK_SO", "MK_USER", "token.object") if os.path.isfile(f"{folder}/{name}")]


def shared_memory(folder: str) -> str:
    """openCryptoki keeps its list of objects there, and does not see files that came or went behind its back."""
    return "/dev/shm/" + folder.strip("/").replace("/", ".")


def object_names(folder: Optional[str]) -> Set[str]:
    return {os.path.basename(path) for path in object_files(folder)}


def backups(token_id: str = "*") -> List[str]:
    """The complete copies, newest first."""
    copies = glob.glob(records.path("backups", token_id, "*", "folder"))
    return sorted(copies, key=lambda copy: os.path.getmtime(os.path.dirname(copy)), reverse=True)


def latest_backup(token_id: str, holding: Sequence[str] = ()) -> Optional[str]:
    """The newest copy that has objects, and among them the files in `holding`."""
    return next((copy for copy in backups(token_id) if object_files(copy) and set(holding) <= object_names(copy)), None)


def all_files(folder: str) -> List[str]:
    return [os.path.join(parent, name) for parent, _folders, names in os.walk(folder) for name in names]


def private_objects(folder: Optional[str]) -> Optional[Set[str]]:
    """The names of the files with private keys, which their first bytes show. None for SoftHSM's database."""
    paths = object_files(folder)
    if any(path.endswith(".db") for path in paths):
        return None
    return {os.path.basename(path) for path in paths if _is_private(path)}


def is_certificate(path: str) -> bool:
    """openCryptoki stores a public object in clear: a header, its file's name, and the attributes."""
    if path.endswith(".object"):
        return _start_of(path)[8:32] == SOFTHSM_CERTIFICATE
    content = _start_of(path, -1)
    name = content.find(os.fsencode(os.path.basename(path)), 0, 48)
    place = name + 8 if name > 0 and content[4:5] == b"\0" else len(content)
    while place + 16 <= len(content):
        kind, _pointer, length, value = struct.unpack_from("=4I", content, place)
        if kind == ck.CKA_CLASS:
            return bool(value == ck.CKO_CERTIFICATE)
        place += 12 + length
    return False


def faults(folder: str, group: str, outer_group: Optional[str] = None, readers: Collection[int] = ()) -> List[Fault]:
    """The group has all rights to a token and others have none. Any member but the `readers` may own a file.

    SoftHSM creates files that only their creator can read, and openCryptoki drops a folder with another group.
    """
    gid, outer_gid = accounts.group_id(group), accounts.group_id(outer_group or group)
    if gid is None or outer_gid is None or not os.path.isdir(folder):
        return []
    found = []
    parent = os.path.realpath(os.path.dirname(folder))
    way_in = access.read(parent)
    if way_in and way_in.mode & 0o005 != 0o005:
        found.append(Fault(parent, way_in, Access(way_in.uid, outer_gid, way_in.mode | 0o050)))
    for path, is_folder, now in access.tree(folder):
        owner = now.uid if accounts.belongs_to(now.uid, group) and now.uid not in readers else os.geteuid()
        found.append(Fault(path, now, Access(owner, gid, now.mode & ~0o007 | (0o770 if is_folder else 0o660))))
    return [each for each in found if each.found != each.wanted]


def _is_private(path: str) -> bool:
    start = _start_of(path)
    # openCryptoki has a flag after a length or version. SoftHSM has a counter, and then the attribute CKA_CLASS.
    return start[8:32] == SOFTHSM_PRIVATE_KEY if path.endswith(".object") else start[4:5] == b"\1"


def _start_of(path: str, length: int = 48) -> bytes:
    try:
        with open(path, "rb") as stream:
            return stream.read(length)
    except FileNotFoundError:
        return b""
