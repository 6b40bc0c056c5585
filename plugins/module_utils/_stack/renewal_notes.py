# SPDX-License-Identifier: GPL-3.0-or-later
"""The renewals under way on a host: each certificate's `old` chain and, once there is one, its `new` chain."""

from typing import Dict, List, Optional, Sequence, Tuple

from .._base.shapes import Record
from .._base.stored import Service
from .._base.x509 import certificates, served_copy
from .._keys.certificates import installed
from .._keys.certificates.keyring import Uris
from .._keys.pkcs11 import key_uris
from .._ledger import records, registry
from .._ledger.changes import Change
from .._system import disk
from .._system.disk import FileState


def load(name: str) -> Optional[Record]:
    return records.load(installed.renewal_path(name))


def save(note: Record) -> None:
    records.save(installed.renewal_path(note["name"]), note)


def remove(name: str) -> None:
    disk.remove(installed.renewal_path(name))


def fingerprints(note: Record) -> List[str]:
    return [certificates.from_pem(note[side])[0].fingerprint for side in ("old", "new")]


def users(note: Record) -> List[Service]:
    """The registry's entries of the services that serve either certificate."""
    return [entry for entry in registry.services() if registry.certificates_of(entry) & set(fingerprints(note))]


def updated_files(entry: Service, changes: Sequence[Tuple[Record, Optional[Uris]]]) -> Dict[str, str]:
    """A service's files that still have an old certificate or name its key, and after them its entry."""
    location, own = registry.path(entry["unit"]), registry.role_files(entry)
    now = {path: disk.read_text(path) or "" for path in [*sorted({*entry["files"], *own}), location]}
    texts = dict(now)
    for note, uris in changes:
        old, new = fingerprints(note)
        for path in (each for each in entry["files"] if now[each].startswith("-----BEGIN CERTIFICATE")):
            kept = served_copy.kept_in(now[path])
            if now[path] == served_copy.render(note["old"], kept):
                texts[path] = served_copy.render(note["new"], kept)
        texts.update(
            {path: key_uris.replaced(texts[path], [uris.plain, *uris.others], uris.exact) for path in own}
            if uris
            else {}
        )
        texts[location] = texts[location].replace(old, new)
    return {path: text for path, text in texts.items() if text != now[path]}


def write_files(change: Change, unit: str, texts: Dict[str, str]) -> None:
    """Journals and writes a service's `updated_files`."""
    entry = registry.service(unit)
    foreign = set(registry.role_files(entry)) - set(entry["files"]) if entry else set()
    for path, text in texts.items():
        details: Record = {"unit": unit, **({"foreign": True} if path in foreign else {})}
        disk.write_state(path, journalled(change, path, text, **details))


def journalled(change: Change, path: str, text: str, **details: object) -> FileState:
    """The file's new state, which the caller has yet to write."""
    before, wanted = disk.read_state(path), FileState(disk.encode(text))
    after = disk.inherit(wanted, before) or wanted
    change.journal.record_file(path, before, after, False, **details)
    return after
