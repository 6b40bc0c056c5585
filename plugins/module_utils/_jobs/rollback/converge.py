# SPDX-License-Identifier: GPL-3.0-or-later
"""The step `rollback`: which runs to undo, with what consent, and what to say of it."""

import os
from typing import List, Sequence, Set

from ..._base import effects
from ..._base.errors import HostError, cause
from ..._base.shapes import Record
from ..._base.stored import Entry
from ..._base.x509 import certificates
from ..._engine import client_view
from ..._engine.control import NotReloaded
from ..._engine.outage import Outage
from ..._engine.undo import restoring
from ..._keys.certificates import declarations, keyring
from ..._keys.pkcs11 import backup, discovery
from ..._ledger import debts, journal, records, registry
from ..._ledger.changes import Change
from ..._stack import renewal_notes
from ..._stack.ibmca import trial
from ..._system import disk
from . import history, key_files
from .plan import RollbackPlan

NOTE = "rollback.json"
OPTIONS: Record = {**discovery.LIST_OPTIONS, **declarations.OPTIONS, "to": {"type": "str", "default": "last"}}


def converge(change: Change, options: Record) -> Record:
    answer = _roll_back(change, options)
    every = journal.runs()
    chosen = [run for run in every if run["run"] in answer["runs"]]
    made = sum(entry["type"] != "undo" for run in chosen for entry in run["entries"])
    return {**answer, "anything_undone": bool(answer["undone"]) or len(history.standing(chosen, every)) < made}


def _roll_back(change: Change, options: Record) -> Record:
    every = journal.runs()
    chosen = history.since(options["to"], change.run.id, every)
    entries = history.standing(chosen, every)
    answer = {"runs": [run["run"] for run in chosen], "undone": [], "not_undone": [], "obstacles": [], "restarted": []}
    if not entries and not _still_stopped([]):
        return answer
    brought_back, entries = key_files.bring_back(change, entries)
    backup.recover(change)
    keyring.recover(change, options["certificates"])
    if trial.outcome() == "unconfirmed" and change.begin("undo the unconfirmed change to the system's openssl.cnf"):
        trial.undo()
        trial.forget()

    plan = RollbackPlan(change, entries, options)
    units = plan.units | _still_stopped(entries)
    outage = Outage(change, units, sorted(plan.were_running), plan.reloading, plan.scripts)
    outage.after_reloads = lambda: keyring.finish(change, options["certificates"])
    shown = [each for each in plan.changing if not records.holds(each.path)]
    actions = [
        *(step.action for step in plan.steps if step.action),
        *(f"{'restore' if each.target else 'remove'} {each.path}" for each in shown),
        *(f"reload {unit}" for unit in sorted(outage.reloading)),
        *(f"{'stop' if unit in plan.were_stopped else 'restart'} {unit}" for unit in outage.restarting),
    ]
    waits_for = outage.missing_consent()
    if waits_for:
        change.report_pending("rollback", f"roll back{outage.summary}", waits_for)
    elif actions or plan.changing or any(each.entries and not each.secret for each in plan.files.values()):
        for each in shown:
            if any(entry.get("foreign") for entry in each.entries):
                change.show_lines(each.path, each.target)
            else:
                change.show_file(each.path, each.target, each.secret)
        outage.prepare([each.path for each in plan.changing], bool(plan.certificates), plan.were_stopped)
        if change.check_mode:
            _predict(change, plan, answer["runs"], outage.units)
        for action in actions or ["restore the collection's own records"]:
            change.begin(action)
        failed = [] if change.check_mode else _carry_out(change, plan, outage)
        answer.update(undone=[action for action in actions if action not in failed], restarted=outage.units)
    obstacles = list(dict.fromkeys(plan.obstacles))
    answer["undone"] = [*brought_back, *answer["undone"]]
    return {**answer, "not_undone": list(dict.fromkeys([*obstacles, *plan.kept])), "obstacles": obstacles}


def _predict(change: Change, plan: RollbackPlan, runs: Sequence[str], units: Sequence[str]) -> None:
    change.predict(effects.NOTES, f"This goes back to before the run {''.join(runs[:1])}.")
    for declared, chain in plan.certificates:
        change.predict(
            effects.KEYS,
            f"The certificate {declared['name']} goes back to {certificates.in_words(chain[0])}, with its key.",
        )
    for before in filter(None, map(registry.service, units)):
        for sentence in client_view.leaving(before, plan.services.get(before["unit"], {**before, "endpoints": []})):
            change.predict(effects.CLIENTS, sentence)
    for unit in units:
        change.predict(effects.CLIENTS, f"{unit} gets back its certificates and TLS settings of that time.")


def _carry_out(change: Change, plan: RollbackPlan, outage: Outage) -> List[str]:
    """Returns the actions that failed by themselves."""
    for each in plan.changing:
        disk.require_space(os.path.dirname(each.path))
    units = plan.units | set(outage.units)
    outage.drain()
    records.save(records.path(NOTE), {"units": outage.units})
    try:
        failed = restoring.restore(plan, outage, or_go_forward=True)
    except Exception as failure:
        is_refused = isinstance(failure, NotReloaded) and not outage.has_stopped
        outcome = outage.call_off() if is_refused else outage.start_again()
        disk.remove(records.path(NOTE))
        if not is_refused and any(step.action and step.beneath_services and not step.redo for step in plan.steps):
            outcome += " Run zlinux.crypto.site to reapply the settings that a server stores itself."
        raise HostError(f"The rollback failed. {outcome} The cause: {cause(failure)}") from None
    for declared, _chain in plan.certificates:
        renewal_notes.remove(declared["name"])
    for unit in units:
        change.settle(unit)
        debts.settle(unit)
    disk.remove(records.path(NOTE))
    return [step.action for step in failed]


def _still_stopped(entries: Sequence[Entry]) -> Set[str]:
    """By an interrupted rollback, or by an interrupted change that is now reversed."""
    noted = [*(records.load(records.path(NOTE)) or {"units": []})["units"], *(entry.get("unit") for entry in entries)]
    return {debt["unit"] for debt in debts.load_all() if debt["unit"] in noted}
