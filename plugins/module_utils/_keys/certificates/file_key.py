# SPDX-License-Identifier: GPL-3.0-or-later
"""A private key that lives in a file, handled through the openssl command."""

import glob
import os
from typing import List, Optional, Sequence

from ..._base.errors import HostError
from ..._base.x509 import keys
from ..._base.x509.certificates import Certificate
from ..._base.x509.keys import PrivateKey, PublicKey
from ..._hardware import openssl
from ..._ledger.changes import Change
from ..._system import commands, disk
from ..pkcs11 import key_records


def read_private_key(path: str) -> Optional[PrivateKey]:
    text = disk.read_text(path)
    try:
        return None if text is None else keys.private_from_pem(text)
    except HostError as error:
        raise HostError(f"{path}: {error}") from None


def read_public_key(path: str) -> Optional[PublicKey]:
    key = read_private_key(path)
    return key.public if key else None


def spare_fingerprints(path: str) -> List[str]:
    spares = map(read_public_key, sorted(glob.glob(glob.escape(path) + "~?*")))
    return [each.fingerprint for each in spares if each]


class FileKey:
    certificate = None
    new_master_key = None
    chain: List[Certificate] = []
    presence = key_records.PRESENT  # the file is both halves

    def __init__(self, change: Change, path: str) -> None:
        self._change = change
        self._path = path
        self.public_key = read_public_key(path)

    def __str__(self) -> str:
        return f"key file {self._path}"

    @property
    def confirmed(self) -> bool:
        return self.public_key is not None

    def loss(self) -> HostError:
        return HostError(f"The {self} is gone. Restore it from a backup of the host, or name it in `import_key`.")

    def note_files(self) -> None:
        """Nothing to record: a key file's path is already known."""

    def provide(self, spec: Optional[str], imported: Optional[PrivateKey]) -> None:
        if imported is None and spec is None:
            raise HostError(f"A certificate was supplied, but there is no {self}. Import its key, or make a request.")
        key = imported or keys.private_from_pem(openssl.new_key(str(spec)))
        disk.require_space(os.path.dirname(self._path))
        # Not journalled as a file, since undoing that entry would delete the key.
        self._change.journal.record("key_file", path=self._path)
        disk.write_state(self._path, disk.FileState(key.pem.encode(), mode=0o600))
        self.public_key = read_public_key(self._path)

    def sign(self, message: bytes, digest: str) -> bytes:
        return commands.run(["openssl", "dgst", f"-{digest}", "-sign", self._path], stdin=message).raw

    def holds(self, chain: Sequence[Certificate]) -> bool:
        return True

    def store(self, chain: Sequence[Certificate]) -> None:
        """The certificate file is the only copy."""

    def spares(self) -> List[str]:
        """What follows this key's path in the paths of its spare keys."""
        return [path[len(self._path) :] for path in sorted(glob.glob(glob.escape(self._path) + "~?*"))]

    def spare_fingerprints(self) -> List[str]:
        return spare_fingerprints(self._path)

    def give_way(self, spare: str, aside: str) -> None:
        if os.path.exists(self._path + spare):
            if os.path.exists(self._path):
                os.rename(self._path, self._path + aside)
            os.rename(self._path + spare, self._path)

    def relabel_spare(self, spare: str, ending: str) -> None:
        os.rename(self._path + spare, self._path + ending)

    def destroy(self) -> None:
        disk.remove(self._path)
