# SPDX-License-Identifier: GPL-3.0-or-later
"""The variables of the roles db2, qeth, dasd, ipsec and vse, as their modules take them."""

from collections.abc import Callable, Mapping
from typing import Any

from ...module_utils._base.shapes import Record
from ...module_utils._services.db2 import plan as db2_plan
from ...module_utils._services.vse import decks
from ...module_utils._stack import ipsec as tunnels
from ...module_utils._stack.channel import bus_ids, qeth_plan
from .._errors import at
from . import schema

Variable = Callable[[str], Any]


def db2(variable: Variable) -> list[Record]:
    name = "zlinux_db2_instances"
    return list(schema.entries(name, variable(name), db2_plan.OPTIONS, db2_plan.parse).values())


def qeth(variable: Variable) -> list[Record]:
    given = variable("zlinux_qeth_devices")
    with at("zlinux_qeth_devices"):
        for name in given if isinstance(given, Mapping) else []:
            bus_ids.require_text(name)
    return list(schema.entries("zlinux_qeth_devices", given, qeth_plan.SETTINGS, qeth_plan.check).values())


def dasd(variable: Variable) -> list[str]:
    given = variable("zlinux_dasd_aliases")
    with at("zlinux_dasd_aliases"):
        return bus_ids.expand([] if given in (None, "") else given if isinstance(given, list) else [given])


def ipsec(variable: Variable) -> Record:
    options = schema.prefixed("zlinux_ipsec_", variable, {**tunnels.OPTIONS, "enabled": {"type": "bool"}})
    return options if options.get("enabled", True) else {}


def vse(variable: Variable) -> list[Record]:
    name = "zlinux_vse_peers"
    return list(schema.entries(name, variable(name), decks.PEER_OPTIONS, decks.deck).values())
