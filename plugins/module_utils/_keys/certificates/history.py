# SPDX-License-Identifier: GPL-3.0-or-later
"""The record of each certificate's earlier certificates and keys, and of the files that it came from.

It is not journalled, since a rollback must not make an earlier certificate look new.
"""

import time
from typing import List, Optional, Sequence

from ..._base.shapes import Record
from ..._base.x509 import certificates, life
from ..._base.x509.certificates import Certificate
from ..._ledger import records
from ..._system import disk
from . import thefts

FOLDER = "certificates"


def load(name: str, also_stolen: Sequence[str] = ()) -> life.History:
    used = _record(name)["used"]
    stolen = list(dict.fromkeys([*thefts.fingerprints(), *also_stolen]))
    replacements = [each["key"] for each in used if each.get("replaces")]
    return life.History([(each["certificate"], each["key"]) for each in used], stolen, replacements)


def note_use(name: str, leaf: Certificate, after: Optional[Certificate] = None) -> None:
    """With `after`, the one that it follows, it becomes the latest even if it was used before."""
    used: List[Record] = _record(name)["used"]
    for each in (after, leaf):
        if each and all(it["certificate"] != each.fingerprint for it in used):
            used = [*used, _entry(each)]
    if after and after != leaf:
        own = next(each for each in used if each["certificate"] == leaf.fingerprint)
        replaces = after.public_key != leaf.public_key and after.public_key.fingerprint in thefts.fingerprints()
        replaces = replaces or any(each.get("replaces") and each["key"] == own["key"] for each in used)
        used = [*(each for each in used if each is not own), {**own, "replaces": True} if replaces else own]
    _update(name, used=_without_expired(used))


def note_revoked(name: str, fingerprints: Sequence[str]) -> None:
    used = _record(name)["used"]
    _update(name, used=[{**each, "revoked": True} if each["certificate"] in fingerprints else each for each in used])


def revocable(name: str, key: str) -> List[Certificate]:
    """The key's certificates from a CA that have not expired, and are not known to be revoked."""
    own = [each for each in _record(name)["used"] if each["key"] == key and not each.get("revoked")]
    return [
        leaf for each in own if each["not_after"] > time.time() for leaf in certificates.from_pem(each.get("pem", ""))
    ]


def is_revoked(name: str, fingerprint: str) -> bool:
    return any(each["certificate"] == fingerprint and each.get("revoked") for each in _record(name)["used"])


def sources(name: str) -> Record:
    return dict(_record(name)["sources"])


def note_sources(name: str, found: Record) -> None:
    _update(name, sources=found)


def forget(name: str) -> None:
    disk.remove(_path(name))


def _entry(leaf: Certificate) -> Record:
    """A CA needs the whole certificate to revoke it."""
    entry = {"certificate": leaf.fingerprint, "key": leaf.public_key.fingerprint, "not_after": leaf.not_after}
    return entry if leaf.self_signed else {**entry, "pem": certificates.to_pem([leaf])}


def _without_expired(used: List[Record]) -> List[Record]:
    """Dates alone keep an expired certificate out. Each key keeps its last entry, so it is not imported again."""
    last = {each["key"]: each for each in used}
    valid = [each for each in used if each["not_after"] > time.time()]
    return [
        each if each in valid else {key: value for key, value in each.items() if key != "pem"}
        for each in used
        if each in valid or each is last[each["key"]]
    ]


def _record(name: str) -> Record:
    return {"used": [], "sources": {}, **(records.load(_path(name)) or {})}


def _update(name: str, **changes: object) -> None:
    record = _record(name)
    if {**record, **changes} != record:
        records.save(_path(name), {**record, **changes})


def _path(name: str) -> str:
    return records.path(FOLDER, name + ".json")
