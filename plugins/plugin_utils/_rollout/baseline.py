# SPDX-License-Identifier: GPL-3.0-or-later
"""The errors that a host had before the run changed it. They fail the run, and are no reason to undo it."""

from ...module_utils._base.shapes import Record
from ...module_utils._rules.endpoints import RANK
from .._ciphers import catalogue
from .._report.result import HostResult
from . import outcomes, this_run
from .actions import Action


def take(action: Action, found: Record) -> None:
    """`found` is a verification's answer. Where the host cannot be verified yet, every later error counts as new."""
    if "endpoints" in found:
        catalogue.name_suites(found["endpoints"])
        facts = found["ansible_facts"]["zlinux_crypto"]
        before = outcomes.judged(action.host, action.inventory, facts, found["endpoints"], 0)
        this_run.note("baseline", action.host, [before])


def mark_old_errors(result: HostResult) -> bool:
    """Returns whether any error is new."""
    before = next(iter(this_run.notes("baseline", result["name"])), None)
    if before is None:
        return True
    earlier = {(each["id"], each["subject"]) for each in before["findings"] if each["severity"] == "error"}
    worse = _worse_endpoints(before["endpoints"], result["endpoints"])
    errors = [each for each in result["findings"] if each["severity"] == "error"]
    old = [each for each in errors if (each["id"], each["subject"]) in earlier and each["subject"] not in worse]
    for each in old:
        each["seen"] += " The error was there before this run, so it causes no rollback."
    return len(old) < len(errors)


def _worse_endpoints(before: list[Record], after: list[Record]) -> set[str]:
    """One that was below its expectation can still sink further. To be undecided this time is no worse."""
    was = {each["name"]: each["verdict"] for each in before}
    return {
        each["name"]
        for each in after
        if RANK.get(each["verdict"], 0) < RANK.get(was.get(each["name"], ""), 0)
        and (each["verdict"] in ("down", "software") or was[each["name"]] in each["refuted"])
    }
