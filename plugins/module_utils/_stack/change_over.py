# SPDX-License-Identifier: GPL-3.0-or-later
"""Putting renewed certificates in use, all together, so that each service is reloaded or restarted once."""

from typing import Dict, List, NamedTuple, Optional, Sequence, Set

from .._base.errors import HostError, cause
from .._base.shapes import Record
from .._base.x509 import certificates
from .._engine import reloading
from .._engine.outage import RUN_AS_BEFORE, Outage
from .._engine.undo import restoring
from .._keys.certificates import installed, keyring
from .._keys.pkcs11 import backup
from .._ledger import journal, registry
from .._ledger.changes import Change
from .._system import disk
from .._system.disk import FileState
from . import renewal_notes


class Renewal(NamedTuple):
    declared: Record
    note: Record

    @property
    def is_installed(self) -> bool:
        return installed.chain(self.declared["name"]) == certificates.from_pem(self.note["new"])

    @property
    def units(self) -> List[str]:
        """A key store of a service's own stays whole until its role replaces it."""
        users = renewal_notes.users(self.note)
        return [entry["unit"] for entry in users if self.declared["token"] or not entry["traits"]["key_store"]]

    @property
    def action(self) -> str:
        serial = certificates.from_pem(self.note["new"])[0].describe()["serial"]
        return f"put the certificate {self.declared['name']!r} with serial {serial} in use"

    def uris(self, change: Change) -> Optional[keyring.Uris]:
        """None unless a key in a token changes."""
        old, new = (certificates.from_pem(self.note[side])[0].public_key for side in ("old", "new"))
        return keyring.uris(change, self.declared, new) if old != new else None

    def reversed(self) -> "Renewal":
        return self._replace(note={**self.note, "old": self.note["new"], "new": self.note["old"]})


class Effect(NamedTuple):
    texts: Dict[str, Dict[str, str]]  # by unit and path
    reloading: Set[str]


def carry_out(change: Change, renewals: Sequence[Renewal]) -> List[str]:
    """Returns the names of those that have to wait for consent."""
    due, waiting = [], []
    for each in renewals:
        alone = _effect(change, [each])
        outage = Outage(change, alone.texts, reloading=alone.reloading)
        if each.is_installed and not outage.interrupted and not any(alone.texts.values()):
            continue
        waits_for = outage.missing_consent()
        if waits_for:
            change.report_pending(each.declared["name"], each.action + outage.summary, waits_for)
            waiting.append(each.declared["name"])
        else:
            due.append(each)
    if due:
        _put_in_use(change, due)
    return waiting


def _put_in_use(change: Change, renewals: List[Renewal]) -> None:
    effect = _effect(change, renewals)
    outage = Outage(change, effect.texts, reloading=effect.reloading)
    outage.after_reloads = lambda: keyring.finish(change, [each.declared for each in renewals])
    change.foretell_restart(outage.restarting)
    for each in renewals:
        change.show_file(installed.paths(each.declared["name"]).certificate, FileState(each.note["new"].encode()))
        change.begin(each.action + (outage.summary if each is renewals[-1] else ""))
    if change.check_mode:
        return
    disk.require_space(installed.FOLDER)
    outage.drain()
    for each in renewals:
        renewal_notes.save(each.note)
    outage.stop()
    first = len(change.journal.recorded)
    try:
        for each in (renewal for renewal in renewals if not renewal.is_installed):
            _journalled(change, installed.paths(each.declared["name"]).certificate, each.note["new"])
            keyring.offer(change, each.declared, certificates.from_pem(each.note["new"]))
        for unit, texts in effect.texts.items():
            entry = registry.service(unit)
            foreign = set(registry.role_files(entry)) - set(entry["files"]) if entry else set()
            for path, text in texts.items():
                details: Record = {"unit": unit, **({"foreign": True} if path in foreign else {})}
                disk.write_state(path, _journalled(change, path, text, **details))
        outage.start()
    except Exception as failure:
        _go_back(change, [each.reversed() for each in renewals], outage)
        problem = restoring.after_failure(change, journal.of_files(change.journal.recorded[first:]), outage, {})
        raise HostError(f"The renewal failed. {problem or RUN_AS_BEFORE} The cause: {cause(failure)}") from None


def _journalled(change: Change, path: str, text: str, **details: object) -> FileState:
    before, wanted = disk.read_state(path), FileState(disk.encode(text))
    after = disk.inherit(wanted, before) or wanted
    change.journal.record_file(path, before, after, False, **details)
    return after


def _effect(change: Change, renewals: Sequence[Renewal]) -> Effect:
    uris, effect = [each.uris(change) for each in renewals], Effect({}, set())
    for entry in registry.services():
        own = [(each.note, found) for each, found in zip(renewals, uris) if entry["unit"] in each.units]
        if not own:
            continue
        texts = effect.texts[entry["unit"]] = renewal_notes.updated_files(entry, own)
        overlap = all(reloading.tells_keys_apart(entry, found, texts) for _note, found in own if found)
        if overlap and reloading.takes_up(texts, entry, entry):
            effect.reloading.add(entry["unit"])
    return effect


def _go_back(change: Change, reversals: List[Renewal], outage: Outage) -> None:
    """Rolls back what this run's journal entries do not cover: the keys, and an interrupted run's work."""
    backup.recover(change)
    for each in reversals:
        keyring.offer(change, each.declared, certificates.from_pem(each.note["new"]), aside=keyring.NEXT)
    effect = _effect(change, reversals)
    outage.reloading &= effect.reloading
    outage.stop()
    for path, text in (item for texts in effect.texts.values() for item in texts.items()):
        disk.update(path, FileState(disk.encode(text)))
    for each in reversals:
        renewal_notes.remove(each.declared["name"])
