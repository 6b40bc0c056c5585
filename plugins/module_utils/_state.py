# SPDX-License-Identifier: GPL-3.0-or-later
"""Versioned JSON records under the host's state folder, readable by root alone."""

import glob
import json
import os
import time
from typing import Any, Dict, List, Optional

from . import _files
from ._errors import HostError

ROOT = "/var/lib/zlinux-crypto"
FORMAT = 1

Record = Dict[str, Any]


def path(*parts: str) -> str:
    return os.path.join(ROOT, *parts)


def holds(location: str) -> bool:
    return location.startswith(ROOT + os.sep)


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def prepare() -> None:
    _files.make_folder(ROOT, 0o700)


def as_file(record: Record) -> _files.FileState:
    text = json.dumps({**record, "format": FORMAT}, indent=1, sort_keys=True)
    return _files.FileState(text.encode() + b"\n", mode=0o600)


def load(location: str) -> Optional[Record]:
    text = _files.read_text(location)
    if text is None:
        return None
    try:
        record: Record = json.loads(text)
        version = record.pop("format")
    except (ValueError, KeyError, TypeError, AttributeError):
        raise HostError(f"{location} is damaged. Restore it from a backup, or move it away.") from None
    if version != FORMAT:
        raise HostError(f"{location} has format {version}, which a later release wrote. Upgrade zlinux.crypto.")
    return record


def load_all(folder: str) -> List[Record]:
    records = (load(location) for location in sorted(glob.glob(path(folder, "*.json"))))
    return [record for record in records if record is not None]


def save(location: str, record: Record) -> None:
    prepare()
    _files.write_state(location, as_file(record))
