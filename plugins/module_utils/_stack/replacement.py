# SPDX-License-Identifier: GPL-3.0-or-later
"""What is left to do on a host once stolen keys have been renewed away: destroying them, and listing their copies."""

from typing import Dict, List, Optional, Set, Tuple

from .._base import effects
from .._base.shapes import Record
from .._base.x509 import certificates
from .._base.x509.certificates import Certificate
from .._keys.certificates import copies, declarations, history, installed, keyring, thefts
from .._keys.pkcs11 import backup
from .._ledger.changes import Change
from . import renewal_notes

OPTIONS: Record = {
    **declarations.OPTIONS,
    "stolen_keys": {"type": "list", "elements": "str", "default": [], "no_log": False},
    "served": {"type": "list", "elements": "str", "default": []},
    "revoked": {"type": "list", "elements": "str", "default": []},
}


def converge(change: Change, options: Record) -> Record:
    """By key: the certificates that are `waiting` to leave it, those that are `unrevoked`, and its `copies`."""
    everything = options["certificates"]
    if options["revoked"]:
        if change.begin(f"record the revocation of {len(options['revoked'])} certificates"):
            for declared in everything:
                history.note_revoked(declared["name"], options["revoked"])
        return {"stolen": {}}
    backup.recover(change)
    keyring.recover(change, everything)
    held = installed.describe_all(everything)
    # A key that only waited beside a stolen one has no certificate, so no CA can need it.
    used = {key for each in held.values() for _certificate, key in each["history"]["used"]}
    spares = {key for each in held.values() for key in each["spare_keys"]}
    stolen = dict.fromkeys([*options["stolen_keys"], *(key for key in thefts.fingerprints() if key in spares - used)])
    having = {key: [each for each in everything if key in _keys_of(held[each["name"]])] for key in stolen}
    return {
        "stolen": {key: _deal_with(change, key, own, held, key in options["served"]) for key, own in having.items()}
    }


def _keys_of(held: Record) -> List[str]:
    return [held["key"]["fingerprint"], *held["spare_keys"], *(key for _certificate, key in held["history"]["used"])]


def _deal_with(change: Change, fingerprint: str, having: List[Record], held: Record, is_served: bool) -> Record:
    thefts.note(change, fingerprint)
    in_use = [each for each in having if held[each["name"]]["key"]["fingerprint"] == fingerprint]
    waiting = [each["name"] for each in having if each in in_use or _is_unconfirmed(each, fingerprint)]
    for declared in having:
        with declarations.naming(declared):
            _retire(change, declared, fingerprint, may_destroy=not (waiting or is_served))
    used = {each for it in having for each, _key in held[it["name"]]["history"]["used"]}
    unrevoked: Dict[str, Record] = {}
    for declared in having:
        for path, leaf in _unrevoked(declared, fingerprint, used):
            thefts.note(change, fingerprint, leaf.public_key)
            about = {"certificate": declared["name"], "pem": certificates.to_pem([leaf]), "file": path}
            unrevoked[leaf.fingerprint] = about
    return {"waiting": waiting, "unrevoked": unrevoked, "copies": copies.of(fingerprint, having)}


def _unrevoked(declared: Record, key: str, used: Set[str]) -> List[Tuple[Optional[str], Certificate]]:
    """The key's certificates that may still be valid. One that was never `used` here comes with its file."""
    in_files = [(path, leaf) for path, leaf in copies.certificates_of(key, declared) if leaf.fingerprint not in used]
    return [*((None, leaf) for leaf in history.revocable(declared["name"], key)), *in_files]


def _retire(change: Change, declared: Record, fingerprint: str, may_destroy: bool) -> None:
    with keyring.opened(change, declared) as in_use:
        spares = in_use.spares() if fingerprint in in_use.spare_fingerprints() else []
    for ending in spares:
        with keyring.opened(change, declared, ending) as key:
            if not key.public_key or key.public_key.fingerprint != fingerprint:
                continue
            thefts.note(change, fingerprint, key.public_key)
            is_allowed = may_destroy and not change.missing_consent(["destroy_keys"])
            if is_allowed and change.begin(f"destroy the {key}", effects.KEYS, effects.LASTING):
                key.destroy()


def _is_unconfirmed(declared: Record, fingerprint: str) -> bool:
    """An endpoint has yet to be seen serving the new key."""
    note = renewal_notes.load(declared["name"])
    return bool(note and certificates.from_pem(note["old"])[0].public_key.fingerprint == fingerprint)
