# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether an instance has to restart, and the restart. It is made once for a change, and verified by connecting."""

from typing import Dict, List, Sequence

from ..._base import effects
from ..._base.parsers import db2 as parser
from ..._base.shapes import Record
from ..._base.stored import Entry
from ..._ledger import records
from ..._ledger.changes import Change
from . import clp, plan, running

# The instance has to restart, the database has to be reactivated, and a pool found no memory yet.
DEFERRING = ("SQL1362W", "SQL1363W", "SQL20189W")


def set_variables(instance: clp.Instance, variables: Dict[str, str]) -> None:
    owe(instance.owner, list(variables))
    instance.set_variables(variables)


def run(instance: clp.Instance, statements: Sequence[str]) -> None:
    if statements and set(parser.warnings(instance.run(statements))) & set(DEFERRING):
        owe(instance.owner, ["deferred settings"])


def owed(owner: str) -> List[str]:
    """The reasons for a pending restart. They are dropped once the instance has restarted."""
    return list(_load(owner)["for"])


def owe(owner: str, reasons: Sequence[str]) -> None:
    if reasons:
        _save(owner, {"for": [*owed(owner), *reasons]})


def owe_only(owner: str, reasons: Sequence[str]) -> None:
    _save(owner, {"for": list(reasons)})


def untried(owner: str) -> List[Entry]:
    """The journal's entries of the changes that wait for the restart."""
    return list(_load(owner)["untried"])


def note_untried(owner: str, entries: Sequence[Entry]) -> None:
    if owed(owner):
        _save(owner, {"untried": [*untried(owner), *entries]})


def forget_untried(owner: str, runs: Sequence[str]) -> None:
    _save(owner, {"untried": [entry for entry in untried(owner) if entry["run"] not in runs]})


def make_if_due(change: Change, instance: clp.Instance, settings: Record, state: Record) -> None:
    """Restarts for pending changes, and for those of the settings that are not in force."""
    owner, names = instance.owner, list(settings["databases"])
    lasting = _load(owner)["lasting"]
    reasons = sorted({*owed(owner), *(each[1] for each in _not_in_force(settings, state) if each not in lasting)})
    subject, what = f"db2-{owner}", f"restart the Db2 instance {owner} for {', '.join(reasons)}"
    if not reasons:
        change.settle(subject)
        return
    consent = "restart_databases in zlinux_allow, or a restart by hand"
    has_hadr = any(role != "STANDARD" for role in instance.hadr_roles(names).values())
    waits_for = instance.restart_obstacle(names) if has_hadr or "restart_databases" in change.allowed else consent
    if waits_for:
        change.postpone(subject, what, waits_for, until_reboot=True)
    elif change.begin(what, effects.SERVICES):
        instance.restart()
        # What still differs is Db2's way to show it, and another restart would not help.
        still = _not_in_force(settings, instance.read(names))
        _save(owner, {"lasting": [*(each for each in lasting if each not in still), *still]})
        change.settle(subject)


def _not_in_force(settings: Record, state: Record) -> List[List[str]]:
    """As database, name and value on disk."""
    found = []
    for database, kind, name, _value in plan.flat(settings):
        held = state["databases"][database] if database else state
        found += [[database, name, held[kind][name]]] if kind in ("dbm", "config") and name in held["deferred"] else []
    return found


def _load(owner: str) -> Record:
    """Only `lasting` outlives a start of the instance."""
    record, engine = records.load(_path(owner)) or {}, running.engine(owner)
    fresh = {"engine": engine, "for": [], "untried": [], "lasting": record.get("lasting", [])}
    return {**fresh, **record} if engine and record.get("engine") == engine else fresh


def _save(owner: str, parts: Record) -> None:
    record = _load(owner)
    if record["engine"] and {**record, **parts} != record:
        records.save(_path(owner), {**record, **parts})


def _path(owner: str) -> str:
    return records.path("db2", "restarts", owner + ".json")
