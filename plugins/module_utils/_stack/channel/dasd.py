# SPDX-License-Identifier: GPL-3.0-or-later
"""PAV and HyperPAV aliases. Nothing here formats a volume or takes a base device offline."""

import os
import re
import time
from typing import List

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._engine.undo import restoring, steps
from ..._ledger.changes import Change
from ..._system import commands, disk, sysfs
from . import bus_ids, ram_disk
from .dasd_state import describe, path, read

RULES = "/etc/udev/rules.d/42-zlinux-crypto-dasd.rules"
APPEAR_SECONDS = 20
OPTIONS = {"aliases": {"type": "list", "elements": "raw", "required": True}}


def converge(change: Change, options: Record) -> Record:
    wanted = bus_ids.expand(options["aliases"])
    if not os.path.isdir(path("")):
        raise HostError("This host has no channel subsystem, and so no DASD.")
    bases = [each for each in wanted if read(each, "online") == "1" and read(each, "alias") != "1"]
    if bases:
        raise HostError(f"{', '.join(bases)}: a base device, or no DASD at all. Only aliases can be listed.")
    ruled = re.findall(r'KERNEL=="([^"]*)", DRIVER', disk.read_text(RULES) or "")
    with restoring.all_or_nothing(change, UNDOERS):
        _free(change, [each for each in wanted if not os.path.isdir(path(each))])
        for device in (each for each in wanted if read(each, "online") != "1"):
            _bring_online(change, device)
        change.write_own(RULES, rules(wanted) if wanted else None)
    # An older copy of the rule blocks no new alias, but it still brings a dropped one online.
    dropped = sorted(set(ruled) - set(wanted))
    remedy = ram_disk.Image().remedy(change, [RULES]) if dropped else None
    if remedy:
        change.warnings.append(f"{', '.join(dropped)} will still come online at boot, until there is {remedy}.")
    return dict(describe())


def undo(entry: Record) -> None:
    if read(entry["device"], "alias") == "1":
        sysfs.write(path(entry["device"], "online"), "0")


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
        while not all(os.path.isdir(path(each)) for each in missing) and time.monotonic() < deadline:
            time.sleep(0.2)
        unknown = [each for each in missing if not os.path.isdir(path(each))]
    if unknown:
        raise HostError(f"This host has no device {', '.join(unknown)}. Define it in the IOCDS, or attach it in z/VM.")


def _bring_online(change: Change, device: str) -> None:
    change.show(f"DASD {device}", "offline\n", "online\n")
    if not change.begin(f"bring the alias {device} online"):
        return
    if not (read(device, "devtype") or "").startswith(("3390", "3380")):
        raise HostError(f"{device} is not an ECKD device, so it cannot be an alias.")
    change.journal.record("dasd", device=device)
    sysfs.write(path(device, "online"), "1")
    if read(device, "alias") != "1":
        raise HostError(
            f"{device} turned out to be a base device. It stays online until the next boot, untouched. "
            "Remove it from the aliases."
        )
