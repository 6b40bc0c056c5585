# SPDX-License-Identifier: GPL-3.0-or-later
"""The common `hardware` block: whether this is IBM Z, and its Crypto Express cards as sysfs shows them."""

import glob
import os
import platform
from typing import List, Optional

from ._state import Record

AP_DEVICES = "/sys/devices/ap"
MODES = {"A": "accelerator", "C": "cca", "P": "ep11"}


def is_ibm_z() -> bool:
    return platform.machine() == "s390x"


def describe() -> Record:
    return {"architecture": platform.machine(), "ibm_z": is_ibm_z(), "cards": read_cards()}


def read_cards() -> List[Record]:
    return [_card(folder) for folder in sorted(glob.glob(os.path.join(AP_DEVICES, "card[0-9a-f][0-9a-f]")))]


def usable(card: Record) -> bool:
    """A card without an online queue takes no request, whatever its own status says."""
    return card["status"] == "online" and any(queue["status"] == "online" for queue in card["queues"])


def _card(folder: str) -> Record:
    card_id = folder[-2:]
    card_type = _read(folder, "type")
    queues = sorted(glob.glob(os.path.join(folder, card_id + ".????")))
    return {
        "id": card_id,
        "type": card_type,
        "mode": MODES.get(card_type[-1]) if card_type else None,
        **_activity(folder),
        "queues": [{"domain": int(queue[-4:], 16), **_activity(queue)} for queue in queues],
    }


def _activity(folder: str) -> Record:
    count = _read(folder, "request_count")
    return {"status": _status(folder), "request_count": int(count) if count else None}


def _status(folder: str) -> Optional[str]:
    # `online` can stay 1 on a device that is deconfigured or check-stopped.
    if _read(folder, "config") == "0":
        return "deconfig"
    if _read(folder, "chkstop") == "1":
        return "chkstop"
    return {"1": "online", "0": "offline"}.get(_read(folder, "online") or "")


def _read(folder: str, attribute: str) -> Optional[str]:
    try:
        with open(os.path.join(folder, attribute), encoding="ascii") as stream:
            return stream.read().strip()
    except OSError:
        return None
