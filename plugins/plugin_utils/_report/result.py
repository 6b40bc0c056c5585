# SPDX-License-Identifier: GPL-3.0-or-later
"""One host's result. It is put together from named fields, never from a module's raw result."""

from collections.abc import Iterable
from typing import Any, cast

from ...module_utils._base.shapes import Record, TypedDict
from ...module_utils._ledger.records import now
from ...module_utils._rules.catalogue import SEVERITIES, Finding, finding

SCHEMA = 1
STATUSES = ("fail", "unreachable", "warn", "pass")
ENDPOINT_FIELDS = (
    *("name", "host", "port", "server_name", "expect", "verdict", "evidence", "reason", "refuted", "refutations"),
    *("handshakes", "failed_handshakes", "bursts", "counters", "measurement", "bulk"),
    *("protocol", "suite", "protocols", "suites", "resumption", "certificate", "awaiting_certificate"),
    *("groups", "hybrid"),
)


class OptionalInResult(TypedDict, total=False):
    hipersockets: list[Record]
    master_keys: Record | None
    key_inventory: Record
    run: str
    playbook: str | None
    outcome: str
    drift: list[str]
    plan: str
    earlier: bool  # only in a report: the host was not part of its run
    client_changes: list[str]
    undone: list[str]
    not_undone: list[str]
    requests: list[Record]
    archives: list[Record]
    audit: Record
    benchmark: Record
    discovery: Record


class HostResult(OptionalInResult):
    schema: int
    name: str
    generated: str
    status: str
    machine: Record | None
    hardware: Record | None
    tokens: list[Record]
    endpoints: list[Record]
    findings: list[Finding]
    changes: list[str]


def failed(name: str, message: str, unreachable: bool, changes: list[str]) -> HostResult:
    result = new(name, [finding("host-unreachable" if unreachable else "run-failed", None, message)], changes=changes)
    return {**result, "status": "unreachable"} if unreachable else result


def add_findings(result: HostResult, more: Iterable[Finding]) -> None:
    findings = sorted([*result["findings"], *more], key=lambda each: SEVERITIES.index(each["severity"]))
    worst = findings[0]["severity"] if findings else ""
    result["findings"] = findings
    if result["status"] != "unreachable":
        result["status"] = {"error": "fail", "warning": "warn"}.get(worst, "pass")


def new(name: str, findings: list[Finding], **fields: Any) -> HostResult:
    result: HostResult = {
        "schema": SCHEMA,
        "name": name,
        "generated": now(),
        "status": "pass",
        "machine": None,
        "hardware": None,
        "tokens": [],
        "endpoints": [],
        "findings": [],
        "changes": [],
        **cast(OptionalInResult, fields),
    }
    add_findings(result, findings)
    return result
