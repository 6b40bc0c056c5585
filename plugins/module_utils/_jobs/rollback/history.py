# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading the journal: which runs to go back over, and the entries that no undo has reversed."""

from typing import List, Set, Tuple

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._base.stored import Entry, Run
from ..._ledger import debts, journal

LAST, FIRST, CURRENT = "last", "first", "current"
# A rollback's own entries, a token's backup, a repair and a challenge do not count as changes to roll back.
BOOKKEEPING = ("undo", "token", "repair")


def is_change(run: Run) -> bool:
    return any(entry["type"] not in BOOKKEEPING and "temporary" not in entry for entry in run["entries"])


def standing(chosen: List[Run], every: List[Run]) -> List[Entry]:
    """An undo is noted before it is done, so what an interrupted one was about still stands."""
    undos = [journal.details(entry) for run in every for entry in run["entries"] if entry["type"] == "undo"]
    undone = _names([each for undo in undos for each in undo["entries"]])
    undone -= _names([entry for debt in debts.load_all() for entry in debt["entries"]])
    entries = [entry for run in chosen for entry in run["entries"] if entry["type"] != "undo"]
    return [entry for entry in entries if (entry["run"], entry["number"]) not in undone]


def since(target: str, current: str, every: List[Run]) -> List[Run]:
    """The runs to reverse. There are none on a host that has since done no more than answer challenges."""
    chosen = _since(target, current, every)
    has_answered = any("temporary" in entry for run in chosen for entry in run["entries"])
    return [] if has_answered and target not in (CURRENT, FIRST) and not any(map(is_change, chosen)) else chosen


def _since(target: str, current: str, every: List[Run]) -> List[Run]:
    """A run that changed nothing on this host is ordered by the time in its id."""
    names = [run["run"] for run in every]
    if target == CURRENT:
        return [run for run in every if run["run"] == current]
    if target == FIRST:
        return every
    if target == LAST:
        target = next((run["run"] for run in reversed(every) if is_change(run) and "folded" not in run), "")
        return every[names.index(target) :] if target else []
    if target in names and target != journal.FOLDED:
        return every[names.index(target) :]
    if any(target <= max(run["folded"]) for run in every if run.get("folded")):
        raise HostError(
            f"The run {target} is too old: the journal has merged it with other runs. Name a later one, or `first`."
        )
    unplaced = [run for run in every[-1:] if journal.is_lost(run)]
    return [run for run in every if run["run"] > target and "folded" not in run] or unplaced


def describe() -> List[Record]:
    every = journal.runs()
    return [
        {
            "run": run["run"],
            "started": run["started"],
            "standing": list(dict.fromkeys(map(sentence, standing([run], every)))),
        }
        for run in every
        if is_change(run)
    ]


def sentence(journalled: Entry) -> str:
    entry = journal.details(journalled)
    if entry["type"] == "file":
        return f"{'removed' if entry['after'] is None else 'wrote'} {entry['path']}"
    if entry["type"] == "packages":
        return "installed " + ", ".join(entry["names"])
    return SENTENCES.get(entry["type"], "made a change of the kind {type}").format(**entry)


SENTENCES = {
    "sysfs": "wrote {after} to {path}",
    "setting": "changed the group and mode of {name}",
    "repair": "corrected the owner and mode of {path}",
    journal.LOST: "made changes whose record is lost",
    "group": "created the group {group}",
    "group_member": "added {user} to {group}",
    "unit": "enabled {unit}",
    "disable": "disabled {unit}",
    "start": "started {unit}",
    "stop": "stopped {unit}",
    "command": "ran a command to {action}",
    "module": "loaded the kernel module {name}",
    "token": "wrote to the token {token}",
    "pin": "set a PIN of the token {label!r}",
    "key_file": "made the key {path}",
    "key_file_removed": "removed the key from {path}",
    "key_removed": "destroyed {key}, after the backup {backup}",
    "selinux": "changed SELinux's policy",
    "websphere": "changed WebSphere's settings",
    "websphere_login": "wrote WebSphere's login to {path}",
    "db2": "changed the Db2 instance {instance}",
    "monitor": "changed the monitor's timer",
    "qeth": "changed the network device {device}",
    "dasd": "set the alias {device} online",
}


def _names(entries: List[Entry]) -> Set[Tuple[str, int]]:
    return {(entry["run"], entry["number"]) for entry in entries}
