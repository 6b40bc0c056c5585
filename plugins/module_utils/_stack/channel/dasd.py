# SPDX-License-Identifier: GPL-3.0-or-later
"""PAV and HyperPAV aliases. Nothing here formats a volume or takes a base device offline."""

import glob
import os
import re
import time
from typing import List, Optional

from ..._base.errors import HostError
from ..._base.facts import Dasd, DasdDevice
from ..._base.shapes import Record
from ..._engine.undo import restoring, steps
from ..._ledger.changes import Change
from ..._system import commands, disk, sysfs
from . import bus_ids, ram_disk

RULES = "/etc/udev/rules.d/42-zlinux-crypto-dasd.rules"
APPEAR_SECONDS = 20
OPTIONS = {"aliases": {"type": "list", "elements": "raw", "required": True}}


def converge(change: Change, options: Record) -> Record:
    wanted = bus_ids.expand(options["aliases"])
    if not os.path.isdir(_path("")):
        raise HostError("This host has no channel subsystem, and so no DASD.")
    bases = [each for each in wanted if _read(each, "online") == "1" and _read(each, "alias") != "1"]
    if bases:
        raise HostError(f"{', '.join(bases)}: a base device, or no DASD at all. Only aliases can be listed.")
    ruled = re.findall(r'KERNEL=="([^"]*)", DRIVER', disk.read_text(RULES) or "")
    with restoring.all_or_nothing(change, UNDOERS):
        _free(change, [each for each in wanted if not os.path.isdir(_path(each))])
        for device in (each for each in wanted if _read(each, "online") != "1"):
            _bring_online(change, device)
        change.write_own(RULES, rules(wanted) if wanted else None)
    # An older copy of the rule blocks no new alias, but it still brings a dropped one online.
    dropped = sorted(set(ruled) - set(wanted))
    remedy = ram_disk.Image().remedy(change, [RULES]) if dropped else None
    if remedy:
        change.warnings.append(f"{', '.join(dropped)} will still come online at boot, until there is {remedy}.")
    return dict(describe())


def undo(entry: Record) -> None:
    if _read(entry["device"], "alias") == "1":
        sysfs.write(_path(entry["device"], "online"), "0")


UNDOERS = {"dasd": steps.apart(undo, "take the alias {device} offline")}


def rules(devices: List[str]) -> str:
    free = f"/bin/sh -c 'echo free {','.join(devices)} >/proc/cio_ignore'"
    lines = ["# Managed by zlinux.crypto", f'ACTION=="add", SUBSYSTEM=="subsystem", KERNEL=="ccw", RUN+="{free}"']
    lines.append(
        'ACTION=="add", SUBSYSTEM=="ccw", KERNEL=="' + "|".join(devices) + '", RUN{builtin}+="kmod load dasd_eckd_mod"'
    )
    for device in devices:
        lines.append(
            f'ACTION=="add|bind", SUBSYSTEM=="ccw", KERNEL=="{device}", DRIVER=="dasd-eckd", ATTR{{online}}="1"'
        )
    return "\n".join(lines) + "\n"


def describe() -> Dasd:
    """A device says whether it is an alias only while it is online."""
    ids = sorted(os.path.basename(os.path.dirname(path)) for path in glob.glob(_path("*", "uid")))
    online = [each for each in ids if _read(each, "online") == "1"]
    devices = [{"id": each, "alias": _read(each, "alias") == "1", "uid": _read(each, "uid") or None} for each in online]
    return {"devices": with_aliases(devices)}


def with_aliases(devices: List[Record]) -> List[DasdDevice]:
    """A uid is vendor, serial, control unit and unit address. A HyperPAV alias has xx there, and serves them all."""

    def serves(alias: Record, base: Record) -> bool:
        own, other = ((each["uid"] or "...").split(".") for each in (alias, base))
        return bool(alias["alias"] and own[:3] == other[:3] and own[3:4] in (["xx"], other[3:4]))

    def aliases(base: Record) -> Optional[List[str]]:
        return None if base["alias"] or not base["uid"] else [one["id"] for one in devices if serves(one, base)]

    return [{"id": one["id"], "alias": one["alias"], "uid": one["uid"], "aliases": aliases(one)} for one in devices]


def _path(device: str, attribute: str = "") -> str:
    return sysfs.path("bus/ccw/devices", device, attribute)


def _read(device: str, attribute: str) -> Optional[str]:
    return sysfs.read(_path(device, attribute))


def _free(change: Change, missing: List[str]) -> None:
    """An ignored device is absent from sysfs."""
    unknown = [each for each in missing if commands.run(["cio_ignore", "--is-ignored", each], check=False).status]
    listed = ",".join(missing)
    if missing and not unknown:
        if not change.run_command(
            f"free {listed}", ["cio_ignore", "--remove", listed], ["cio_ignore", "--add", listed]
        ):
            return
        deadline = time.monotonic() + APPEAR_SECONDS
        while not all(os.path.isdir(_path(each)) for each in missing) and time.monotonic() < deadline:
            time.sleep(0.2)
        unknown = [each for each in missing if not os.path.isdir(_path(each))]
    if unknown:
        raise HostError(f"This host has no device {', '.join(unknown)}. Define it in the IOCDS, or attach it in z/VM.")


def _bring_online(change: Change, device: str) -> None:
    change.show(f"DASD {device}", "offline\n", "online\n")
    if not change.begin(f"bring the alias {device} online"):
        return
    if not (_read(device, "devtype") or "").startswith(("3390", "3380")):
        raise HostError(f"{device} is not an ECKD device, so it cannot be an alias.")
    change.journal.record("dasd", device=device)
    sysfs.write(_path(device, "online"), "1")
    if _read(device, "alias") != "1":
        raise HostError(
            f"{device} turned out to be a base device. It stays online until the next boot, untouched. "
            "Remove it from the aliases."
        )
