# SPDX-License-Identifier: GPL-3.0-or-later
"""Every kind of finding, by its stable id. Their texts are in kinds.txt."""

import re
from pathlib import Path
from typing import NamedTuple

from ...module_utils._base.shapes import TypedDict

SEVERITIES = ("error", "warning", "info")
ENTRY = re.compile(rf"([\w-]+) \(({'|'.join(SEVERITIES)})\): (.+)\n  Why: (.+)\n  Fix: (.+)")


class Kind(NamedTuple):
    severity: str
    title: str
    why: str
    fix: str


class Finding(TypedDict):
    id: str
    subject: str | None
    seen: str
    severity: str
    title: str
    why: str
    fix: str


def _topics(text: str) -> dict[str, dict[str, Kind]]:
    """A line that is indented by four continues the one above it."""
    sections = re.findall(r"(?ms)^\[(.+?)\]$(.*?)(?=^\[|\Z)", text.replace("\n    ", " "))
    return {topic: {name: Kind(*texts) for name, *texts in ENTRY.findall(entries)} for topic, entries in sections}


BY_TOPIC = _topics(Path(__file__).with_name("kinds.txt").read_text(encoding="utf-8"))
KINDS = {name: kind for kinds in BY_TOPIC.values() for name, kind in kinds.items()}


def finding(finding_id: str, subject: str | None, seen: str, severity: str | None = None) -> Finding:
    usual, title, why, fix = KINDS[finding_id]
    made = Finding(id=finding_id, subject=subject, seen=seen, severity=severity or usual, title=title, why=why, fix=fix)
    return {**made}  # the call makes a subclass of dict, and Ansible wants plain data
