# SPDX-License-Identifier: GPL-3.0-or-later
"""The DASD devices that are online, and which aliases serve each."""

import glob
import os
from typing import List, Optional

from ..._base.facts import Dasd, DasdDevice
from ..._base.shapes import Record
from ..._system import sysfs


def describe() -> Dasd:
    """A device says whether it is an alias only while it is online."""
    ids = sorted(os.path.basename(os.path.dirname(found)) for found in glob.glob(path("*", "uid")))
    online = [each for each in ids if read(each, "online") == "1"]
    devices = [{"id": each, "alias": read(each, "alias") == "1", "uid": read(each, "uid") or None} for each in online]
    return {"devices": with_aliases(devices)}


def with_aliases(devices: List[Record]) -> List[DasdDevice]:
    """A uid is vendor, serial, control unit and unit address. A HyperPAV alias has xx there, and serves them all."""

    def serves(alias: Record, base: Record) -> bool:
        own, other = ((each["uid"] or "...").split(".") for each in (alias, base))
        return bool(alias["alias"] and own[:3] == other[:3] and own[3:4] in (["xx"], other[3:4]))

    def aliases(base: Record) -> Optional[List[str]]:
        return None if base["alias"] or not base["uid"] else [one["id"] for one in devices if serves(one, base)]

    return [{"id": one["id"], "alias": one["alias"], "uid": one["uid"], "aliases": aliases(one)} for one in devices]


def path(device: str, attribute: str = "") -> str:
    return sysfs.path("bus/ccw/devices", device, attribute)


def read(device: str, attribute: str) -> Optional[str]:
    return sysfs.read(path(device, attribute))
