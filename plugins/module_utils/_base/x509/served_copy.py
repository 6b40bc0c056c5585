# SPDX-License-Identifier: GPL-3.0-or-later
"""A server's copy of a certificate, with what an adopted site's own files held beside the certificate's chain.

That is DH or EC parameters, and issuers that were served in another order or number. The issuers are noted in a
comment with the chain that they stand for, so that a renewal and its undo need nothing but the file.
"""

import base64
import hashlib
import re
from typing import Sequence

from . import certificates, der
from .certificates import Certificate

PARAMETERS = re.compile(r"-----BEGIN ((?:X9\.42 DH|DH|EC) PARAMETERS)-----[^-]*-----END \1-----")
ISSUERS = re.compile(r"(?m)^# Served in place of the issuers (\w+):(.*)$")
ITSELF = "itself"  # a chain file can repeat the certificate


def parameters_in(text: str) -> str:
    return "".join(re.sub(r"[ \t]*\r?\n\s*", "\n", each.group()) + "\n" for each in PARAMETERS.finditer(text))


def issuers_note(served: Sequence[Certificate], arranged: Sequence[Certificate]) -> str:
    """Empty if the two chains are the same, or if the served one is broken and `arranged` has the missing issuer."""
    if arranged[1:2] and not arranged[1].self_signed and arranged[1] not in served:
        return ""
    listed = " ".join(ITSELF if each == served[0] else base64.b64encode(each.encoded).decode() for each in served[1:])
    return f"# Served in place of the issuers {_digest(arranged)}: {listed}\n" if served != arranged else ""


def kept_in(text: str) -> str:
    """What `render` was given as `kept`."""
    return parameters_in(text) + "".join(each.group() + "\n" for each in ISSUERS.finditer(text))


def render(chain_pem: str, kept: str) -> str:
    note = ISSUERS.search(kept)
    chain = certificates.from_pem(chain_pem) if note else []
    if note and chain and note.group(1) == _digest(chain):
        words = [ITSELF, *note.group(2).split()]
        encoded = [chain[0].encoded if word == ITSELF else base64.b64decode(word) for word in words]
        chain_pem = "".join(der.to_pem("CERTIFICATE", each) for each in encoded)
    return chain_pem + kept


def name_ending(kept: str) -> str:
    """Sites that share a certificate share its copy only if they keep the same."""
    return "+" + hashlib.sha256(kept.encode()).hexdigest()[:8] if kept else ""


def _digest(chain: Sequence[Certificate]) -> str:
    return hashlib.sha256(chain[0].issuer.whole + b"".join(each.encoded for each in chain[1:])).hexdigest()[:16]
