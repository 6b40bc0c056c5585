# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a host still has a private key: in tokens, files and backups."""

import contextlib
import glob
import os
from typing import Iterator, List, Optional, Set

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._base.x509 import der, keys
from ..._ledger import journal, records
from ..._system import disk
from ..pkcs11 import backup, folders, key_records
from . import installed, inventory, kept_files, sources, thefts

KEY_STORES = (".p12", ".jks", ".kdb")
LARGEST_KEY_FILE = 1 << 20


def of(key: str, declarations: List[Record]) -> List[str]:
    """A sentence for each. `key` is a fingerprint, and `declarations` are of the certificates that had it."""
    return [
        *_in_tokens(key),
        *(f"the file {path}" for path in _files(key, declarations)),
        *_in_backups(key, declarations),
    ]


def holds_stolen_key(path: str) -> bool:
    """Also a file that was removed, and that a rollback would bring back."""
    recorded = [*(each for each in sources.remaining() if each["path"] == path), *kept_files.about(path)[:1]]
    stolen = thefts.fingerprints()
    return bool(stolen) and any(
        key in stolen for key in _keys_in_pem(path) or [each["fingerprint"] for each in recorded]
    )


def _keys_in_pem(path: str) -> List[str]:
    is_small = os.path.isfile(path) and os.path.getsize(path) <= LARGEST_KEY_FILE
    blocks = sources.PRIVATE_KEY.finditer((is_small and disk.read_text(path)) or "")
    return list(filter(None, (_key_of(each.group()) for each in blocks)))


def _in_tokens(key: str) -> Iterator[str]:
    held = inventory.describe()
    labels = {token["id"]: token["label"] for token in held["tokens"]}
    for each in held["keys"]:
        if each["token"] and each["fingerprint"] == key and each["private_half"] != key_records.GONE:
            yield f"the key {each['name']!r} in the token {labels[each['token']]!r}"
    yield from (f"perhaps more, since not all could be read: {each.rstrip('.')}" for each in held["problems"])


def _files(key: str, declarations: List[Record]) -> List[str]:
    found: Set[str] = {kept_files.copy_of(each) for each in kept_files.kept() if each["fingerprint"] == key}
    found.update(each["path"] for each in sources.remaining() if each["fingerprint"] == key)
    places = [installed.FOLDER, *glob.glob(records.path("retired", "*"))]
    for declared in (each for each in declarations if each["import_path"]):
        # certbot and others keep earlier keys beside the one that they link to.
        path = declared["import_path"]
        places += [os.path.dirname(path), os.path.dirname(os.path.realpath(path))]
        found.update([path] if _key_in(declared) == key else [])
    for path in {path for place in places for path in glob.glob(os.path.join(glob.escape(place), "*"))} - found:
        found.update([path] if key in _keys_in_pem(path) else [])
    return sorted(set(map(os.path.realpath, found)))


def _key_in(declared: Record) -> Optional[str]:
    with contextlib.suppress(HostError):
        return sources.read_key(declared)[0].public.fingerprint
    return None


def _key_of(block: str) -> Optional[str]:
    """None for one that needs a password."""
    with contextlib.suppress(HostError):
        return keys.private_from_pem(sources.as_pkcs8(block)).public.fingerprint
    return None


def _in_backups(key: str, declarations: List[Record]) -> Iterator[str]:
    # A token stores a key's public numbers in clear, in its public half and its certificate.
    public = thefts.public_key(key)
    numbers = public and (
        der.unsigned(der.read(public.bits).children[0].number) if public.algorithm == "rsa" else public.bits
    )
    for copy in folders.backups():
        contents = ((disk.read_state(path) or disk.FileState()).content for path in folders.object_files(copy))
        if key in backup.describe(copy)["keys"] or (numbers and any(numbers in each for each in contents)):
            yield f"the backup {os.path.dirname(copy)}"
    if any(not each["token"] for each in declarations):
        entries = (each for run in journal.runs() for each in journal.of_files(run["entries"]))
        stores = [(each, each["before"]) for each in entries if each["path"].endswith(KEY_STORES)]
        for entry, before in stores:
            if before and before["sha256"]:
                yield f"perhaps {journal.copy_of(entry['run'], before['sha256'])}, a copy of {entry['path']}"
