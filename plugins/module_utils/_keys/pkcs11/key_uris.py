# SPDX-License-Identifier: GPL-3.0-or-later
"""How a server's files name a key in a token: by its id, so that it can change under a reload."""

import re
from typing import Dict, Optional, Sequence
from urllib.parse import unquote_to_bytes

from ..._base.x509 import der
from ..._system import disk

# OpenSSL's provider takes such a file in place of a key file.
POINTER = "PKCS#11 PROVIDER URI"
VISIBLE_STRING = 0x1A


def exact(uri: str, key_id: Optional[bytes]) -> str:
    """Without the label, since a process that outlives a reload goes on searching by those that it first saw."""
    return with_id(uri, "".join(map("%{:02X}".format, key_id))) if key_id else uri


def with_id(uri: str, written: str) -> str:
    return re.sub(";object=[^;]*", "", uri) + ";id=" + written


def attributes(uri: str) -> Dict[str, bytes]:
    written = re.findall(r"([\w-]+)=([^;]*)", uri.partition("?")[0])
    return {name: unquote_to_bytes(disk.encode(value)) for name, value in written}


def pointer(uri: str) -> str:
    parts = der.element(VISIBLE_STRING, b"PKCS#11 Provider URI v1.0"), der.element(der.UTF8_STRING, uri.encode())
    return der.to_pem(POINTER, der.sequence(*parts))


def replaced(text: str, earlier: Sequence[str], by: str) -> str:
    inner = pointed_at(text)
    changed = re.sub(f"(?:{'|'.join(map(re.escape, earlier))})(?!%)", lambda _found: by, inner or text)
    return pointer(changed) if inner else changed


def pointed_at(text: str) -> Optional[str]:
    found = der.from_pem(POINTER, text) if text.startswith(f"-----BEGIN {POINTER}") else []
    return der.read(found[0]).children[1].body.decode() if found else None
