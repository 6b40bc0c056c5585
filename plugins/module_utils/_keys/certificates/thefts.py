# SPDX-License-Identifier: GPL-3.0-or-later
"""The host's list of stolen keys. No rollback or removal shortens it, so no certificate can bring one back."""

from typing import Dict, List, Optional

from ..._base.x509.keys import PublicKey
from ..._ledger import records
from ..._ledger.changes import Change


def fingerprints() -> List[str]:
    return list(_load())


def public_key(fingerprint: str) -> Optional[PublicKey]:
    encoded = _load().get(fingerprint)
    return PublicKey(bytes.fromhex(encoded)) if encoded else None


def note(change: Change, fingerprint: str, key: Optional[PublicKey] = None) -> None:
    """The public half is kept where it is known, to find copies by after the key is destroyed."""
    known, action = _load(), f"record that the key {fingerprint[:16]} is stolen"
    is_news = fingerprint not in known and action not in change.actions and change.begin(action)
    if is_news or (key and fingerprint in known and not known[fingerprint] and not change.check_mode):
        records.save(_path(), {"keys": {**known, fingerprint: key.encoded.hex() if key else None}})


def _load() -> Dict[str, Optional[str]]:
    return dict((records.load(_path()) or {}).get("keys", {}))


def _path() -> str:
    return records.path("stolen-keys.json")
