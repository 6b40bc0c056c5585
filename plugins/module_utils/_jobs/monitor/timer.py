# SPDX-License-Identifier: GPL-3.0-or-later
"""Bringing the monitor's timer into line with its files, after a change and after an undo alike."""

import os
from typing import List

from ..._engine.undo.steps import Undoers, apart
from ..._system import commands, disk, systemd
from . import settings

UNITS = "/etc/systemd/system"
SERVICE, TIMER = "zlinux-crypto-monitor.service", "zlinux-crypto-monitor.timer"


def settle(metrics: List[str]) -> None:
    """Removes those of the `metrics` that nothing writes any more, since they would go on being served."""
    commands.run(["systemctl", "stop", TIMER, SERVICE], check=False)
    commands.run(["systemctl", "reset-failed", TIMER, SERVICE], check=False)
    systemd.reread_units()
    for path in set(metrics) - {(settings.load() or {}).get("metrics")}:
        disk.remove(path)
        disk.remove(disk.draft_of(path))
    if os.path.exists(f"{UNITS}/{TIMER}"):
        systemd.start(TIMER)


UNDOERS: Undoers = {"monitor": apart(lambda entry: settle(entry["metrics"]), "restore the monitor's timer")}
