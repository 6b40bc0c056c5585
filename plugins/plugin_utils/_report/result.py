# SPDX-License-Identifier: GPL-3.0-or-later
"""One host's result. It is put together from named fields, never from a module's raw result.

Ansible imports this in a fork for every host and task, so the rules are imported only where they are used.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

from ...module_utils._base.shapes import Record, TypedDict
from ...module_utils._ledger.records import now
from ...module_utils._rules.catalogue import SEVERITIES, Finding, finding
from .._ciphers.groups import Groups

if TYPE_CHECKING:
    from ...module_utils._base.probed import Probed
    from ...module_utils._rules import endpoints as endpoint_rules
    from ...module_utils._rules import judging
    from .._findings import leftovers as leftover_rules
    from . import key_inventory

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
    undone: list[str]
    not_undone: list[str]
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


@dataclass(frozen=True)
class Expectations:
    tokens: list[Record]
    expiry_days: int | endpoint_rules.Renewing
    legacy_allowed: bool
    cards_kept_offline: Sequence[str] = ()
    certificates: Sequence[Record] = ()
    declared: leftover_rules.Declared | None = None
    trusted_pem: str | None = None
    master_key_group: str | None = None
    needs_no_endpoint: bool = False  # what is declared was examined without one, as a database is
    declarations: key_inventory.Declarations | None = None
    groups: Groups = field(default_factory=Groups)

    @property
    def on_host(self) -> judging.Expected:
        from ...module_utils._rules import judging
        from .._inventory.roles import LOGGED_ERRORS

        return judging.Expected(
            self.tokens, self.certificates, self.expiry_days, self.cards_kept_offline, LOGGED_ERRORS
        )


def verified(
    name: str, gathered: Record, endpoints: list[Probed], expectations: Expectations, changes: list[str]
) -> HostResult:
    from .evaluation import evaluate

    return evaluate(name, gathered, endpoints, expectations, changes)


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
