# SPDX-License-Identifier: GPL-3.0-or-later
"""Putting renewed certificates in use, all together, so that each service is reloaded or restarted once."""

from typing import Dict, Iterator, List, NamedTuple, Optional, Sequence, Set, Tuple

from .._base import effects
from .._base.cache import cached_reads
from .._base.errors import HostError, cause
from .._base.shapes import Record
from .._base.stored import Service
from .._base.x509 import certificates
from .._engine import refreshing, reloading, startup
from .._engine.outage import RUN_AS_BEFORE, Outage
from .._engine.undo import files, restoring
from .._keys.certificates import history, installed, keyring
from .._keys.pkcs11 import backup
from .._ledger import journal, records, registry
from .._ledger.changes import Change
from .._system import disk, systemd
from .._system.disk import FileState
from . import renewal_notes

Moves = List[Tuple[Record, Optional[keyring.Uris]]]  # each renewal's note, and how its key is named if that changes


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

    @property
    def coming(self) -> startup.Coming:
        return startup.coming_with(self.declared, certificates.from_pem(self.note["new"])[0].public_key)

    def uris(self, change: Change) -> Optional[keyring.Uris]:
        """None unless a key in a token changes."""
        old, new = (certificates.from_pem(self.note[side])[0].public_key for side in ("old", "new"))
        return keyring.uris(change, self.declared, new) if old != new else None

    def reversed(self) -> "Renewal":
        return self._replace(note={**self.note, "old": self.note["new"], "new": self.note["old"]})


class Effect(NamedTuple):
    texts: Dict[str, Dict[str, str]]  # by unit and path
    reloading: Set[str]
    refreshing: Set[str]


def carry_out(change: Change, renewals: Sequence[Renewal]) -> List[str]:
    """Returns the names of those that have to wait for consent."""
    with cached_reads():
        due, waiting = _sort_out(change, renewals)
        if not due:
            return waiting
        effect = _effect(change, due)
        outage = Outage(change, effect.texts, reloading=effect.reloading)
        outage.refreshing = effect.refreshing
        outage.prepare()
    _put_in_use(change, due, effect, outage)
    return waiting


def _sort_out(change: Change, renewals: Sequence[Renewal]) -> Tuple[List[Renewal], List[str]]:
    """The renewals to put in use now, and the names of those that wait for consent."""
    due, waiting = [], []
    for each in renewals:
        texts = {it["unit"]: renewal_notes.updated_files(it, own) for it, own in _concerned(change, [each])}
        outage = Outage(change, texts)
        if each.is_installed and not outage.interrupted and not any(texts.values()):
            continue
        waits_for = outage.missing_consent()
        if waits_for:
            outage = Outage(change, texts, reloading=_effect(change, [each]).reloading)
            change.report_pending(each.declared["name"], each.action + outage.summary, waits_for)
            waiting.append(each.declared["name"])
        else:
            due.append(each)
    return due, waiting


def _put_in_use(change: Change, renewals: List[Renewal], effect: Effect, outage: Outage) -> None:
    outage.after_reloads = lambda: keyring.finish(change, [each.declared for each in renewals])
    outage.require_pins()
    for each in renewals:
        change.show_file(installed.paths(each.declared["name"]).certificate, FileState(each.note["new"].encode()))
        change.begin(each.action + (outage.summary if each is renewals[-1] else ""))
    for path, text in (it for texts in effect.texts.values() for it in texts.items() if not records.holds(it[0])):
        change.show_lines(path, FileState(disk.encode(text)))
    if change.check_mode:
        for each in renewals:
            _predict(change, each)
        return
    disk.require_space(installed.FOLDER)
    outage.drain()
    outage.begin()
    for each in renewals:
        old, new = (certificates.from_pem(each.note[side])[0] for side in ("old", "new"))
        history.note_use(each.declared["name"], new, after=old)
        renewal_notes.save(each.note)
    written = [path for texts in effect.texts.values() for path in texts]
    times = files.modified_at(written)
    first, waiting = len(change.journal.recorded), [each for each in renewals if not each.is_installed]
    try:
        for each in waiting:
            renewal_notes.journalled(change, installed.paths(each.declared["name"]).certificate, each.note["new"])
        for unit, texts in effect.texts.items():
            renewal_notes.write_files(change, unit, texts)
        outage.require_startable({place: key for each in renewals for place, key in each.coming.items()})
    except Exception as failure:
        problem = restoring.after_failure(change, change.journal.recorded[first:], Outage(change, []), {})
        files.backdate(times)
        for each in () if outage.interrupted else renewals:
            renewal_notes.remove(each.declared["name"])
        raise HostError(f"The renewal failed. {problem or outage.call_off()} The cause: {cause(failure)}") from None
    try:
        outage.stop()
        for each in waiting:
            keyring.offer(change, each.declared, certificates.from_pem(each.note["new"]))
        outage.start(units_changed=outage.interrupted or any(map(systemd.reads, written)))
    except Exception as failure:
        _go_back(change, [each.reversed() for each in renewals], outage)
        problem = restoring.after_failure(change, journal.of_files(change.journal.recorded[first:]), outage, {})
        raise HostError(f"The renewal failed. {problem or RUN_AS_BEFORE} The cause: {cause(failure)}") from None


def _predict(change: Change, renewal: Renewal) -> None:
    old, new = (certificates.from_pem(renewal.note[side])[0] for side in ("old", "new"))
    key = "the same key" if old.public_key == new.public_key else "a new key"
    change.predict(effects.KEYS, f"Renew the certificate {renewal.declared['name']}, with {key}.")
    for entry in renewal_notes.users(renewal.note):
        change.predict(effects.CLIENTS, f"{entry['unit']} serves the certificate of {certificates.in_words(new)}.")


def _concerned(change: Change, renewals: Sequence[Renewal]) -> Iterator[Tuple[Service, Moves]]:
    uris = [each.uris(change) for each in renewals]
    for entry in registry.services():
        own = [(each.note, found) for each, found in zip(renewals, uris) if entry["unit"] in each.units]
        if own:
            yield entry, own


def _effect(change: Change, renewals: Sequence[Renewal]) -> Effect:
    effect = Effect({}, set(), set())
    for entry, own in _concerned(change, renewals):
        texts = effect.texts[entry["unit"]] = renewal_notes.updated_files(entry, own)
        moving = {note["name"]: found for note, found in own if found}
        if reloading.takes_up(texts, entry, entry) and reloading.tells_keys_apart(change, entry, moving, texts):
            effect.reloading.add(entry["unit"])
        elif refreshing.is_enough(entry, texts):
            effect.refreshing.add(entry["unit"])
    return effect


def _go_back(change: Change, reversals: List[Renewal], outage: Outage) -> None:
    """Rolls back what this run's journal entries do not cover: the keys, and an interrupted run's work."""
    backup.recover(change)
    for each in reversals:
        keyring.offer(change, each.declared, certificates.from_pem(each.note["new"]), aside=keyring.NEXT)
    effect = _effect(change, reversals)
    outage.reloading &= effect.reloading
    outage.refreshing = set()
    outage.stop()
    for path, text in (item for texts in effect.texts.values() for item in texts.items()):
        disk.update(path, FileState(disk.encode(text)))
    for each in reversals:
        renewal_notes.remove(each.declared["name"])
