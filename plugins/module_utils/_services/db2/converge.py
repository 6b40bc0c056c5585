# SPDX-License-Identifier: GPL-3.0-or-later
"""The module `db2`: read everything, refuse what the machine cannot bear, change what differs, restart with consent."""

import os
from typing import Dict, List, Optional

from ..._base.errors import HostError
from ..._base.parsers import db2 as parser
from ..._base.shapes import Record
from ..._engine.undo import restoring, steps
from ..._hardware import mainframe
from ..._ledger import records
from ..._ledger.changes import Change
from ..._system import disk
from . import clp, kernel, plan, running

OPTIONS = {
    "instance": {"type": "str", "required": True},
    **plan.OPTIONS,
    "kernel_limits": {"type": "bool", "default": True},
}
# The instance has to restart, the database has to be reactivated, and a pool found no memory yet.
DEFERRING = ("SQL1362W", "SQL1363W", "SQL20189W")


def converge(change: Change, options: Record) -> Record:
    wishes, instance = plan.parse(options), clp.Instance(options["instance"])
    names = list(wishes["databases"])
    state = instance.read(names)
    changes = plan.differences(wishes, state)
    unknown = sorted(set(changes["registry"]) - set(instance.known_variables())) if changes["registry"] else []
    if unknown:
        raise HostError(f"Db2 has no registry variable {', '.join(unknown)}.")
    record = records.load(_record_path(instance.owner)) or {"instance": instance.owner, "autoconfigured": {}}
    asking = {name: each["autoconfigure"] for name, each in wishes["databases"].items() if each["autoconfigure"]}
    due = {name: inputs for name, inputs in asking.items() if record["autoconfigured"].get(name) != inputs}
    advice = _advice(instance, due)
    applied = {name: inputs for name, inputs in due.items() if inputs["apply"] != "none"}
    advised = _as_changes(advice, applied, state)
    # The advisor may move an explicit setting that is right today.
    explicit = plan.differences(wishes, _blank(state)) if applied else changes
    rooms = {name: _room(state["databases"][name]["log_path"]) for name in names}
    plan.require_bearable(state, [advised, explicit], mainframe.memory(), rooms)

    with restoring.all_or_nothing(change, undoers(change)):
        if options["kernel_limits"]:
            kernel.converge(change)
        if applied and _announce(change, instance, advised, state, "apply AUTOCONFIGURE"):
            _run(instance, _advisor_script(applied), "AUTOCONFIGURE")
            state = instance.read(names)
            changes = plan.differences(wishes, state)
        if any(plan.flat(changes)) and _announce(change, instance, changes, state, "change settings"):
            _apply(instance, changes)
            state = instance.read(names)
            unmet = [name for _database, _kind, name, _value in plan.flat(plan.differences(wishes, state))]
            if unmet:
                raise HostError(f"Db2 did not keep the value given for {', '.join(unmet)}.")
        record["autoconfigured"].update(applied)
        change.write_file(_record_path(instance.owner), records.as_file(record))
        restart_if_due(change, instance, _not_in_force(wishes, state))
    return {"advice": advice, "changes": changes}


def undoers(change: Change) -> steps.Undoers:
    return {
        "db2": steps.apart(lambda entry: _undo(change, entry), "put back the settings of the Db2 instance {instance}")
    }


def _undo(change: Change, entry: Record) -> None:
    instance = clp.Instance(entry["instance"])
    if not running.engine(instance.owner):  # it did not come up with the new values, so these go back first
        _apply(instance, {**entry["before"], "databases": {}})
        instance.restart()
    _apply(instance, plan.differences(entry["before"], instance.read(list(entry["before"]["databases"]))))
    restart_if_due(change, instance, [])


def restart_if_due(change: Change, instance: clp.Instance, deferred: List[str]) -> None:
    owed = records.load(_owed_path(instance.owner))
    reasons = sorted({*deferred, *(owed["for"] if owed and owed["engine"] == running.engine(instance.owner) else [])})
    subject, what = f"db2-{instance.owner}", f"restart the Db2 instance {instance.owner} for {', '.join(reasons)}"
    if reasons and "restart_databases" not in change.allowed:
        change.postpone(subject, what, "restart_databases in zlinux_allow, or a restart by hand", until_reboot=True)
        return
    if reasons and change.begin(what):
        instance.restart()
    change.settle(subject)


def _record_path(owner: str) -> str:
    return records.path("db2", owner + ".json")


def _owed_path(owner: str) -> str:
    return records.path("db2", "restarts", owner + ".json")


def _announce(change: Change, instance: clp.Instance, changes: Record, state: Record, action: str) -> bool:
    before = plan.current_of(changes, state)
    texts = (
        "".join(f"{place or kind} {name} = {value}\n" for place, kind, name, value in plan.flat(each))
        for each in (before, changes)
    )
    change.show(f"Db2 instance {instance.owner}", *texts)
    if not change.begin(f"{action} of the Db2 instance {instance.owner}"):
        return False
    change.journal.record("db2", instance=instance.owner, before=before, after=changes)
    return True


def _apply(instance: clp.Instance, changes: Record) -> None:
    _owe(instance, list(changes["registry"]))
    instance.set_variables(changes["registry"])
    _run(instance, plan.statements(changes), "deferred settings")


def _run(instance: clp.Instance, statements: List[str], reason: str) -> None:
    if statements and set(parser.warnings(instance.run(statements))) & set(DEFERRING):
        _owe(instance, [reason])


def _owe(instance: clp.Instance, reasons: List[str]) -> None:
    """Until the instance has started anew."""
    engine, owed = running.engine(instance.owner), records.load(_owed_path(instance.owner))
    if reasons and engine:
        earlier = owed["for"] if owed and owed["engine"] == engine else []
        records.save(_owed_path(instance.owner), {"engine": engine, "for": [*earlier, *reasons]})


def _not_in_force(wishes: Record, state: Record) -> List[str]:
    return [
        name
        for database, kind, name, _value in plan.flat(wishes)
        if kind in ("dbm", "config") and name in (state["databases"][database] if database else state)["deferred"]
    ]


def _advisor_script(inputs: Record, apply: Optional[str] = None) -> List[str]:
    return [
        statement
        for name, own in inputs.items()
        for statement in (
            f"echo == {name}",
            f"connect to {name}",
            plan.advisor_statement(own, apply or own["apply"]),
            "connect reset",
        )
    ]


def _advice(instance: clp.Instance, inputs: Record) -> Dict[str, Record]:
    sections = instance.run(_advisor_script(inputs, "none")).split("== ")[1:] if inputs else []
    return {name: parser.advice(text) for name, text in zip(inputs, sections)}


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
