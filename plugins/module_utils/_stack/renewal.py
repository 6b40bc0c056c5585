# SPDX-License-Identifier: GPL-3.0-or-later
"""Renewing a certificate: getting its successor, and putting that in use with the services that serve it."""

import time
from typing import Dict, List, Optional

from .._base.errors import HostError, cause
from .._base.shapes import Record
from .._base.x509 import certificates, issue
from .._base.x509.certificates import Certificate
from .._engine.outage import RUN_AS_BEFORE, Outage
from .._engine.undo import restoring
from .._keys.certificates import converge, installed, keyring
from .._keys.certificates.converge import Wanted
from .._ledger import journal
from .._ledger.changes import Change
from .._system import chain_checks, disk
from .._system.disk import FileState
from . import renewal_notes


def renew(change: Change, options: Record) -> Record:
    """`roles` have yet to run: they rebuild the key stores and trust stores of their products."""
    described, roles = {}, set()
    for wanted in converge.prepare(change, options["certificates"]):
        name = wanted.declared["name"]
        with converge.naming(wanted.declared):
            note = _renew(change, wanted, options["within_days"], options["new_key"]) or {}
        described[name] = {**installed.describe(wanted.declared), "request": note.get("request")}
        if note.get("new") and not change.check_mode:
            roles |= {entry["traits"]["role"] for entry in renewal_notes.users(note) if entry["traits"]["key_store"]}
    return {"certificates": described, "roles": sorted(filter(None, roles))}


def _renew(change: Change, wanted: Wanted, within_days: int, new_key: bool) -> Optional[Record]:
    name = wanted.declared["name"]
    current, note = installed.chain(name), renewal_notes.load(name)
    if not current:
        change.warnings.append(f"The certificate {name!r} is not installed, so there is nothing to renew.")
        return None
    if note and note["new"] and certificates.to_pem(current) in (note["old"], note["new"]):
        return _change_over(change, wanted, note)
    successor = _answer(change, wanted, current[0])
    if not successor and current[0].not_after > time.time() + within_days * 86400:
        return None
    note = note if note and note["old"] == certificates.to_pem(current) else None
    successor = successor or _make_successor(change, wanted, current, new_key, note)
    if not successor:
        return renewal_notes.load(name)
    note = {"name": name, "old": certificates.to_pem(current), "new": certificates.to_pem(successor), "request": None}
    return _change_over(change, wanted, note)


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
    if chain[0].not_before < current.not_before:
        return []
    chain_checks.require_usable(chain, wanted.owner.names)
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
    """One that an earlier attempt made is used."""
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


def _change_over(change: Change, wanted: Wanted, note: Record) -> Optional[Record]:
    declared, path = wanted.declared, wanted.paths.certificate
    old, new = certificates.from_pem(note["old"]), certificates.from_pem(note["new"])
    files = _copies(declared, note)
    outage = Outage(change, files)
    is_installed = installed.chain(declared["name"]) == new
    if is_installed and not outage.interrupted and not any(files.values()):
        return note
    what = f"put the certificate {declared['name']!r} with serial {new[0].describe()['serial']} in use{outage.summary}"
    waits_for = outage.missing_consent()
    if waits_for:
        change.report_pending(declared["name"], what, waits_for)
        return None
    change.show_file(path, FileState(note["new"].encode()))
    if not change.begin(what):
        return note

    disk.require_space(path)
    renewal_notes.save(note)
    outage.stop()
    first = len(change.journal.recorded)
    try:
        if not is_installed:
            before = disk.read_state(path)
            change.journal.record_file(
                path, before, disk.inherit(FileState(note["new"].encode(), 0o644), before), False
            )
            keyring.install(change, declared, new)
        for unit, states in files.items():
            for location, state in states.items():
                before = disk.read_state(location)
                after = disk.inherit(state, before)
                change.journal.record_file(location, before, after, False, unit=unit)
                disk.write_state(location, after)
        outage.start()
    except Exception as failure:
        outage.stop()
        _go_back(change, declared, old, note)
        problem = restoring.after_failure(change, journal.of_files(change.journal.recorded[first:]), outage, {})
        raise HostError(f"The renewal failed. {problem or RUN_AS_BEFORE} The cause: {cause(failure)}") from None
    return note


def _copies(declared: Record, note: Record) -> Dict[str, Dict[str, FileState]]:
    """By unit. A key store of a service's own stays whole until its role replaces it."""
    direct = [entry for entry in renewal_notes.users(note) if declared["token"] or not entry["traits"]["key_store"]]
    return {entry["unit"]: renewal_notes.updated_files(entry, note) for entry in direct}


def _go_back(change: Change, declared: Record, old: List[Certificate], note: Record) -> None:
    """From what this run's entries do not cover: the key, and what an interrupted run had done."""
    converge.prepare(change, [declared])
    keyring.install(change, declared, old, aside=keyring.NEXT)
    for states in _copies(declared, {**note, "old": note["new"], "new": note["old"]}).values():
        for location, state in states.items():
            disk.update(location, state)
    renewal_notes.remove(declared["name"])
