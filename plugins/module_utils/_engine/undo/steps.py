# SPDX-License-Identifier: GPL-3.0-or-later
"""The reversal of each kind of entry that is not a file. Higher layers bring those of their own kinds."""

import functools
import os
from typing import Callable, Dict, Iterator, List, Mapping, NamedTuple, Optional, Sequence

from ..._base.shapes import Record
from ..._base.stored import Entry
from ..._keys.pkcs11 import read_only
from ..._ledger import journal
from ..._system import accounts, commands, sysfs, systemd
from .. import selinux_policy


class Step(NamedTuple):
    action: str
    undo: Callable[[], object]
    redo: Optional[Callable[[], object]] = None
    beneath_services: bool = True  # else it is done once they run again, and its failure does not disturb them
    before_start: Callable[[], object] = lambda: None  # once the files are back
    entries: Sequence[Entry] = ()


Undoers = Mapping[str, Callable[[Record], Step]]
# These entries need no step: they say whether a service is to run after the undo.
OF_THE_OUTAGE = ("start", "stop")


def plan(entries: Sequence[Entry], undoers: Undoers, obstacles: List[str]) -> List[Step]:
    """Newest first, for the entries that have a step."""
    known = {**UNDOERS, **undoers}
    steps = list(_attributes([entry for entry in entries if entry["type"] == "sysfs"], obstacles))
    for entry in (each for each in reversed(entries) if each["type"] in known):
        steps.append(known[entry["type"]](journal.details(entry))._replace(entries=[entry]))
    return steps


def apart(undo: Callable[[Record], object], action: str) -> Callable[[Record], Step]:
    """For a step that no service depends on. `action` may name the entry's keys in braces."""
    return lambda entry: Step(action.format(**entry), functools.partial(undo, entry), beneath_services=False)


def _attributes(entries: List[Entry], obstacles: List[str]) -> Iterator[Step]:
    """Each relative change to a mask is undone separately. Other attributes get their oldest value back."""
    for entry in reversed(entries):
        path, before, after = (journal.details(entry)[key] for key in ("path", "before", "after"))
        chain = [each for each in entries if journal.details(each)["path"] == path]
        if os.path.basename(path) in ("apmask", "aqmask"):
            yield _attribute([entry], path, before, after)
        elif entry is chain[0]:
            current = (sysfs.read(path) or before).split()
            if current in (before.split(), *(journal.details(each)["after"].split() for each in chain)):
                yield _attribute(chain, path, before, " ".join(current))
            else:
                obstacles.append(
                    f"{path} was not restored, because someone else has changed it since the collection did."
                )


def _attribute(entries: List[Entry], path: str, before: str, after: str) -> Step:
    def write(value: str) -> None:
        if os.path.exists(path) and before.split() != after.split():
            sysfs.write(path, value)

    # The kernel reports -1 until a default domain is chosen, and does not take it.
    undo = functools.partial(write, after if before == "-1" else before)
    action = f"leave {path} until the next boot" if before == "-1" else f"write {before} to {path}"
    return Step(action, undo, functools.partial(write, after), entries=entries)


def _group_member(entry: Record) -> Step:
    who = entry["user"], entry["group"]

    def with_acls(move: Callable[[str, str], None]) -> None:
        move(*who)
        read_only.apply()

    return Step("remove {} from {}".format(*who), lambda: with_acls(accounts.leave), lambda: with_acls(accounts.join))


def _unit(entry: Record) -> Step:
    unit = entry["unit"]
    return Step(f"disable {unit}", lambda: systemd.disable(unit), lambda: systemd.enable(unit))


def _disabled(entry: Record) -> Step:
    unit = entry["unit"]
    return Step(f"enable {unit}", lambda: systemd.enable(unit), lambda: systemd.disable(unit))


def _command(entry: Record) -> Step:
    undo = functools.partial(commands.run, entry["undo"], check=False)
    return Step(f"run {' '.join(entry['undo'])}", undo, beneath_services=False)


UNDOERS: Dict[str, Callable[[Record], Step]] = {
    "group_member": _group_member,
    "unit": _unit,
    "disable": _disabled,
    "command": _command,
    "selinux": apart(selinux_policy.undo, "restore SELinux's ports, labels and booleans"),
}
