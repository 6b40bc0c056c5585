# SPDX-License-Identifier: GPL-3.0-or-later
"""The renewals under way on a host: each certificate's `old` chain and, once there is one, its `new` chain."""

from typing import Dict, List, Optional

from .._base.shapes import Record
from .._base.x509 import certificates
from .._ledger import records, registry
from .._system import disk
from .._system.disk import FileState


def load(name: str) -> Optional[Record]:
    return records.load(_path(name))


def save(note: Record) -> None:
    records.save(_path(note["name"]), note)


def remove(name: str) -> None:
    disk.remove(_path(name))


def fingerprints(note: Record) -> List[str]:
    return [certificates.from_pem(note[side])[0].fingerprint for side in ("old", "new")]


def users(note: Record) -> List[Record]:
    """The registry's entries of the services that serve either certificate."""
    return [entry for entry in registry.services() if registry.certificates_of(entry) & set(fingerprints(note))]


def updated_files(entry: Record, note: Record) -> Dict[str, FileState]:
    """A service's copies of the certificate, and after them its entry, where they still have the old one."""
    old, new = fingerprints(note)
    copies = [path for path in entry["files"] if disk.read_text(path) == note["old"]]
    files = dict.fromkeys(copies, FileState(note["new"].encode()))
    endpoints = [{**each, "fingerprint": new} if each["fingerprint"] == old else each for each in entry["endpoints"]]
    updated = {**entry, "endpoints": endpoints, **({"fingerprint": new} if entry.get("fingerprint") == old else {})}
    if updated != entry:
        files[registry.path(entry["unit"])] = records.as_file(updated)
    return files


def _path(name: str) -> str:
    return records.path("renewals", name + ".json")
