# SPDX-License-Identifier: GPL-3.0-or-later
"""How a server's files name a key in a token: by its label and, so that it can change under a reload, by its id."""

import re
from typing import Optional, Pattern, Sequence, Set

from ..._base.x509 import der

# OpenSSL's provider takes such a file in place of a key file.
POINTER = "PKCS#11 PROVIDER URI"
VISIBLE_STRING = 0x1A


def exact(uri: str, key_id: Optional[bytes]) -> str:
    return uri + ";id=" + "".join(f"%{byte:02X}" for byte in key_id) if key_id else uri


def by_id_alone(uri: str) -> str:
    """For a process that outlives a reload. openCryptoki goes on searching by the labels that it first saw there."""
    return re.sub(";object=[^;]*", "", uri) if ";id=" in uri else uri


def pointer(uri: str) -> str:
    parts = der.element(VISIBLE_STRING, b"PKCS#11 Provider URI v1.0"), der.element(der.UTF8_STRING, uri.encode())
    return der.to_pem(POINTER, der.sequence(*parts))


def named(text: str, uri: str) -> Set[str]:
    """The forms of `uri` in a file, with an id or without."""
    return set(_pattern(uri).findall(_pointed_at(text) or text))


def replaced(text: str, uri: str, earlier: Sequence[str], by: str) -> str:
    """`earlier` are the exact URIs of the other keys that have had the label."""
    inner = _pointed_at(text)
    changed = _pattern(uri).sub(lambda _found: by, inner or text)
    for each in (it for it in earlier if ";id=" in it):
        changed = re.sub(re.escape(by_id_alone(each)) + "(?!%)", lambda _found: by_id_alone(by), changed)
    return pointer(changed) if inner else changed


def _pattern(uri: str) -> Pattern[str]:
    return re.compile(re.escape(uri) + "(?:;id=(?:%[0-9A-F]{2})+)?")


def _pointed_at(text: str) -> Optional[str]:
    found = der.from_pem(POINTER, text) if text.startswith(f"-----BEGIN {POINTER}") else []
    return der.read(found[0]).children[1].body.decode() if found else None
