# SPDX-License-Identifier: GPL-3.0-or-later
"""The variables of the role monitor, and what it has to know of the others."""

from typing import TYPE_CHECKING

from ...module_utils._base.shapes import Record
from ...module_utils._jobs.monitor.settings import SHORTEST_INTERVAL
from .._errors import InputError
from . import hardware, roles, schema

if TYPE_CHECKING:
    from .resolver import Inventory


def own(inventory: "Inventory") -> Record:
    spec = {"interval": {"type": "int"}, "textfile_dir": {"type": "str"}}
    given = {"interval": roles.options("monitor")["zlinux_monitor_interval"]["default"]}
    given |= schema.prefixed("zlinux_monitor_", inventory.variable, spec)
    if given["interval"] < SHORTEST_INTERVAL:
        raise InputError(f"zlinux_monitor_interval is in seconds, and must be at least {SHORTEST_INTERVAL}.")
    if not given.get("textfile_dir", "/").startswith("/"):
        raise InputError(f"zlinux_monitor_textfile_dir must be an absolute path, not {given['textfile_dir']!r}.")
    return {**given, "state": "present" if inventory.flag("zlinux_monitor", True) else "absent"}


def options(inventory: "Inventory") -> Record:
    """The options of the module `monitor`."""
    return {
        **own(inventory),
        # A transfer of any size would be repeated at each reading.
        "endpoints": [{**each, "transfer": None} for each in inventory.endpoints()],
        "tokens": inventory.token_references(),
        "certificates": inventory.certificate_references(with_pin=False),
        "cards_kept_offline": hardware.cards_kept_offline(inventory.variable),
        "master_key_group": inventory.variable("zlinux_master_key_group"),
        "expiry_days": inventory.variable("zlinux_verify_expiry_days"),
        "logged_errors": roles.LOGGED_ERRORS,
    }
