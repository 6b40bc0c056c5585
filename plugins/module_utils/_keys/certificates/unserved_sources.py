# SPDX-License-Identifier: GPL-3.0-or-later
"""What has arrived in the files that a certificate was imported from, as when certbot renews them."""

import contextlib
import time
from typing import List, Optional

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._base.x509 import certificates, life
from ..._system import disk
from . import history, installed, sources


def describe(names: List[str]) -> List[Record]:
    """Each has its `certificate`, the `path`, and the `newer` one. That is None for a file that needs a password."""
    found: List[Record] = []
    for name in names:
        with contextlib.suppress(HostError, OSError):  # `site` reports a damaged file, with its cause
            found += filter(None, [_newer(name)])
    return found


def _newer(name: str) -> Optional[Record]:
    noted = history.sources(name)
    current = installed.chain(name) if noted else []
    if not current:
        return None
    held = life.Held(current[0], current[0].public_key, history.load(name))
    for path in filter(None, [*noted["certificate_files"], noted["key_file"]]):
        text = disk.read_text(path) or ""
        if text and "-----BEGIN" not in text and path == noted["key_file"] and sources.digest(path) != noted["digest"]:
            return {"certificate": name, "path": path, "newer": None}
        offered = certificates.from_pem(text)
        leaves = [each for each in offered if each.names or each.subject == current[0].subject]
        for leaf in leaves:
            if life.decide(held, life.Offer(leaf.public_key, [leaf]), time.time()).certificate == life.NEWER:
                return {"certificate": name, "path": path, "newer": leaf.describe()}
    return None
