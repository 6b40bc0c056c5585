# SPDX-License-Identifier: GPL-3.0-or-later
"""The sites whose virtual hosts the user has yet to give their line. Until then they are not expected to answer.

This is kept beside the registry, so that the run which first sees the line has nothing to change.
"""

from typing import Dict, List, Optional

from .._base.stored import Endpoint, Service
from .._system import disk
from . import records, registry


def note(unit: str, lines: Dict[str, str]) -> None:
    if not lines:
        disk.remove(_path(unit))
    elif _lines(unit) != lines:
        records.save(_path(unit), {"lines": lines})


def line_of(endpoint: str) -> Optional[str]:
    found = (_line(each, endpoint) for each in registry.services())
    return next(filter(None, found), None)


def answering(entry: Optional[Service]) -> List[Endpoint]:
    """The endpoints that have to answer."""
    return [each for each in entry["endpoints"] if not _line(entry, each["name"])] if entry else []


def _line(entry: Service, endpoint: str) -> Optional[str]:
    site, adopted = endpoint.partition("/")[0], entry.get("adopted", {})
    return _lines(entry["unit"]).get(site) if site in adopted and adopted[site].get("include_only") else None


def _lines(unit: str) -> Dict[str, str]:
    return dict((records.load(_path(unit)) or {"lines": {}})["lines"])


def _path(unit: str) -> str:
    return records.path("awaited", unit + ".json")
