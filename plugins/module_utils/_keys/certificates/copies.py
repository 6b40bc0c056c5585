# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a host still has a private key: in tokens, files and backups."""

import contextlib
import glob
import os
import time
from typing import Iterable, Iterator, List, Optional, Set, Tuple

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._base.x509 import certificates, der, keys
from ..._base.x509.certificates import Certificate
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


def certificates_of(key: str, declared: Record) -> Iterator[Tuple[str, Certificate]]:
    """A CA's valid ones in and beside its files, since the tool that owns them may have gone on renewing the key."""
    named = [declared["import_path"], *(each["path"] for each in declared["certificate_files"])]
    for path in _files_in(folder for each in named if each for folder in _folders_of(each)):
        with contextlib.suppress(HostError):
            own = (each for each in certificates.from_pem(_small_text(path)) if each.public_key.fingerprint == key)
            yield from ((path, each) for each in own if not each.self_signed and each.not_after > time.time())


def holds_stolen_key(path: str) -> bool:
    """Also a file that was removed, and that a rollback would bring back."""
    recorded = [*(each for each in sources.remaining() if each["path"] == path), *kept_files.about(path)[:1]]
    stolen = thefts.fingerprints()
    return bool(stolen) and any(
        key in stolen for key in _keys_in_pem(path) or [each["fingerprint"] for each in recorded]
    )


def _keys_in_pem(path: str) -> List[str]:
    return list(filter(None, (_key_of(each.group()) for each in sources.PRIVATE_KEY.finditer(_small_text(path)))))


def _small_text(path: str) -> str:
    is_small = os.path.isfile(path) and os.path.getsize(path) <= LARGEST_KEY_FILE
    return (is_small and disk.read_text(path)) or ""


def _folders_of(path: str) -> List[str]:
    """certbot and others keep earlier files beside the one that they link to."""
    return [os.path.dirname(path), os.path.dirname(os.path.realpath(path))]


def _files_in(places: Iterable[str]) -> List[str]:
    return sorted({path for place in set(places) for path in glob.glob(os.path.join(glob.escape(place), "*"))})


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
    places += [folder for path in found for folder in _folders_of(path)]
    for declared in (each for each in declarations if each["import_path"]):
        places += _folders_of(declared["import_path"])
        found.update([declared["import_path"]] if _key_in(declared) == key else [])
    found.update([path for path in _files_in(places) if path not in found and key in _keys_in_pem(path)])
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
