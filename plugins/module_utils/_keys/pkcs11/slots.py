# SPDX-License-Identifier: GPL-3.0-or-later
"""openCryptoki's daemon and slots as they are."""

from typing import List, Optional

from ..._base.errors import HostError
from ..._base.facts import Opencryptoki, Slot
from ..._base.parsers.opencryptoki_conf import Config
from ..._system import accounts, commands, systemd
from . import opencryptoki
from .opencryptoki import GROUP, UNIT


def describe() -> Opencryptoki:
    config = opencryptoki.read_config()
    unit = systemd.status(UNIT)
    slots, problem = [], None
    try:
        slots = describe_slots()
    except HostError as error:
        problem = str(error)
    return {
        "installed": opencryptoki.library() is not None,
        "library": opencryptoki.library(),
        "daemon": {"active": unit.active, "enabled": unit.enabled},
        "members": accounts.members(GROUP),
        "statistics": counts_usage(config),
        "slots": slots,
        "problem": problem,
    }


def describe_slots() -> List[Slot]:
    tokens = {token.info.slot: token for token in opencryptoki.tokens()}
    return [
        {
            "slot": slot.number,
            "type": slot.type,
            "stdll": slot.stdll,
            "folder": slot.folder,
            "token": tokens[slot.number].describe() if slot.number in tokens else None,
            "problem": None if slot.number in tokens else opencryptoki.explain_empty(slot),
        }
        for slot in opencryptoki.slots_of(opencryptoki.read_config())
    ]


def counts_usage(config: Optional[Config]) -> bool:
    return config is not None and config.counts_usage and commands.which("pkcsstats") is not None
