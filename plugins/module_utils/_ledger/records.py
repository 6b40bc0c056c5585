# SPDX-License-Identifier: GPL-3.0-or-later
"""Versioned JSON records under the host's state folder, readable by root alone."""

import fnmatch
import glob
import json
import os
import time
from typing import List, Mapping, Optional

from .._base.errors import HostError
from .._base.shapes import Record
from .._system import disk

ROOT = "/var/lib/zlinux-crypto"
FORMAT = 1
# What is safe to do without a backup of a damaged record, by a pattern for its path. The first that fits counts.
_TOKEN_IS_HALFWAY = "move it away, and run zlinux.crypto.restore_token before anything else: a change was under way."
WITHOUT_A_BACKUP = {
    "*/journal/*": "move its folder out of the journal. That run can then no longer be undone.",
    "*/backups/*": "move its folder out of the backups. That backup can then no longer be restored.",
    "*/token-change.json": _TOKEN_IS_HALFWAY,
    "*/certificate-change*.json": _TOKEN_IS_HALFWAY,
    "*/pins.json": "check that the inventory has the token's PINs, and move it away. Each PIN is then tried once.",
    "*/renewals/*": "move it away, and run zlinux.crypto.renew_certificate.",
    "*/orders.json": "move it away. The next run places new ACME orders.",
    "/run/*": "delete it once no run is in progress.",
    "*": "move it away, and run zlinux.crypto.site before any other playbook.",
}


class Damaged(HostError):
    def __init__(self, location: str) -> None:
        super().__init__(location)  # so that it survives pickling
        self.location = location

    def __str__(self) -> str:
        advice = next(text for place, text in WITHOUT_A_BACKUP.items() if fnmatch.fnmatch(self.location, place))
        return f"{self.location} is damaged. Restore it from a backup of the host. Without one, {advice}"


def path(*parts: str) -> str:
    return os.path.join(ROOT, *parts)


def holds(location: str) -> bool:
    return location.startswith(ROOT + os.sep)


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def prepare() -> None:
    disk.make_folder(ROOT, 0o700)


def as_file(record: Mapping[str, object]) -> disk.FileState:
    text = json.dumps({**record, "format": FORMAT}, indent=1, sort_keys=True)
    return disk.FileState(text.encode() + b"\n", mode=0o600)


def load(location: str) -> Optional[Record]:
    text = disk.read_text(location)
    if text is None:
        return None
    try:
        record: Record = json.loads(text)
        version = record.pop("format")
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Damaged(location) from None
    if version != FORMAT:
        raise HostError(f"{location} has format {version}, which a later release wrote. Upgrade zlinux.crypto.")
    return record


def load_all(folder: str) -> List[Record]:
    records = (load(location) for location in sorted(glob.glob(path(folder, "*.json"))))
    return [record for record in records if record is not None]


def save(location: str, record: Mapping[str, object]) -> None:
    prepare()
    disk.write_state(location, as_file(record))
