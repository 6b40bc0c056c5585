# SPDX-License-Identifier: GPL-3.0-or-later
"""Every kind of finding, by its stable id. Their texts are in kinds.yml."""

from pathlib import Path
from typing import NamedTuple

from ansible.module_utils.common.yaml import yaml_load

from ...module_utils._base.shapes import TypedDict

SEVERITIES = ("error", "warning", "info")


class Kind(NamedTuple):
    severity: str
    title: str
    why: str
    fix: str
    fix_if_unmanaged: str | None


class Finding(TypedDict):
    id: str
    subject: str | None
    seen: str
    severity: str
    title: str
    why: str
    fix: str


def _kind(written: dict[str, str]) -> tuple[str, Kind]:
    (heading, title), *_texts = written.items()
    severity, name = heading.split()
    return name, Kind(severity, title, written["why"], written["fix"], written.get("fix_if_unmanaged"))


_WRITTEN = yaml_load(Path(__file__).with_name("kinds.yml").read_bytes())
BY_TOPIC = {topic: dict(map(_kind, kinds)) for topic, kinds in _WRITTEN.items()}
KINDS = {name: kind for kinds in BY_TOPIC.values() for name, kind in kinds.items()}


def finding(finding_id: str, subject: str | None, seen: str, severity: str | None = None) -> Finding:
    usual, title, why, fix, _other_fix = KINDS[finding_id]
    return Finding(id=finding_id, subject=subject, seen=seen, severity=severity or usual, title=title, why=why, fix=fix)
