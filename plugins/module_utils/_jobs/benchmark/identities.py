# SPDX-License-Identifier: GPL-3.0-or-later
"""Scratch keys with self-signed certificates. They are made in software, and last as long as the scratch folder."""

import os
from typing import Dict, NamedTuple, Optional

from ..._base.x509 import der, issue, keys
from ..._base.x509.certificates import Certificate
from ..._hardware import openssl
from ..._system import commands, disk


class Identity(NamedTuple):
    key: keys.PrivateKey
    certificate: Certificate
    key_file: str
    certificate_file: str

    @property
    def pem(self) -> str:
        return der.to_pem("CERTIFICATE", self.certificate.encoded)


def write(path: str, text: str, secret_of: Optional[int] = None) -> str:
    """Readable by all, or by that user alone."""
    disk.write_state(path, disk.FileState(text.encode(), mode=0o644 if secret_of is None else 0o400))
    os.chown(path, -1 if secret_of is None else secret_of, -1)
    return path


class Identities:
    def __init__(self, folder: str, party: str, owner: int) -> None:
        self._stem, self._party, self._owner = os.path.join(folder, party), party, owner
        self._made: Dict[str, Identity] = {}

    def get(self, spec: str) -> Identity:
        if spec not in self._made:
            self._made[spec] = self._make(spec)
        return self._made[spec]

    def _make(self, spec: str) -> Identity:
        key = keys.private_from_pem(openssl.new_key(spec, openssl.SOFTWARE_ONLY))
        key_file = write(f"{self._stem}-{spec}.key", key.pem, self._owner)

        def sign(message: bytes, digest: str) -> bytes:
            command = ["openssl", "dgst", f"-{digest}", "-sign", key_file]
            return commands.run(command, stdin=message, env=openssl.SOFTWARE_ONLY).raw

        owner = issue.identity([f"{self._party}.benchmark.invalid"], None, "sha256")
        made = Identity(key, issue.self_signed(owner, key.public, 2, sign), key_file, f"{self._stem}-{spec}.crt")
        write(made.certificate_file, made.pem)
        return made
