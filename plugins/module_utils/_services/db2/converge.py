# SPDX-License-Identifier: GPL-3.0-or-later
"""The module `db2`: read everything, refuse what exceeds the machine, change what differs, restart with consent."""

import os
from typing import Dict, List, Optional

from ..._base.errors import HostError
from ..._base.parsers import db2 as parser
from ..._base.shapes import Record
from ..._base.stored import Entry
from ..._engine.outage import Outage
from ..._engine.undo import restoring
from ..._hardware import mainframe
from ..._ledger import records
from ..._ledger.changes import Change
from ..._system import disk
from . import clp, guards, kernel, plan, restarts, running
from .undo import undoers

OPTIONS = {
    "instance": {"type": "str", "required": True},
    **plan.OPTIONS,
    "kernel_limits": {"type": "bool"},
}


def converge(change: Change, options: Record) -> Record:
    wishes, instance = plan.parse(options), clp.Instance(options["instance"])
    names = list(wishes["databases"])
    state, standbys = instance.read(names), instance.standbys(names)
    for name in standbys:
        _leave_to_primary(change, name, wishes["databases"][name])
    changes = plan.differences(wishes, state)
    unknown = sorted(set(changes["registry"]) - set(instance.known_variables())) if changes["registry"] else []
    if unknown:
        raise HostError(f"Db2 has no registry variable {', '.join(unknown)}.")
    record = records.load(_record_path(instance.owner)) or {"instance": instance.owner, "autoconfigured": {}}
    asking = {name: each["autoconfigure"] for name, each in wishes["databases"].items() if each["autoconfigure"]}
    due = {name: inputs for name, inputs in asking.items() if record["autoconfigured"].get(name) != inputs}
    advice = _advice(instance, due, state)
    applied = {name: inputs for name, inputs in due.items() if inputs["apply"] != "none"}
    advised = _as_changes(advice, applied, state)
    # The advisor may move an explicit setting that is right today.
    explicit = plan.differences(wishes, _blank(state)) if applied else changes
    rooms = {name: _room(state["databases"][name]["log_path"]) for name in names}
    guards.require_reversible(state, changes)
    guards.require_bearable(state, [advised, explicit], mainframe.memory(), rooms)

    first = len(change.journal.recorded)
    with restoring.all_or_nothing(change, undoers(change)):
        if options["kernel_limits"] is not False:
            kernel.converge(change, is_asked=bool(options["kernel_limits"]))
        if applied and _announce(change, instance, advised, state, "apply AUTOCONFIGURE"):
            earlier, state = state, _autoconfigure(change, instance, applied, state)
            guards.require_bearable(earlier, [plan.moved(earlier, state), explicit], mainframe.memory(), rooms)
            changes = plan.differences(wishes, state)
        if any(plan.flat(changes)) and _announce(change, instance, changes, state, "change settings"):
            restarts.set_variables(instance, changes["registry"])
            restarts.run(instance, plan.statements(changes, standbys))
            state = instance.read(names)
            unmet = [name for _database, _kind, name, _value in plan.flat(plan.differences(wishes, state))]
            if unmet:
                raise HostError(f"Db2 did not keep the value given for {', '.join(unmet)}.")
        record["autoconfigured"].update(applied)
        change.write_file(_record_path(instance.owner), records.as_file(record))
    _put_in_force(change, instance, wishes, state, change.journal.recorded[first:])
    return {"advice": advice, "changes": changes}


def _leave_to_primary(change: Change, name: str, wished: Record) -> None:
    if wished["buffer_pools"] or wished["autoconfigure"]:
        change.warnings.append(
            f"{name} is an HADR standby, so its buffer_pools and autoconfigure were skipped. It gets the pools' sizes "
            "from the primary's log, but not the parameters that AUTOCONFIGURE sets there."
        )
    wished.update(buffer_pools={}, autoconfigure=None)


def _put_in_force(change: Change, instance: clp.Instance, wishes: Record, state: Record, made: List[Entry]) -> None:
    """A restart also tries what earlier runs stored, so that goes back too if a database does not come up."""
    untried = [*restarts.untried(instance.owner), *made]
    try:
        restarts.make_if_due(change, instance, wishes, state)
    except HostError as failure:
        if not untried or change.check_mode:
            raise
        problem = restoring.after_failure(change, untried, Outage(change, []), undoers(change))
        raise HostError(
            f"{failure} {problem or 'The settings that were pending a restart were rolled back.'}"
        ) from None
    if any(entry["type"] == "db2" for entry in made):
        restarts.note_untried(instance.owner, made)


def _autoconfigure(change: Change, instance: clp.Instance, inputs: Record, state: Record) -> Record:
    """Returns the new state. Its advice may not name all that it changes, and it does not warn of what has to wait."""
    try:
        instance.sections([], _advisor_work(inputs))
        later = instance.read(list(state["databases"]))
    except HostError:
        _journal(change, instance, plan.moved(state, instance.read(list(inputs), connect=False)), state)
        raise
    moved = plan.moved(state, later)
    if any(plan.flat(moved)):
        _journal(change, instance, moved, state)
        restarts.owe(instance.owner, ["AUTOCONFIGURE"])
    return later


def _record_path(owner: str) -> str:
    return records.path("db2", owner + ".json")


def _announce(change: Change, instance: clp.Instance, changes: Record, state: Record, action: str) -> bool:
    before = plan.current_of(changes, state)
    texts = (
        "".join(f"{place or kind} {name} = {value}\n" for place, kind, name, value in plan.flat(each))
        for each in (before, changes)
    )
    change.show(f"Db2 instance {instance.owner}", *texts)
    if not change.begin(f"{action} of the Db2 instance {instance.owner}"):
        return False
    _journal(change, instance, changes, state)
    return True


def _journal(change: Change, instance: clp.Instance, changes: Record, state: Record) -> None:
    owner, before = instance.owner, plan.current_of(changes, state)
    change.journal.record(
        "db2", instance=owner, before=before, after=changes, engine=running.engine(owner), owed=restarts.owed(owner)
    )


def _advisor_work(inputs: Record, apply: Optional[str] = None) -> Dict[str, List[str]]:
    return {
        name: plan.connected(name, [plan.advisor_statement(own, apply or own["apply"])]) for name, own in inputs.items()
    }


def _advice(instance: clp.Instance, inputs: Record, state: Record) -> Dict[str, Record]:
    texts = instance.sections([], _advisor_work(inputs, "none"))[1] if inputs else {}
    return {name: parser.advice(text, state["databases"][name]["buffer_pools"]) for name, text in texts.items()}


def _as_changes(advice: Record, applied: Record, state: Record) -> Record:
    def known(values: Record, held: Record) -> Record:
        return {name: value for name, value in values.items() if name in held}

    changes: Record = {"registry": {}, "dbm": {}, "databases": {}}
    for name, inputs in applied.items():
        changes["dbm"].update(known(advice[name]["dbm"], state["dbm"]) if inputs["apply"] == "db_and_dbm" else {})
        held = state["databases"][name]
        changes["databases"][name] = {
            kind: known(advice[name][kind], held[kind]) for kind in ("config", "buffer_pools")
        }
    return changes


def _blank(state: Record) -> Record:
    """A state from which every wish for a database differs."""
    databases = {
        name: {**held, **{kind: dict.fromkeys(held[kind], "?") for kind in ("config", "buffer_pools")}}
        for name, held in state["databases"].items()
    }
    return {**state, "databases": databases}


def _room(folder: Optional[str]) -> int:
    """The present logs make way for the new ones."""
    logs = [entry.stat().st_size for entry in os.scandir(folder)] if folder and os.path.isdir(folder) else []
    return disk.free_bytes(folder or "/") + sum(logs)
