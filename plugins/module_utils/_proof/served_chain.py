# SPDX-License-Identifier: GPL-3.0-or-later
"""The certificates that a server sends. Python's ssl module gives only the first."""

import contextlib
from typing import List

from .._base.errors import HostError
from .._base.shapes import Record
from .._base.x509 import certificates
from .._base.x509.certificates import Certificate
from .._hardware import openssl
from .._system import commands
from . import clean_client


def fetch(target: Record, leaf: Certificate) -> List[Certificate]:
    """Empty if they could not be had."""
    host = f"[{target['host']}]" if ":" in target["host"] else target["host"]
    words = ["openssl", "s_client", "-showcerts", "-connect", f"{host}:{target['port']}"]
    words += ["-servername", target["sni"]] if target["sni"] else ["-noservername"]
    # A site can have a certificate of each kind.
    signatures = clean_client.SIGNATURES.get(leaf.public_key.algorithm)
    words += ["-sigalgs", signatures] if signatures else []
    with contextlib.suppress(HostError):
        shown = commands.run(words, check=False, timeout=target["timeout"], env=openssl.SOFTWARE_ONLY).stdout
        chain = certificates.from_pem(shown)
        return chain if chain[:1] == [leaf] else []
    return []
