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

# s_client cannot send a PROXY header.
STARTTLS = {"smtp": ["-starttls", "smtp"], "postgresql": ["-starttls", "postgres"]}


def fetch(target: Record, leaf: Certificate) -> List[Certificate]:
    """Empty if they could not be had."""
    with contextlib.suppress(HostError):
        chain = certificates.from_pem(shown(target, leaf.public_key.algorithm, "-showcerts"))
        return chain if chain[:1] == [leaf] else []
    return []


def shown(target: Record, algorithm: str, *options: str) -> str:
    """What `openssl s_client` prints of a handshake with that kind of key. Empty if it cannot run."""
    host = f"[{target['host']}]" if ":" in target["host"] else target["host"]
    words = ["openssl", "s_client", *options, "-connect", f"{host}:{target['port']}"]
    words += ["-servername", target["sni"]] if target["sni"] else ["-noservername"]
    words += STARTTLS.get(target.get("preamble") or "", [])
    words += ["-sigalgs", clean_client.SIGNATURES[algorithm]] if algorithm in clean_client.SIGNATURES else []
    with contextlib.suppress(HostError):
        return commands.run(words, check=False, timeout=target["timeout"], env=openssl.SOFTWARE_ONLY).stdout
    return ""
