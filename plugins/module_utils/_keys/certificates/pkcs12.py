# SPDX-License-Identifier: GPL-3.0-or-later
"""Packing a key file as PKCS#12, for a program that takes no other form."""

import tempfile
from typing import Sequence

from ..._base.errors import HostError
from ..._system import commands

# Its object identifier, as DER.
PBMAC1 = bytes.fromhex("06092a864886f70d01050e")


def export(reader: str, chain_file: str, key_file: str, name: str, password: str, more: Sequence[str] = ()) -> bytes:
    words = ["openssl", "pkcs12", "-export", "-in", chain_file, "-inkey", key_file, "-name", name, *more]
    packed = commands.run([*words, "-passout", "stdin"], stdin=password.encode() + b"\n").raw
    if PBMAC1 in packed:
        raise HostError(
            f"This host's OpenSSL protects PKCS#12 files with PBMAC1, as in FIPS mode, and {reader} cannot read that. "
            "Keep the key in a token instead of a file."
        )
    return packed


def require_readable(reader: str) -> None:
    """With a throwaway key, for when the real one is not there yet."""
    if commands.which("openssl"):
        with tempfile.NamedTemporaryFile() as both:
            request = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
            both.write(commands.run([*request, "-subj", "/CN=throwaway", "-keyout", "-"]).raw)
            both.flush()
            export(reader, both.name, both.name, "throwaway", "throwaway password")
