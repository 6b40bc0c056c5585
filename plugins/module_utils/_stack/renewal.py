# SPDX-License-Identifier: GPL-3.0-or-later
"""Renewing a certificate: whether it is due, and getting its successor."""

import time
from typing import List, Optional

from .._base.errors import HostError
from .._base.shapes import Record
from .._base.x509 import certificates, issue
from .._base.x509.certificates import Certificate
from .._keys.certificates import converge, installed, keyring
from .._keys.certificates.converge import Wanted
from .._ledger.changes import Change
from .._system import chain_checks
from . import change_over, renewal_notes
from .change_over import Renewal


def renew(change: Change, options: Record) -> Record:
    """`roles` have yet to run: they rebuild the key stores and trust stores of their products."""
    everything, notes = converge.prepare(change, options["certificates"]), {}
    for wanted in everything:
        with converge.naming(wanted.declared):
            notes[wanted.declared["name"]] = _renew(change, wanted, options) or {}
    ready = [Renewal(each.declared, notes[each.declared["name"]]) for each in everything]
    ready = [each for each in ready if each.note.get("new")]
    waiting = change_over.carry_out(change, ready)
    done = [each for each in ready if each.declared["name"] not in waiting and not change.check_mode]
    for each in (it for it in done if it.declared["due"] is not None):
        change.write_file(installed.paths(each.declared["name"]).request, None)
    users = [entry["traits"] for each in done for entry in renewal_notes.users(each.note)]
    return {
        "certificates": {
            each["name"]: {**installed.describe(each), "request": notes[each["name"]].get("request")}
            for each in options["certificates"]
        },
        "roles": sorted({traits["role"] for traits in users if traits["key_store"] and traits["role"]}),
    }


def _renew(change: Change, wanted: Wanted, options: Record) -> Optional[Record]:
    name = wanted.declared["name"]
    current, note = installed.chain(name), renewal_notes.load(name)
    if not current:
        if wanted.declared["due"] is None:
            change.warnings.append(f"The certificate {name!r} is not installed, so there is nothing to renew.")
        return None
    if note and note["new"] and certificates.to_pem(current) in (note["old"], note["new"]):
        return note
    successor = _answer(change, wanted, current[0])
    if not successor and not _is_due(wanted.declared, current[0], options):
        return None
    note = note if note and note["old"] == certificates.to_pem(current) else None
    successor = successor or _make_successor(change, wanted, current, options["new_key"], note)
    if not successor:
        return renewal_notes.load(name)
    return {"name": name, "old": certificates.to_pem(current), "new": certificates.to_pem(successor), "request": None}


def _is_due(declared: Record, current: Certificate, options: Record) -> bool:
    if declared["due"] is not None:
        return bool(declared["due"])
    by_life = certificates.renewal_seconds(current.not_before, current.not_after)
    return bool(current.not_after <= time.time() + (by_life if options["by_life"] else options["within_days"] * 86400))


def _answer(change: Change, wanted: Wanted, current: Certificate) -> List[Certificate]:
    """The chain in the inventory, if it is a later one than the host has."""
    if not wanted.supplied or current in wanted.supplied:
        return []
    ending = keyring.ending_of(change, wanted.declared, [each.public_key for each in wanted.supplied])
    if ending is None and wanted.imported:
        chain_checks.require_usable(chain_checks.arrange(wanted.supplied, wanted.imported.public), wanted.owner.names)
        ending = _provide_next_key(change, wanted, current)
        if change.check_mode:
            return chain_checks.arrange(wanted.supplied, wanted.imported.public)
    with keyring.opened(change, wanted.declared, ending or keyring.IN_USE) as key:
        chain = chain_checks.arrange(wanted.supplied, key.public_key or current.public_key)
    if chain[0].not_before < current.not_before and wanted.declared["due"] is None:
        return []
    chain = chain_checks.with_issuers(chain, installed.chain(wanted.declared["name"]))
    chain_checks.require_usable(chain, wanted.owner.names)
    change.warnings += converge.left_out(wanted, chain)
    return chain


def _make_successor(
    change: Change, wanted: Wanted, current: List[Certificate], new_key: bool, note: Optional[Record]
) -> List[Certificate]:
    """Empty while a CA has to answer, and in check mode."""
    declared, name = wanted.declared, wanted.declared["name"]
    owner = (
        wanted.owner
        if wanted.owner.names
        else issue.identity(current[0].names, declared["subject"], declared["digest"])
    )
    if not owner.names:
        raise HostError("`names` is needed to make a certificate or a request.")
    from_ca = declared["issuer"] == "ca" or (declared["issuer"] is None and not current[0].self_signed)
    if from_ca:
        place = declared["awaited_file"] or "the file that `certificate` names"
        if declared["due"] is None:
            change.report_pending(name, "renew the certificate", f"the CA's answer, in {place}")
        if note and (note.get("new_key") or not new_key):
            return []
    if not new_key:
        converge.require_spec(current[0].public_key, declared["key"], "key in use")
    ending = _provide_next_key(change, wanted, current[0]) if new_key else keyring.IN_USE
    what = f"{'make a request' if from_ca else 'self-sign a certificate'} for {', '.join(owner.names)}"
    change.show(
        installed.paths(name).certificate, f"valid until {certificates.timestamp(current[0].not_after)}\n", what + "\n"
    )
    if not change.begin(what):
        return []
    with keyring.opened(change, declared, ending) as key:
        public_key = key.public_key or current[0].public_key
        if not from_ca:
            return [issue.self_signed(owner, public_key, declared["days"], key.sign)]
        request = issue.request(owner, public_key, key.sign)
    renewal_notes.save(
        {"name": name, "old": certificates.to_pem(current), "new": None, "request": request, "new_key": new_key}
    )
    return []


def _provide_next_key(change: Change, wanted: Wanted, current: Certificate) -> str:
    """Reuses a key that an earlier attempt made."""
    if wanted.imported and wanted.imported.public == current.public_key:
        raise HostError("Its key was imported. Put the new key in `import_key`, or take `import_key` out.")
    spec = wanted.declared["key"] or (wanted.imported.public if wanted.imported else current.public_key).spec
    with keyring.opened(change, wanted.declared, keyring.NEXT) as key:
        if not key.confirmed and change.begin(f"{'import' if wanted.imported else 'generate'} the {key}"):
            key.provide(spec, wanted.imported)
        if key.public_key and (
            key.public_key.spec != spec or (wanted.imported and key.public_key != wanted.imported.public)
        ):
            raise HostError(
                f"The {key}, from an earlier attempt, is not the one that is declared now. Finish that renewal first."
            )
    return keyring.NEXT
