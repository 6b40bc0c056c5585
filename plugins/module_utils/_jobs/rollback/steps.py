# SPDX-License-Identifier: GPL-3.0-or-later
"""The reversal of each kind of entry that is not a file."""

import functools
import os
from typing import Callable, Dict, Iterator, List, NamedTuple, Optional

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._engine import selinux_policy
from ..._hardware import ap, card_device
from ..._ledger.changes import Change
from ..._services.db2 import clp
from ..._services.db2 import converge as db2
from ..._services.websphere import login, wsadmin
from ..._stack.channel import dasd, qeth
from ..._system import accounts, commands, sysfs, systemd
from .history import sentence

KEPT = {
    "packages": "Packages are not removed",
    "module": "A kernel module stays loaded until the next boot",
    "group": "A group is not removed, since files may belong to it",
    "setting": "A token's folder is never changed back",
    "token": "Tokens and their keys stay",
    "pin": "A PIN is never put back",
    "key_file": "Keys stay",
}


class Step(NamedTuple):
    entries: List[Record]
    action: str
    undo: Callable[[], object]
    redo: Optional[Callable[[], object]] = None
    beneath_services: bool = True  # else it is done once they run again, and its failure does not disturb them


def plan(change: Change, entries: List[Record], kept: List[str], obstacles: List[str]) -> List[Step]:
    """Newest first. What has no step is added to `kept` or `obstacles`."""
    steps = list(_attributes([entry for entry in entries if entry["type"] == "sysfs"], obstacles))
    for entry in reversed(entries):
        kind = "device" if entry["type"] == "setting" and entry["name"] == ap.DEVICE else entry["type"]
        if kind == "qeth" and "bounce_interfaces" not in change.allowed:
            change.report_pending(entry["device"], "put its settings back", "bounce_interfaces in zlinux_allow")
        elif kind in STEPS:
            steps.append(STEPS[kind](change, entry))
        elif kind not in ("sysfs", "start"):
            kept.append(f"{KEPT.get(kind, 'This release cannot undo it')}: a run {sentence(entry)}.")
    return steps


def _attributes(entries: List[Record], obstacles: List[str]) -> Iterator[Step]:
    """A mask is changed by differences, which each go back by themselves. Of other values the first counts."""
    for entry in reversed(entries):
        path, before, after = entry["path"], entry["before"], entry["after"]
        chain = [each for each in entries if each["path"] == path]
        if os.path.basename(path) in ("apmask", "aqmask"):
            yield _attribute([entry], path, before, after)
        elif entry is chain[0]:
            current = (sysfs.read(path) or before).split()
            if current in (before.split(), *(each["after"].split() for each in chain)):
                yield _attribute(chain, path, before, " ".join(current))
            else:
                obstacles.append(f"{path} stays, because someone else has changed it since the collection did.")


def _attribute(entries: List[Record], path: str, before: str, after: str) -> Step:
    def write(value: str) -> None:
        if os.path.exists(path) and before.split() != after.split():
            sysfs.write(path, value)

    # The kernel reports -1 until a default domain is chosen, and does not take it.
    undo = functools.partial(write, after if before == "-1" else before)
    action = f"leave {path} until the next boot" if before == "-1" else f"write {before} to {path}"
    return Step(entries, action, undo, functools.partial(write, after))


def _group_member(_change: Change, entry: Record) -> Step:
    who = entry["user"], entry["group"]
    return Step([entry], "remove {} from {}".format(*who), lambda: accounts.leave(*who), lambda: accounts.join(*who))


def _unit(_change: Change, entry: Record) -> Step:
    unit = entry["unit"]
    return Step([entry], f"disable {unit}", lambda: systemd.disable(unit), lambda: systemd.enable(unit))


def _device(_change: Change, entry: Record) -> Step:
    def put(settings: Record) -> None:
        if card_device.describe() is not None:
            os.chown(ap.DEVICE, -1, accounts.group_id(settings["group"]) or 0)
            os.chmod(ap.DEVICE, int(settings["mode"], 8))

    action = f"give {ap.DEVICE} the group {entry['before']['group']} and mode {entry['before']['mode']}"
    return Step([entry], action, lambda: put(entry["before"]), lambda: put(entry["after"]))


def _command(_change: Change, entry: Record) -> Step:
    undo = functools.partial(commands.run, entry["undo"], check=False)
    return Step([entry], f"run {' '.join(entry['undo'])}", undo, beneath_services=False)


def _db2(change: Change, entry: Record) -> Step:
    def undo() -> None:
        db2.undo(entry)
        db2.restart_if_due(change, clp.Instance(entry["instance"]), [])

    return Step([entry], f"put back the settings of the Db2 instance {entry['instance']}", undo, beneath_services=False)


def _by(
    undo: Callable[[Record], None], action: str, beneath_services: bool = False
) -> Callable[[Change, Record], Step]:
    return lambda _change, entry: Step([entry], action.format(**entry), lambda: undo(entry), None, beneath_services)


STEPS: Dict[str, Callable[[Change, Record], Step]] = {
    "group_member": _group_member,
    "unit": _unit,
    "device": _device,
    "command": _command,
    "db2": _db2,
    "websphere": _by(wsadmin.undo, "put back WebSphere's settings", beneath_services=True),
    "websphere_login": _by(login.undo, "take the login out of {path}"),
    "selinux": _by(selinux_policy.undo, "put back SELinux's ports, labels and booleans"),
    "qeth": _by(qeth.undo, "put back the settings of the network device {device}"),
    "dasd": _by(dasd.undo, "take the alias {device} offline"),
}


def run_apart(step: Step, obstacles: List[str]) -> bool:
    """For a step that nothing else depends on."""
    try:
        step.undo()
    except (HostError, OSError) as failure:
        obstacles.append(f"It was not possible to {step.action}: {failure}")
        return False
    return True
