# SPDX-License-Identifier: GPL-3.0-or-later
"""What a token's folder on disk says about it, and keeping that folder usable by the token's group."""

import glob
import os
import stat
from typing import List, Optional, Set

from ..._base.errors import HostError
from ..._ledger import records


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
    return sorted(path for path in found if os.path.basename(path) not in ("OBJ.IDX", "token.object"))


def was_used(folder: Optional[str]) -> bool:
    """Whether the folder holds anything that initialising the token would erase."""
    return folder is not None and (bool(object_files(folder)) or os.path.exists(os.path.join(folder, "MK_USER")))


def pin_data(folder: str) -> List[str]:
    """The names of the files that hold a token's flags, its PINs' hashes, and its master key under each PIN."""
    return [name for name in ("NVTOK.DAT", "MK_SO", "MK_USER", "token.object") if os.path.isfile(f"{folder}/{name}")]


def object_names(folder: Optional[str]) -> Set[str]:
    return {os.path.basename(path) for path in object_files(folder)}


def backups(token_id: str = "*") -> List[str]:
    """The complete copies, newest first."""
    return sorted(glob.glob(records.path("backups", token_id, "*", "folder")), key=os.path.getctime, reverse=True)


def latest_backup(token_id: str) -> Optional[str]:
    """The newest copy that holds objects."""
    return next((copy for copy in backups(token_id) if object_files(copy)), None)


def all_files(folder: str) -> List[str]:
    return [os.path.join(parent, name) for parent, _folders, names in os.walk(folder) for name in names]


def share_with_group(folder: str) -> None:
    """SoftHSM creates files that only their creator can read, and a server's workers would miss those objects."""
    gid = os.stat(os.path.dirname(folder)).st_gid
    for path in [folder, *all_files(folder)]:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            continue
        os.chown(path, -1, gid)
        os.chmod(path, stat.S_IMODE(status.st_mode) | (0o070 if path == folder else 0o060))


def is_shared_with_group(folder: str) -> bool:
    return all(os.lstat(path).st_mode & 0o060 == 0o060 for path in [folder, *all_files(folder)])
