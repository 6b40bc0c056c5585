# SPDX-License-Identifier: GPL-3.0-or-later
"""What became of a host in this run, added to its result."""

from pathlib import Path

from ...module_utils._base.shapes import Record
from ...module_utils._rules import host as host_rules
from ...module_utils._rules.catalogue import finding
from .. import _notes, _this_run
from .._inventory import blanks
from .._inventory.resolver import Inventory
from .._notes import Progress
from .._report import result as results
from .._report import store
from .._report.result import HostResult

FAILING = ("fail", "unreachable")


def save(folder: Path, result: HostResult, playbook: str | None) -> None:
    """Writes the result into the report's folder, and notes it for the run's later tasks."""
    result.update({"run": _this_run.run_id(), "playbook": playbook})
    if result["status"] in FAILING and playbook not in (None, "verify", "discover"):
        result.setdefault("outcome", "unreachable" if result["status"] == "unreachable" else "failed")
    store.save_result(folder, result)
    _notes.RESULT.set(result["name"], result)


def summary(result: HostResult) -> Record:
    """What a playbook registers as `zlinux_result`."""
    errors = [f"{each['title']}: {each['seen']}" for each in result["findings"] if each["severity"] == "error"]
    kinds = ", ".join(dict.fromkeys(each["id"] for each in result["findings"] if each["severity"] == "error"))
    return {
        "changed": False,
        "msg": " ".join(errors),
        "brief": f"{kinds}: see the errors below, and the report.",
        "status": result["status"],
        "findings": result["findings"],
    }


def add_blanks(result: HostResult, inventory: Inventory) -> None:
    sentences = blanks.sentences(inventory)
    results.add_findings(result, [finding("key-left-empty", path, each) for path, each in sentences.items()])


def add_pending(result: HostResult, progress: Progress) -> None:
    """Adds the pending changes that verification has not found in the host's records."""
    found = {each["subject"] for each in result["findings"] if each["id"] == "change-pending"}
    waiting = {each["subject"]: each for each in progress.pending if each["subject"] not in found}
    results.add_findings(result, [host_rules.pending(each) for each in waiting.values()])


def add_files(result: HostResult, progress: Progress) -> None:
    """Adds the requests that wait for a CA, and the archives that the run has made."""
    if progress.requests:
        result["requests"] = list(progress.requests.values())
    if progress.archives:
        result["archives"] = progress.archives


def add_drift(result: HostResult, progress: Progress) -> None:
    """Turns the changes of a run in check mode into predictions."""
    waiting = [f"{each['change']} ({each['subject']})" for each in progress.pending]
    drift = list(dict.fromkeys([*result["changes"], *waiting]))
    result.update({"changes": [], "undone": [], "drift": drift})
    if result["status"] not in FAILING:
        result["outcome"] = "drifted" if drift else "in-sync"
    if drift and result["playbook"] == "site":
        said = [f"{each}, once it no longer waits" if each in waiting else each for each in drift]
        results.add_findings(result, [finding("drift", None, f"A real run would: {'; '.join(said)}.")])


def add_rollback(result: HostResult, answer: Record) -> None:
    """`answer` is that of the step `rollback`."""
    result.update({"undone": answer["undone"], "not_undone": answer["not_undone"]})
    results.add_findings(result, [finding("not-rolled-back", None, each) for each in answer["obstacles"]])
