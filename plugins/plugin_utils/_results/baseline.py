# SPDX-License-Identifier: GPL-3.0-or-later
"""The errors that a host had before the run changed it. They fail the run, and are no reason to undo it."""

from ...module_utils._base.shapes import Record
from ...module_utils._rules.catalogue import Finding
from ...module_utils._rules.endpoints import RANK
from .._inventory.resolver import Inventory
from .._report.result import HostResult
from . import verification


def of(host: str, inventory: Inventory, found: Record) -> Record:
    """The `errors` and `verdicts` of a verification. `found` is empty if the host could not be verified."""
    before = verification.judged(host, inventory, found, [], with_expiry=False) if found else None
    return {
        "errors": [_key(each) for each in (before["findings"] if before else []) if each["severity"] == "error"],
        "verdicts": {each["name"]: each["verdict"] for each in (before["endpoints"] if before else [])},
    }


def mark_old_errors(result: HostResult, baseline: Record | None) -> bool:
    """Says so in each error that the baseline has too. Returns whether any error is new."""
    if baseline is None:
        return True
    worse = _worse_endpoints(baseline["verdicts"], result["endpoints"])
    errors = [each for each in result["findings"] if each["severity"] == "error"]
    old = [each for each in errors if _key(each) in baseline["errors"] and each["subject"] not in worse]
    for each in old:
        each["seen"] += " The error was there before this run, so it causes no rollback."
    return len(old) < len(errors)


def _key(error: Finding) -> list[str | None]:
    return [error["id"], error["subject"]]


def _worse_endpoints(was: dict[str, str], after: list[Record]) -> set[str]:
    """The endpoints whose verdict has sunk. One that is merely undecided this time does not count."""
    return {
        each["name"]
        for each in after
        if RANK.get(each["verdict"], 0) < RANK.get(was.get(each["name"], ""), 0)
        and (each["verdict"] in ("down", "software") or was[each["name"]] in each["refuted"])
    }
