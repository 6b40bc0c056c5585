# SPDX-License-Identifier: GPL-3.0-or-later
"""Pointing certificates and stopped services at the keys of a restored token, where those have replaced others."""

from typing import Dict, List, Optional, Sequence, Tuple

from .._base.errors import HostError
from .._base.shapes import Record
from .._base.x509 import certificates
from .._keys.certificates import installed, keyring, token_key
from .._keys.certificates.keyring import Uris
from .._keys.certificates.token_key import TokenKey
from .._keys.pkcs11 import folders, key_records, key_uris
from .._keys.pkcs11.token import Token
from .._ledger import records, registry
from .._ledger.changes import Change
from .._system import disk
from . import renewal_notes


def require_in_backup(copy: str, declarations: Sequence[Record], starting: Sequence[str]) -> None:
    """Before any service is stopped. A certificate's label is not encrypted, so it shows in the backup's files."""
    contents = [disk.read_text(path) or "" for path in folders.all_files(copy)]
    for declared in declarations:
        label = installed.label_of(declared)
        if not any(label in each for each in contents):
            _require_unserved(declared, f"key {label!r}", starting)


def follow(
    change: Change, token: Token, declarations: Sequence[Record], earlier: Dict[str, Record], starting: Sequence[str]
) -> None:
    """`earlier` are the key records from before the restore, and `starting` the units that are about to start."""
    for label in (each for each in earlier if "~" in each and not token_key.look(token, each).known_key):
        key_records.forget(token, label, set())
    replaced: List[Tuple[Record, Optional[Uris]]] = []
    for declared in declarations:
        with keyring.opened(change, declared) as key:
            record = earlier.get(installed.label_of(declared), {})
            if isinstance(key, TokenKey) and _is_replaced(key, record):
                replaced += _take_key(declared, key, record, starting)
    for entry in registry.services():
        served = [each for each in replaced if entry in renewal_notes.users(each[0])]
        renewal_notes.write_files(change, entry["unit"], renewal_notes.updated_files(entry, served))
    for note, _uris in replaced:
        path = installed.paths(note["name"]).certificate
        disk.write_state(path, renewal_notes.journalled(change, path, note["new"]))
        renewal_notes.remove(note["name"])


def rename_token(change: Change, earlier_id: str, token: Token) -> None:
    """A SoftHSM token's id and slot come from its serial number, so they arrive with the backup."""
    for unit in (each["unit"] for each in registry.token_users(earlier_id) if earlier_id != token.id):
        entry: Record = records.load(registry.path(unit)) or {}
        for share in (entry, *entry.get("others", {}).values()):
            share["tokens"] = [{**it, **token.identity()} if it["id"] == earlier_id else it for it in share["tokens"]]
        renewal_notes.write_files(change, unit, {registry.path(unit): records.as_file(entry).content.decode()})


def _is_replaced(key: TokenKey, record: Record) -> bool:
    """Each import gives a key another id, so the same key can count as another."""
    if "fingerprint" not in record:
        return False
    has_other_id = bool(record.get("named_by_id")) and record["id"] != (key.key_id or b"").hex()
    return has_other_id or not key.public_key or key.public_key.fingerprint != record["fingerprint"]


def _take_key(declared: Record, key: TokenKey, record: Record, starting: Sequence[str]) -> List[Tuple[Record, Uris]]:
    """The change of certificate in the form of a renewal. Empty if the host or the backup has no certificate."""
    current = installed.readable_chain(declared)
    if not key.chain:
        _require_unserved(declared, str(key), starting)
    if key.public_key:
        key.provide(None, None)
    if not (current and key.chain):
        return []
    note = {"name": declared["name"], "old": certificates.to_pem(current), "new": certificates.to_pem(key.chain)}
    before = key_uris.exact(key.location, bytes.fromhex(record.get("id", "")))
    return [(note, Uris(key.location, key.uri(installed.label_of(declared)), [before], False))]


def _require_unserved(declared: Record, key: str, starting: Sequence[str]) -> None:
    current = installed.readable_chain(declared)
    for entry in (each for each in registry.services() if current and each["unit"] in starting):
        if current[0].fingerprint in registry.certificates_of(entry):
            raise HostError(
                f"The backup has no certificate for the {key}, which {entry['unit']} serves. Choose a later backup, "
                "or remove that site first."
            )
