# SPDX-License-Identifier: GPL-3.0-or-later
"""The zcrypt driver as it is: its modules, its device, the stored settings, and services that missed a card."""

import contextlib
import glob
import os
import re
import time
from typing import Dict, List

from ..._base.facts import LibicaUnit, Zcrypt
from ..._engine import control
from ..._hardware import ap, card_device
from ..._ledger import lease, records, registry
from ..._system import disk, processes, sysfs
from . import persistence, settings

CARD_APPEARED = os.path.join(lease.FOLDER, "card-appeared.json")


def describe() -> Zcrypt:
    return {
        "bus": ap.read_bus(),
        "unloaded_modules": unloaded_modules(),
        "device": card_device.describe(),
        "guest_queues": ap.guest_queues(),
        "stored": stored().as_options(),
        "started_before_card": started_before_card(),
    }


def stored_path() -> str:
    return records.path("zcrypt.json")


def stored() -> settings.Settings:
    return settings.parse(records.load(stored_path()) or {})


def unloaded_modules() -> List[str]:
    """Of those that this kernel has as modules."""
    offered = disk.read_text(f"/lib/modules/{os.uname().release}/modules.dep") or ""
    return [
        name
        for name in persistence.MODULES
        if re.search(rf"/{name}\.ko[.a-z]*:", offered) and not os.path.isdir(sysfs.path("module", name))
    ]


def units_with_libica() -> List[LibicaUnit]:
    """libica opens the cards' device once, when it starts, and says nothing if it cannot."""
    units: Dict[str, bool] = {}
    for process in processes.loading("/libica"):
        unit = processes.unit_of(process.pid)
        if unit and re.search(r"/libica(-cex)?\.so", processes.read(process.pid, "maps")):  # not libical
            with contextlib.suppress(OSError):  # it ended meanwhile
                opened = map(os.path.realpath, glob.glob(f"/proc/{process.pid}/fd/*"))
                units[unit] = units.get(unit, False) or ap.DEVICE in opened
    return [{"unit": unit, "has_device": opened} for unit, opened in sorted(units.items())]


def note_card_appeared() -> None:
    disk.write_state(CARD_APPEARED, records.as_file({"monotonic": time.monotonic()}))


def card_users() -> List[str]:
    """The running services of ours that reach the cards through libica."""
    return [
        each["unit"] for each in registry.services() if each["libica"] and control.find(each["unit"]).status().active
    ]


def started_before_card() -> List[str]:
    appeared = records.load(CARD_APPEARED)
    return (
        [unit for unit in card_users() if control.find(unit).started_at() < appeared["monotonic"]] if appeared else []
    )
