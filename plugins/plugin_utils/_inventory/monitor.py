# SPDX-License-Identifier: GPL-3.0-or-later
"""The variables of the role monitor."""

from ...module_utils._base.shapes import Record
from ...module_utils._jobs.monitor.settings import SHORTEST_INTERVAL
from .._declared import roles, schema
from .._declared.host_variables import HostVariables
from .._errors import InputError


def options(inventory: HostVariables) -> Record:
    spec = {"interval": {"type": "int"}, "textfile_dir": {"type": "str"}}
    given = {"interval": roles.options("monitor")["zlinux_monitor_interval"]["default"]}
    given |= schema.prefixed("zlinux_monitor_", inventory.variable, spec)
    if given["interval"] < SHORTEST_INTERVAL:
        raise InputError(f"zlinux_monitor_interval is in seconds, and must be at least {SHORTEST_INTERVAL}.")
    if not given.get("textfile_dir", "/").startswith("/"):
        raise InputError(f"zlinux_monitor_textfile_dir must be an absolute path, not {given['textfile_dir']!r}.")
    return {**given, "state": "present" if inventory.flag("zlinux_monitor", True) else "absent"}
