# SPDX-License-Identifier: GPL-3.0-or-later
"""Carrying a rollback out: stop the services, restore, start and prove them, or go forward again."""

import contextlib
import functools
import os
from typing import List, Set

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._engine import transaction
from ..._engine.outage import Outage
from ..._keys.certificates import installed, keyring
from ..._keys.pkcs11 import backup
from ..._ledger import records
from ..._ledger.changes import Change
from ..._services.websphere import converge as websphere
from ..._stack import renewal_notes
from ..._stack.ibmca import trial
from ..._system import disk
from . import history, steps
from .plan import DAEMON, Plan


def converge(change: Change, options: Record) -> Record:
    every = history.runs()
    chosen = history.since(options["to"], change.run.id, every)
    entries = history.standing(chosen, every)
    if not entries and not _still_stopped([]):
        return {"runs": [run["run"] for run in chosen], "undone": [], "not_undone": [], "obstacles": []}
    backup.recover(change)
    keyring.recover(change, options["certificates"])
    if trial.outcome() == "unconfirmed" and change.begin("undo the unconfirmed change to the system's openssl.cnf"):
        trial.undo()
        trial.forget()

    plan = Plan(change, entries, options)
    reversing = steps.plan(change, plan.others, plan.kept, plan.obstacles)
    outage = Outage(plan.units | _still_stopped(entries))
    actions = [
        *(step.action for step in reversing),
        *(
            f"{'restore' if each.target else 'remove'} {each.path}"
            for each in plan.changing
            if not records.holds(each.path)
        ),
        *(f"{'stop' if unit in _started(plan) else 'restart'} {unit}" for unit in outage.units),
    ]
    waits_for = outage.missing_consent(change)
    if waits_for:
        change.report_pending("rollback", f"roll back{outage.summary}", waits_for)
        actions = []
    elif actions or plan.changing or any(each.entries and not each.secret for each in plan.files.values()):
        for each in plan.changing:
            if not records.holds(each.path):
                change.show_file(each.path, each.target, each.secret)
        for action in actions or ["restore the collection's own records"]:
            change.begin(action)
        if not change.check_mode:
            failed = _carry_out(change, plan, reversing, outage)
            actions = [action for action in actions if action not in failed]
    return {
        "runs": [run["run"] for run in chosen],
        "undone": actions,
        "not_undone": list(dict.fromkeys([*plan.obstacles, *plan.kept])),
        "obstacles": list(dict.fromkeys(plan.obstacles)),
    }


def _carry_out(change: Change, plan: Plan, reversing: List[steps.Step], outage: Outage) -> List[str]:
    """Returns the actions that failed by themselves."""
    for each in plan.changing:
        disk.require_space(os.path.dirname(each.path))
    records.save(_note_path(), {"units": outage.units})
    outage.stop()
    with contextlib.ExitStack() as forward:
        try:
            _restore(change, plan, [step for step in reversing if step.beneath_services], forward)
            outage.start(leave_stopped=_started(plan))
        except (HostError, OSError) as failure:
            outage.stop()
            forward.close()
            outcome = outage.start_again()
            disk.remove(_note_path())
            if any(step.beneath_services and not step.redo for step in reversing):
                outcome += " WebSphere's own settings need a run of zlinux.crypto.site."
            raise HostError(f"The rollback failed. {outcome} The cause: {failure}") from None
        forward.pop_all()
    failed = [step for step in reversing if not step.beneath_services and not steps.run_apart(step, plan.obstacles)]
    done = [entry for each in plan.files.values() for entry in each.entries]
    done += [entry for step in reversing if step not in failed for entry in step.entries]
    for declared, _chain in plan.certificates:
        renewal_notes.remove(declared["name"])
    for unit in plan.units | set(outage.units):
        change.settle(unit)
        disk.remove(transaction.owed_path(unit))
    for path in plan.files:
        _remove_our_empty_folders(os.path.dirname(path))
    change.journal.note_undone([*done, *(entry for entry in plan.others if entry["type"] == "start")])
    disk.remove(_note_path())
    return [step.action for step in failed]


def _restore(change: Change, plan: Plan, reversing: List[steps.Step], forward: contextlib.ExitStack) -> None:
    """`forward` is told how to take each step again. The registry comes last, since a repeated rollback reads it."""
    for step in reversing:
        step.undo()
        if step.redo:
            forward.callback(step.redo)
    for declared, chain in plan.certificates:
        later = installed.chain(declared["name"])
        keyring.install(change, declared, chain)
        if later:
            forward.callback(keyring.install, change, declared, later)
    for unit in {entry["unit"] for entry in plan.others if entry["type"] == "websphere"} & set(plan.services):
        websphere.set_pin(plan.services[unit], plan.pins.get(unit, b""))
    for each in sorted(plan.changing, key=lambda each: records.holds(each.path)):
        forward.callback(functools.partial(disk.write_state, each.path, each.current))
        disk.write_state(each.path, each.target)


def _started(plan: Plan) -> List[str]:
    """The services that were stopped before. pkcsslotd is left running, as programs that we do not know may need it."""
    return [entry["unit"] for entry in plan.others if entry["type"] == "start" and entry["unit"] != DAEMON]


def _still_stopped(entries: List[Record]) -> Set[str]:
    """By an interrupted rollback, or by an interrupted change that is now reversed."""
    noted = [*(records.load(_note_path()) or {"units": []})["units"], *(entry.get("unit") for entry in entries)]
    return {debt["unit"] for debt in records.load_all("owed") if debt["unit"] in noted}


def _note_path() -> str:
    return records.path("rollback.json")


def _remove_our_empty_folders(folder: str) -> None:
    while ("/zlinux-crypto" in folder or folder.endswith(".service.d")) and not records.holds(folder + "/"):
        with contextlib.suppress(OSError):  # it is gone already, or not empty
            os.rmdir(folder)
        folder = os.path.dirname(folder)
