# SPDX-License-Identifier: GPL-3.0-or-later
"""Renewing a certificate: getting its successor when it is due, or when a newer one is offered."""

import time
from typing import Dict, List, Optional

from .._base import effects
from .._base.cache import cached_reads
from .._base.errors import HostError
from .._base.shapes import Record
from .._base.x509 import certificates, issue, life
from .._base.x509.certificates import Certificate
from .._keys.certificates import declarations, history, installed, keyring, thefts
from .._keys.certificates.declarations import Declaration, Wanted
from .._ledger import registry
from .._ledger.changes import Change
from .._system import chain_checks
from . import change_over, renewal_notes
from .change_over import Renewal

OPTIONS: Record = {
    **declarations.OPTIONS,
    "within_days": {"type": "int"},
    "new_key": {"type": "bool", "default": False},
}


def converge(change: Change, options: Record) -> Record:
    """`roles` have yet to run: they rebuild the key stores and trust stores of their products."""
    everything = declarations.prepare(change, options["certificates"])
    _note_thefts(change, options["certificates"])
    notes: Dict[str, Record] = {}
    with cached_reads():
        for declaration in everything:
            with declarations.naming(declaration.declared):
                notes[declaration.declared["name"]] = _renew(change, declaration, options)
    ready = [Renewal(each.declared, notes[each.declared["name"]]) for each in everything]
    ready = [each for each in ready if each.note.get("new")]
    waiting = change_over.carry_out(change, ready)
    done = [each for each in ready if each.declared["name"] not in waiting and not change.check_mode]
    for each in done:
        _remove_answered_request(change, each)
    for declaration in everything if not change.check_mode else []:
        declarations.note_sources(declaration, installed.readable_chain(declaration.declared))
    users = [entry["traits"] for each in done for entry in renewal_notes.users(each.note)]
    described = installed.describe_all(options["certificates"])
    return {
        "certificates": {name: {**each, "request": notes[name].get("request")} for name, each in described.items()},
        "not_renewed": {name: note["skipped"] for name, note in notes.items() if "skipped" in note},
        "roles": sorted({traits["role"] for traits in users if traits["key_store"] and traits["role"]}),
    }


def _renew(change: Change, declaration: Declaration, options: Record) -> Record:
    """The renewal's note, or why it is `skipped`."""
    declared, name = declaration.declared, declaration.declared["name"]
    current, note = installed.chain(name), renewal_notes.load(name)
    if not current:
        if declared["due"] is None:
            change.warnings.append(f"The certificate {name!r} is not installed, so there is nothing to renew.")
        return {"skipped": "It is not installed. Run zlinux.crypto.site."}
    with keyring.opened(change, declared) as key:
        if key.public_key != current[0].public_key and not change.check_mode:
            raise HostError(
                f"The {key} is not that of the installed certificate. Run zlinux.crypto.site for the cause."
            )
        wanted = declarations.decide(change, declaration, key, current)
    stolen = wanted.held.history.stolen
    is_begun = note and note["new"] and certificates.to_pem(current) in (note["old"], note["new"])
    if note and is_begun and certificates.from_pem(note["new"])[0].public_key.fingerprint not in stolen:
        return note
    if declared["stolen_keys"] and current[0].public_key.fingerprint not in stolen:
        return {"skipped": "Its key is not a stolen one."}  # and a key that came now would be taken for one next time
    successor = _offered(change, wanted, current)
    if not successor and not _is_due(wanted, current[0], options):
        return {"skipped": _why_not_due(wanted, current[0])}
    note = note if note and note["old"] == certificates.to_pem(current) else None
    new_key = options["new_key"] or current[0].public_key.fingerprint in stolen
    successor = successor or _make_successor(change, wanted, current, new_key, note)
    if not successor:
        return renewal_notes.load(name) or {}
    return {"name": name, "old": certificates.to_pem(current), "new": certificates.to_pem(successor), "request": None}


def _note_thefts(change: Change, everything: List[Record]) -> None:
    """From here on a certificate with such a key is due and gets a new one, whichever playbook renews it."""
    news = {key for each in everything for key in each["stolen_keys"] or []} - set(thefts.fingerprints())
    leaves = [(each, leaf) for each in everything if news for leaf in installed.chain(each["name"])[:1]]
    in_use = [(declared, leaf) for declared, leaf in leaves if leaf.public_key.fingerprint in news]
    for declared, leaf in in_use:
        # A key that waited beside the stolen one was as easy to take.
        with keyring.opened(change, declared, keyring.NEXT) as waiting:
            if waiting.public_key:
                thefts.note(change, waiting.public_key.fingerprint, waiting.public_key)
        if not change.check_mode:
            history.note_use(declared["name"], leaf)
    known = {leaf.public_key.fingerprint: leaf.public_key for _declared, leaf in in_use}
    for fingerprint in sorted(news):
        thefts.note(change, fingerprint, known.get(fingerprint))


def _is_due(wanted: Wanted, current: Certificate, options: Record) -> bool:
    if wanted.declared["due"] is not None:  # the controller has decided, with the CA's advice
        return bool(wanted.declared["due"])
    return life.is_due(current, wanted.held.history, time.time(), options["within_days"])


def _why_not_due(wanted: Wanted, current: Certificate) -> str:
    described = current.describe()
    offer = " The new key in `import_key` waits for that." if wanted.decision.key == life.NEWER else ""
    return f"It is not due: {described['days_left']} days are left, to {described['not_after'][:10]}.{offer}"


def _offered(change: Change, wanted: Wanted, current: List[Certificate]) -> List[Certificate]:
    """The chain in the inventory or its files, if it is a newer one than the host has."""
    leaf = wanted.decision.leaf
    if not wanted.supplied or wanted.decision.certificate == life.CURRENT:
        return []
    chain = chain_checks.arrange(
        wanted.supplied, leaf.public_key if leaf else wanted.held.next_key or current[0].public_key
    )
    chain = chain_checks.with_issuers(chain, current)
    chain_checks.require_usable(chain, wanted.names)
    if keyring.ending_of(change, wanted.declared, [chain[0].public_key]) is None:
        if not wanted.imported or wanted.imported.public != chain[0].public_key:
            raise HostError("The supplied certificate is for a key that the host no longer has.")
        _provide_next_key(change, wanted, current[0])
    change.warnings += declarations.left_out(wanted, chain)
    return chain


def _make_successor(
    change: Change, wanted: Wanted, current: List[Certificate], new_key: bool, note: Optional[Record]
) -> List[Certificate]:
    """Empty while a CA has to answer, and in check mode."""
    declared, name, owner = wanted.declared, wanted.declared["name"], wanted.owner
    if not owner.names:
        raise HostError("`names` is needed to make a certificate or a request.")
    from_ca = declared["issuer"] == "ca" or (declared["issuer"] is None and not current[0].self_signed)
    if from_ca:
        place = declared["awaited_file"] or "the file that `certificate` names"
        if declared["due"] is None:
            change.report_pending(name, "renew the certificate", f"the CA's answer, in {place}")
        has_new_key = bool(note and note.get("new_key"))
        if note and note["request"] and _still_fits(wanted, note["request"]) and (has_new_key or not new_key):
            return []
        new_key = new_key or has_new_key
    if not new_key:
        declarations.require_spec(current[0].public_key, declared["key"], "key in use")
    ending = _provide_next_key(change, wanted, current[0]) if new_key else keyring.IN_USE
    what = f"{'make a request' if from_ca else 'self-sign a certificate'} for {', '.join(owner.names)}"
    change.show(
        installed.paths(name).certificate, f"valid until {certificates.timestamp(current[0].not_after)}\n", what + "\n"
    )
    if not change.begin(what, effects.KEYS):
        for entry in () if from_ca else registry.services():
            if current[0].fingerprint in registry.certificates_of(entry):
                change.predict(effects.SERVICES, f"A real run reloads {entry['unit']}, or restarts it if it has to.")
                change.predict(effects.CLIENTS, f"{entry['unit']} serves the renewed certificate {name}.")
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


def _still_fits(wanted: Wanted, request: str) -> bool:
    """An open request gives way to other names, another type of key, and a new key in `import_key`."""
    asked, offered = certificates.request_from_pem(request), wanted.imported
    is_new = asked.public_key != wanted.held.key
    is_outbid = is_new and offered and wanted.decision.key == life.NEWER and offered.public != asked.public_key
    is_sound = asked.public_key.fingerprint not in wanted.held.history.stolen
    return (
        wanted.owner.matches(asked)
        and wanted.declared["key"] in (None, asked.public_key.spec)
        and is_sound
        and not is_outbid
    )


def _provide_next_key(change: Change, wanted: Wanted, current: Certificate) -> str:
    """A new key in `import_key` is imported, and otherwise one is generated. One from an earlier attempt is reused."""
    imported = wanted.imported if wanted.decision.key == life.NEWER else None
    spec = wanted.declared["key"] or (imported.public if imported else current.public_key).spec
    waiting = wanted.held.next_key
    fits = waiting and waiting.spec == spec and (not imported or waiting == imported.public)
    if waiting and (not fits or waiting.fingerprint in wanted.held.history.stolen):
        # It is kept, since a CA may yet answer its request.
        if not change.begin(f"set the unused key {waiting.fingerprint[:16]} aside"):
            return keyring.NEXT
        keyring.retire_next(change, wanted.declared, waiting)
    with keyring.opened(change, wanted.declared, keyring.NEXT) as key:
        if not key.confirmed and change.begin(f"{'import' if imported else 'generate'} the {key}", effects.KEYS):
            key.provide(spec, imported)
    return keyring.NEXT


def _remove_answered_request(change: Change, renewal: Renewal) -> None:
    """The one that `site` made for new names."""
    if not chain_checks.uncovered(certificates.from_pem(renewal.note["new"])[0], renewal.declared["names"]):
        change.write_file(installed.paths(renewal.declared["name"]).request, None)
