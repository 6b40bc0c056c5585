# SPDX-License-Identifier: GPL-3.0-or-later
"""Every kind of finding, by its stable id."""

from typing import Optional

from .._base.shapes import TypedDict
from .kinds import audits, benchmarks, endpoints, hardware, master_keys, middleware, privileges, rollout

SEVERITIES = ("error", "warning", "info")


class Finding(TypedDict):
    id: str
    subject: Optional[str]
    seen: str
    severity: str
    title: str
    why: str
    fix: str


BY_TOPIC = {
    each.TOPIC: each.KINDS
    for each in (endpoints, privileges, hardware, master_keys, middleware, rollout, audits, benchmarks)
}
KINDS = {name: kind for kinds in BY_TOPIC.values() for name, kind in kinds.items()}


def finding(finding_id: str, subject: Optional[str], seen: str, severity: Optional[str] = None) -> Finding:
    usual, title, why, fix, _other_fix = KINDS[finding_id]
    return Finding(id=finding_id, subject=subject, seen=seen, severity=severity or usual, title=title, why=why, fix=fix)
