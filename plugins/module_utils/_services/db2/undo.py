# SPDX-License-Identifier: GPL-3.0-or-later
"""Restoring an instance's settings. Only pools need a connection, and a value that cannot go back stops no other."""

import contextlib
from typing import Callable, Dict, Iterator, List, Mapping

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._engine.undo import steps
from ..._ledger.changes import Change
from . import clp, guards, plan, restarts, running


def undoers(change: Change) -> steps.Undoers:
    """The first step of an instance undoes all of its entries, so that it restarts once at most."""
    planned: Dict[str, List[Record]] = {}
    problems: Dict[str, List[str]] = {}

    def undo(entry: Record) -> None:
        owner = entry["instance"]
        if owner not in problems:
            problems[owner] = Reversal(change, planned[owner]).carry_out()
        if problems[owner]:
            raise HostError(" ".join(problems[owner]))

    def step(entry: Record) -> steps.Step:
        planned.setdefault(entry["instance"], []).append(entry)
        return steps.apart(undo, "restore the settings of the Db2 instance {instance}")(entry)

    return {"db2": step}


class Reversal:
    def __init__(self, change: Change, newest_first: List[Record]) -> None:
        self.change, self.entries = change, newest_first
        self.instance = clp.Instance(newest_first[0]["instance"])
        self.before = _merged([entry["before"] for entry in newest_first])
        self.problems: List[str] = []

    def carry_out(self) -> List[str]:
        """Returns what did not go back."""
        instance, owner, oldest = self.instance, self.instance.owner, self.entries[-1]
        engine = running.engine(owner)
        restarts.forget_untried(owner, [entry["run"] for entry in self.entries])
        differing = plan.differences(self._parameters([]), instance.read([]))
        with self._noting_failure():
            restarts.set_variables(instance, differing["registry"])
        self._update(differing["dbm"], lambda some: restarts.run(instance, plan.update("", some)))
        if not engine:  # it did not come up with the new values
            instance.restart()
        elif engine == oldest.get("engine") and not self.problems:  # they never came into force
            restarts.owe_only(owner, oldest["owed"])
        for name in self.before["databases"]:
            with self._noting_failure():
                self._configuration(name)

        # A database may open only once the instance has restarted with its old settings.
        closed = [name for name in self.before["databases"] if not instance.connects(name)]
        self._put_in_force([name for name in self.before["databases"] if name not in closed])
        if closed:
            with self._noting_failure():
                self._put_in_force(closed)
        return list(dict.fromkeys(self.problems))

    def _configuration(self, name: str) -> None:
        state = self.instance.read([name], connect=False)
        held = state["databases"][name]
        config = plan.differences(self._parameters([name]), state)["databases"][name]["config"]
        try:
            guards.require_still_open(name, held["config"], config)
        except HostError as refusal:
            self.problems.append(str(refusal))
            config = {each: value for each, value in config.items() if each not in guards.ARCHIVE_METHODS}
        for entry in self.entries:
            folder = entry["after"]["databases"].get(name, {"config": {}})["config"].get("NEWLOGPATH")
            if folder and plan.logs_are_in(folder, held):
                self.problems.append(f"The logs of {name} stay in {held['log_path']}. Move them with NEWLOGPATH.")
        online = bool(config) and self.instance.connects(name)

        def send(some: Mapping[str, str]) -> None:
            update = plan.update(name, some)
            self.instance.run(plan.connected(name, update) if online else update)

        self._update(config, send)

    def _update(self, changes: Dict[str, str], send: Callable[[Mapping[str, str]], None]) -> None:
        """Together, since values can depend on one another, and failing that one by one."""
        try:
            if changes:
                send(changes)
        except HostError:
            for name, value in changes.items():
                with self._noting_failure(f"{name} was not restored. "):
                    send({name: value})

    def _put_in_force(self, names: List[str]) -> None:
        """The pools go back first. Db2's view says which of the databases' parameters wait."""
        state = self.instance.read(names)
        for name in names:
            held = state["databases"][name]["buffer_pools"]
            sizes = self.before["databases"][name]["buffer_pools"].items()
            if sizes and self.instance.standbys([name]):
                self.problems.append(f"{name} is an HADR standby now. Resize its buffer pools on the primary.")
            pools = {pool: size for pool, size in sizes if held.get(pool, size) != size}  # one may have been dropped
            with self._noting_failure():
                restarts.run(self.instance, plan.connected(name, plan.resize(pools)))
        settings = self._parameters(names)
        unmet = [name for _database, _kind, name, _value in plan.flat(plan.differences(settings, state))]
        if unmet and not self.problems:
            self.problems.append(f"Db2 did not keep the old value of {', '.join(unmet)}.")
        restarts.make_if_due(self.change, self.instance, settings, state)

    def _parameters(self, names: List[str]) -> Record:
        """The old settings of the instance and of these databases, without their pools."""
        databases = {name: {**self.before["databases"][name], "buffer_pools": {}} for name in names}
        return {**self.before, "databases": databases}

    @contextlib.contextmanager
    def _noting_failure(self, opening: str = "") -> Iterator[None]:
        try:
            yield
        except HostError as failure:
            self.problems.append(f"{opening}{failure}")


def _merged(settings: List[Record]) -> Record:
    """The last value of each counts."""
    merged: Record = {"registry": {}, "dbm": {}, "databases": {}}
    for database, kind, name, value in (row for each in settings for row in plan.flat(each)):
        own = merged["databases"].setdefault(database, {"config": {}, "buffer_pools": {}}) if database else merged
        own[kind][name] = value
    return merged
