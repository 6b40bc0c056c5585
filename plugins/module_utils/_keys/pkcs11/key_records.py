# SPDX-License-Identifier: GPL-3.0-or-later
"""What was read back from private keys while logged in, so that later runs need no login to know it."""

from typing import AbstractSet, Dict, List

from ..._base.shapes import Record
from ..._ledger import records
from . import folders
from .token import Token

PRESENT, DOUBTFUL, GONE = "present", "doubtful", "gone"


def load(token: Token) -> Dict[str, Record]:
    """By label."""
    return of_id(token.id)


def of_id(token_id: str) -> Dict[str, Record]:
    """For a token that cannot be read."""
    return dict((records.load(_path(token_id)) or {}).get("keys", {}))


def replace_all(token: Token, keys: Dict[str, Record]) -> None:
    records.save(_path(token.id), {"keys": keys})


def save(token: Token, label: str, record: Record) -> None:
    replace_all(token, {**load(token), label: record})


def shift_labels(token: Token, source: str, label: str, aside: str) -> None:
    keys = load(token)
    if source in keys:
        renamed = {label: aside, source: label}
        kept = {name: record for name, record in keys.items() if name != aside}
        replace_all(token, {renamed.get(name, name): record for name, record in kept.items()})


def forget(token: Token, label: str, destroyed: AbstractSet[str]) -> None:
    """Drops a destroyed key's record. `destroyed` names the files that went with it."""
    kept = {name: record for name, record in load(token).items() if name != label}
    for record in (each for each in kept.values() if each.get("files")):
        record["files"] = sorted(set(record["files"]) - destroyed)
    replace_all(token, kept)


def possible_files(token: Token, label: str, not_among: AbstractSet[str] = frozenset()) -> List[str]:
    """The files that may hold the key. Labels are encrypted, so the exact file is known only for our keys."""
    lists = [record.get("files", []) for name, record in load(token).items() if name != label]
    taken = {files[0] for files in lists if len(files) == 1}
    return sorted((folders.private_objects(token.folder) or set()) - taken - not_among)


def presence(token: Token, label: str) -> str:
    """Whether a private key that was once read back is still there. It needs no login."""
    known = {name: record for name, record in load(token).items() if "fingerprint" in record}
    held = folders.private_objects(token.folder) if label in known else None
    if held is None:
        return PRESENT
    files = set(known[label].get("files", []))
    # Records of 1.0.0 name no files.
    if files <= held and (files or len(held) >= len(known)):
        return PRESENT
    return DOUBTFUL if possible_files(token, label) else GONE


def describe(token: Token) -> Dict[str, Record]:
    return {label: {**record, "presence": presence(token, label)} for label, record in load(token).items()}


def spare_fingerprints(token: Token, label: str) -> List[str]:
    return [
        it["fingerprint"] for name, it in load(token).items() if name.startswith(label + "~") and "fingerprint" in it
    ]


def master_keys(token: Token) -> Dict[str, str]:
    """By label, the pattern of the master key that wrapped each secure key in use when it was last read back."""
    return {label: it["master_key"] for label, it in load(token).items() if it.get("master_key") and "~" not in label}


def note_reenciphered(token: Token, earlier: str, now: str) -> None:
    """pkcshsm_mk_change does all of a token's keys or none, so one that has followed speaks for the others."""
    keys = load(token)
    for record in (each for each in keys.values() if each.get("master_key") == earlier):
        record["master_key"] = now
    replace_all(token, keys)


def is_confined(record: Record) -> bool:
    """Whether the key's private half has never existed outside the token."""
    return all(record.get(name) for name in ("local", "always_sensitive", "never_extractable"))


def _path(token_id: str) -> str:
    return records.path("tokens", token_id, "keys.json")
