# SPDX-License-Identifier: GPL-3.0-or-later
"""The sites whose virtual hosts the user has yet to give their line. Until then they are not expected to answer.

This is kept beside the registry, so that the run which first sees the line has nothing to change.
"""

import os
from typing import Dict, List, Optional

from .._base.stored import Endpoint, Service
from .._system import config_search, disk
from . import records, registry


def note(unit: str, lines: Dict[str, str]) -> None:
    if not lines:
        disk.remove(_path(unit))
    else:  # its time tells which of the user's files are newer
        records.save(_path(unit), {"lines": lines})


def line_of(endpoint: str) -> Optional[str]:
    found = (_line(each, endpoint) for each in registry.services())
    return next(filter(None, found), None)


def answering(entry: Optional[Service]) -> List[Endpoint]:
    """The endpoints that have to answer."""
    return [each for each in entry["endpoints"] if not _line(entry, each["name"])] if entry else []


def _line(entry: Service, endpoint: str) -> Optional[str]:
    """None once the user has written it, also before the role has run again."""
    name, unit = endpoint.partition("/")[0], entry["unit"]
    site = entry.get("adopted", {}).get(name)
    line = _lines(unit).get(name) if site and site.get("include_only") else None
    if not (site and line) or any(config_search.naming(site["file"], site["main"], os.path.getmtime(_path(unit)))):
        return None
    return line


def _lines(unit: str) -> Dict[str, str]:
    return dict((records.load(_path(unit)) or {"lines": {}})["lines"])


def _path(unit: str) -> str:
    return records.path("awaited", unit + ".json")
