# SPDX-License-Identifier: GPL-3.0-or-later
"""What became of a host in this run, added to its result."""

from typing import Any

from ...module_utils._base.probed import Probed
from ...module_utils._base.shapes import Record
from ...module_utils._rules import host as host_rules
from ...module_utils._rules.catalogue import Finding, finding
from ...module_utils._rules.lives import Renewing
from .._findings import pins
from .._findings.leftovers import Declared
from .._inventory import blanks, hardware, system
from .._inventory.resolver import Inventory
from .._issuance import timing
from .._report import evaluation, store
from .._report import result as results
from .._report.key_inventory import Declarations
from .._report.result import HostResult
from . import this_run

FAILING = ("fail", "unreachable")


def judged(
    host: str, inventory: Inventory, facts: Record, endpoints: list[Probed], expiry_days: int | None
) -> HostResult:
    expectations = evaluation.Expectations(
        inventory.token_references(),
        Renewing(timing.suggested_for(inventory, endpoints)) if expiry_days is None else expiry_days,
        inventory.cipher_policy.legacy,
        hardware.cards_kept_offline(inventory.variable),
        inventory.certificate_references(with_pin=False),
        _declared(inventory),
        inventory.trusted_cas(),
        str(inventory.variable("zlinux_master_key_group") or "") or None,
        any(read(inventory.variable) for read in (system.qeth, system.dasd, system.ipsec, system.db2))
        or any(service.entries for service in inventory.services.values()),
        declarations=Declarations(inventory.described_certificates(), inventory.described_endpoints()),
        groups=inventory.cipher_policy.groups,
    )
    result = evaluation.evaluate(host, facts, endpoints, expectations, this_run.notes("changes", host))
    add_blanks(result, blanks.sentences(inventory))
    results.add_findings(result, list(pins.check(host, inventory.variable("zlinux_tokens") or {})))
    return result


def _declared(inventory: Inventory) -> Declared:
    going = inventory.retirement()
    return Declared(
        [*inventory.token_references(), *going.get("tokens", [])],
        [*inventory.certificate_references(with_pin=False), *going.get("certificates", [])],
        [role for role, service in inventory.services.items() if service.has_work],
    )


def add_blanks(result: HostResult, sentences: dict[str, str]) -> None:
    results.add_findings(result, [finding("key-left-empty", path, each) for path, each in sentences.items()])


def save(dest: str | None, result: HostResult, playbook: str | None) -> None:
    result.update({"run": this_run.run_id(), "playbook": playbook})
    if result["status"] in FAILING and playbook not in (None, "verify", "discover"):
        result.setdefault("outcome", "unreachable" if result["status"] == "unreachable" else "failed")
    store.save_result(store.folder_of(dest), result)
    this_run.note("result", result["name"], [result])


def concluded(result: HostResult, options: Record, playbook: str | None) -> dict[str, Any]:
    """Saves it, and returns the task's own result. `options` are those of `host_result`."""
    save(options["dest"], result, playbook)
    said = summary(result)
    return {**said, "failed": bool(said["msg"]) and options["fail_on_error"]}


def latest(host: str) -> HostResult | None:
    return next(reversed(this_run.notes("result", host)), None)


def summary(result: HostResult) -> dict[str, Any]:
    """What a playbook registers as `zlinux_result`."""
    errors = [f"{each['title']}: {each['seen']}" for each in result["findings"] if each["severity"] == "error"]
    kinds = ", ".join(dict.fromkeys(each["id"] for each in result["findings"] if each["severity"] == "error"))
    return {
        "changed": False,
        "msg": " ".join(errors),
        "brief": f"{kinds}: see the errors above, and the report.",
        "status": result["status"],
        "findings": result["findings"],
    }


def add_pending(result: HostResult) -> None:
    """Verification has already found the pending changes that the host has recorded."""
    found = {each["subject"] for each in result["findings"] if each["id"] == "change-pending"}
    waiting = {
        each["subject"]: each for each in this_run.notes("pending", result["name"]) if each["subject"] not in found
    }
    results.add_findings(result, [host_rules.pending(each) for each in waiting.values()])


def add_files(result: HostResult) -> None:
    """The requests that wait for a CA, and the archives that the run has made."""
    requests = {each["certificate"]: each for each in this_run.notes("requests", result["name"])}
    if requests:
        result["requests"] = list(requests.values())
    if archives := this_run.notes("archives", result["name"]):
        result["archives"] = archives


def add_drift(result: HostResult) -> None:
    """In check mode the changes are predictions."""
    waiting = [f"{each['change']} ({each['subject']})" for each in this_run.notes("pending", result["name"])]
    drift = list(dict.fromkeys([*result["changes"], *waiting]))
    result.update({"changes": [], "undone": [], "drift": drift})
    if result["status"] not in FAILING:
        result["outcome"] = "drifted" if drift else "in-sync"
    if drift and result["playbook"] == "site":
        more = f", and {len(drift) - 3} more" if len(drift) > 3 else ""
        results.add_findings(result, [finding("drift", None, f"A real run would: {'; '.join(drift[:3])}{more}.")])


def add_rollback(result: HostResult, answer: Record) -> None:
    """`answer` is that of the module `rollback`."""
    result.update({"undone": answer["undone"], "not_undone": answer["not_undone"]})
    obstacles: list[Finding] = [finding("not-rolled-back", None, each) for each in answer["obstacles"]]
    results.add_findings(result, obstacles)
