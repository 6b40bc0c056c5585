# SPDX-License-Identifier: GPL-3.0-or-later
"""What was read back from private keys while logged in, so that later runs need no login to know it."""

from typing import Dict, Optional

from ..._base.shapes import Record
from ..._ledger import records
from .token import Token


def load(token: Token) -> Dict[str, Record]:
    """By label."""
    return dict((records.load(_path(token)) or {}).get("keys", {}))


def save(token: Token, label: str, record: Record) -> None:
    records.save(_path(token), {"keys": {**load(token), label: record}})


def shift_labels(token: Token, source: str, label: str, aside: str) -> None:
    keys = load(token)
    if source in keys:
        renamed = {label: aside, source: label}
        kept = {name: record for name, record in keys.items() if name != aside}
        records.save(_path(token), {"keys": {renamed.get(name, name): record for name, record in kept.items()}})


def forget(token: Token, label: str) -> None:
    records.save(_path(token), {"keys": {name: record for name, record in load(token).items() if name != label}})


def confined_label(token: Token, key_fingerprint: str) -> Optional[str]:
    """The label of the key with this public half, if its private half has never existed outside the token."""
    for label, record in load(token).items():
        never_left = all(record.get(name) for name in ("local", "always_sensitive", "never_extractable"))
        if record.get("fingerprint") == key_fingerprint and never_left:
            return label
    return None


def _path(token: Token) -> str:
    return records.path("tokens", token.id, "keys.json")
