# SPDX-License-Identifier: GPL-3.0-or-later
"""What undoing some entries of the journal restores, and what it has to leave. It changes nothing."""

import os
from typing import Dict, List, Sequence, Set

from ..._base.shapes import Record
from ..._base.stored import Entry, Service
from ..._keys.pkcs11 import guard_bundle, opencryptoki, pin_handover
from ..._ledger import journal, registry
from ..._ledger.changes import Change
from ..._system import disk
from .. import control, reloading, startup
from . import files, steps


class Plan:
    def __init__(
        self, change: Change, entries: Sequence[Entry], undoers: steps.Undoers, pins: Sequence[bytes] = ()
    ) -> None:
        """`pins` are the inventory's, for a token whose PIN no service has any more."""
        self.change = change
        self.kept: List[str] = []
        self.obstacles: List[str] = []  # what was not restored, and needs the user's attention
        self.files = files.plan(entries)
        self.others = [entry for entry in entries if entry["type"] != "file"]
        self.unit_of = _units_by_path(entries, self.services)
        self.leave_what_cannot_go_back()
        self._plan_pin_files(pins)
        self.leave_what_is_still_needed()
        self.steps = steps.plan(self.others, undoers, self.obstacles)

    @property
    def services(self) -> Dict[str, Service]:
        return files.registry_after(self.files)

    @property
    def changing(self) -> List[files.Reversal]:
        return [each for each in self.files.values() if each.current != each.target]

    @property
    def units(self) -> Set[str]:
        """The services that it concerns."""
        found = {self.unit_of.get(each.path, "") for each in self.changing}
        found |= {entry.get("unit", "") for entry in self.others if entry["type"] != "unit"} - {opencryptoki.UNIT}
        if opencryptoki.UNIT in found:
            found |= set(registry.consumers(opencryptoki.library() or ""))
        return {unit for unit in found if unit and (not unit.endswith(control.SUFFIX) or unit in self.scripts)}

    @property
    def scripts(self) -> Dict[str, Record]:
        """How to run the servers that systemd does not, also one that only this undo makes ours again."""
        entries = [*self.services.values(), *registry.services()]
        return {each["unit"]: {**each["scripts"], "log": each.get("log")} for each in entries if "scripts" in each}

    @property
    def reloading(self) -> Set[str]:
        """Those of `units` for which a reload is enough."""
        after = self.services
        # SELinux's policy is restored once they run again.
        others = {entry.get("unit") for entry in self.others if entry["type"] not in ("unit", "selinux")}
        if opencryptoki.UNIT in self.units:
            return set()
        return {
            unit
            for unit in self.units - others
            if reloading.takes_up(
                [each.path for each in self.changing if self.unit_of.get(each.path) == unit],
                registry.service(unit),
                after.get(unit),
            )
        }

    @property
    def coming(self) -> startup.Coming:
        """The keys that are put back in use."""
        return {}

    @property
    def were_stopped(self) -> Set[str]:
        return self._first_met_with("start")

    @property
    def were_running(self) -> Set[str]:
        """Those that the collection has shut down since."""
        return self._first_met_with("stop")

    def _first_met_with(self, kind: str) -> Set[str]:
        oldest = {each["unit"]: each["type"] for each in reversed(self.others) if each["type"] in steps.OF_THE_OUTAGE}
        return {unit for unit, first in oldest.items() if first == kind}

    def hold(self, unit: str, reason: str) -> None:
        """Half of a service's files would not work, so all of them stay."""
        self.files = {path: each for path, each in self.files.items() if self.unit_of.get(path) != unit}
        self.others = [entry for entry in self.others if entry.get("unit") != unit]
        self.obstacles.append(f"{unit} was not rolled back, because {reason}")

    def leave_what_cannot_go_back(self) -> None:
        for each in [each for each in self.files.values() if each.edited]:
            how = "changed" if each.current else "moved or removed"
            reason = f"someone else has {how} {each.path} since the collection wrote it."
            if each.path in self.unit_of:
                self.hold(self.unit_of[each.path], reason)
            else:
                self.obstacles.append(f"A file was not overwritten, because {reason}")

    def leave_what_is_still_needed(self) -> None:
        """Once it is known which services stay. They share the guard, and one that stays may need today's."""
        guard = self.files.get(guard_bundle.PATH)
        if guard and (self.obstacles or not guard.target) and any(each["tokens"] for each in self.services.values()):
            del self.files[guard.path]

    def _plan_pin_files(self, declared: Sequence[bytes]) -> None:
        """They are written anew with today's PIN, in the places and forms that the earlier configuration had."""
        rebuilt = set()
        for unit, entry in self.services.items():
            for used in entry["tokens"]:
                moves = registry.path(unit) in self.files
                touched = moves or any(each["path"] in self.files for each in used["pin_files"])
                pin = pin_handover.proved_pin(used["id"], declared) if touched else None
                if pin is None and moves:
                    self.hold(unit, f"the user PIN of the token {used['label']!r} is not known. Declare the token.")
                    break
                states = pin_handover.files(used["pin_files"], pin, self.change.check_mode) if pin else {}
                for path, state in states.items():
                    current, entries = disk.read_state(path), self.files[path].entries if path in self.files else []
                    self.files[path] = files.Reversal(path, current, disk.inherit(state, current), entries, False, True)
                    self.unit_of[path] = unit
                    rebuilt.add(path)
        for each in self.files.values():
            if each.secret and each.target and each.path not in rebuilt:
                self.kept.append(f"{each.path} keeps its present content, since the journal holds no copy of a secret.")


def _units_by_path(entries: Sequence[Entry], after: Dict[str, Service]) -> Dict[str, str]:
    """Not every entry names its file's unit, so the registry is asked too."""
    units = {os.path.realpath(opencryptoki.CONFIG): opencryptoki.UNIT}
    for service in [*registry.services(), *after.values()]:
        units.update(dict.fromkeys([*service["files"], registry.path(service["unit"])], service["unit"]))
    units.update({entry["path"]: entry["unit"] for entry in journal.of_files(entries) if "unit" in entry})
    return units
