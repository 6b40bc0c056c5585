# SPDX-License-Identifier: GPL-3.0-or-later
"""The renewals under way on a host: each certificate's `old` chain and, once there is one, its `new` chain."""

from typing import Dict, List, Optional

from .._base.shapes import Record
from .._base.stored import Service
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


def users(note: Record) -> List[Service]:
    """The registry's entries of the services that serve either certificate."""
    return [entry for entry in registry.services() if registry.certificates_of(entry) & set(fingerprints(note))]


def updated_files(entry: Service, note: Record) -> Dict[str, FileState]:
    """A service's copies of the certificate, and after them its entry, where they still have the old one."""
    old, new = fingerprints(note)
    copies = [path for path in entry["files"] if disk.read_text(path) == note["old"]]
    files = dict.fromkeys(copies, FileState(note["new"].encode()))
    noted = disk.read_text(registry.path(entry["unit"])) or ""
    if old in noted:
        files[registry.path(entry["unit"])] = FileState(noted.replace(old, new).encode())
    return files


def _path(name: str) -> str:
    return records.path("renewals", name + ".json")
