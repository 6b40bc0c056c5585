# SPDX-License-Identifier: GPL-3.0-or-later
"""The variables that steer a playbook and belong to no role."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...module_utils._jobs.rollback.pruning import RUNS_KEPT
from ...module_utils._keys.certificates.kept_files import DAYS as KEPT_DAYS
from ...module_utils._ledger.lease import DRAIN_SECONDS
from .._errors import InputError, at
from . import schema

SPEC: schema.Spec = {
    "zlinux_hosts": {"type": "raw"},
    "zlinux_roles": {"type": "list", "elements": "str", "default": []},
    "zlinux_own_variables": {"type": "list", "elements": "str", "default": []},
    "zlinux_zcrypt_enabled": {"type": "bool"},
    "zlinux_canary_size": {"type": "int", "default": 1},
    "zlinux_batch_size": {"type": "raw", "default": 10},
    "zlinux_max_failures": {"type": "int", "default": 0},
    "zlinux_restore_on_failure": {"type": "bool", "default": True},
    "zlinux_before_host": {"type": "str"},
    "zlinux_after_host": {"type": "str"},
    "zlinux_drain_seconds": {"type": "int", "default": DRAIN_SECONDS},
    "zlinux_discover_exclude_ports": {"type": "list", "elements": "int", "default": []},
    "zlinux_lease_seconds": {"type": "int", "default": 300},
    "zlinux_lease_wait": {"type": "int", "default": 900},
    "zlinux_journal_keep": {"type": "int", "default": RUNS_KEPT},
    "zlinux_rollback_to": {"type": "str"},
    "zlinux_backup_dir": {"type": "str"},
    "zlinux_backup_password": {"type": "raw"},
    "zlinux_restore_backups": {"type": "dict"},
    "zlinux_restore_discard_newer": {"type": "bool"},
    "zlinux_key_file_days": {"type": "int", "default": KEPT_DAYS},
    "zlinux_restore_key_files": {"type": "list", "elements": "str", "default": []},
    "zlinux_remove_key_files_again": {"type": "list", "elements": "str", "default": []},
    "zlinux_erase_key_files": {"type": "list", "elements": "str", "default": []},
    "zlinux_renew_within_days": {"type": "int"},
    "zlinux_renew_new_key": {"type": "bool"},
    "zlinux_renew_destroy_old_key": {"type": "bool"},
    "zlinux_renew_names": {"type": "list", "elements": "str"},
    "zlinux_install_older": {"type": "list", "elements": "str", "default": []},
    "zlinux_replace_keys": {"type": "list", "elements": "str", "default": []},
    "zlinux_report_note": {"type": "raw"},
    "zlinux_report_earlier": {"type": "str"},
    "zlinux_report_sources": {"type": "raw"},
    "zlinux_report_artifacts": {"type": "bool"},
    "zlinux_audit_dir": {"type": "raw"},
    "zlinux_assumptions_dir": {"type": "str"},
}


def value(name: str, variable: Callable[[str], Any]) -> Any:
    found = schema.prefixed("", variable, {name: SPEC[name]}).get(name, SPEC[name].get("default"))
    if SPEC[name]["type"] == "int" and (found or 0) < 0:
        raise InputError(f"{name} cannot be below 0.")
    return found


def earlier_report(setting: str | Path) -> Path:
    """From a report's folder, or its report.json under any name."""
    given = Path(os.path.expanduser(str(setting).strip())).absolute()
    location = given / "report.json" if os.path.isdir(given) else given
    if not os.path.isfile(location):
        raise InputError(f"there is no report {location} on the controller. Name a report's folder or its report.json.")
    return location


def check_earlier_report(variable: Callable[[str], Any]) -> None:
    if setting := value("zlinux_report_earlier", variable):
        with at("zlinux_report_earlier"):
            earlier_report(setting)


def batch_sizes(variable: Callable[[str], Any]) -> list[str]:
    """As a play's `serial` takes them."""
    given = value("zlinux_batch_size", variable)
    sizes = [str(size).replace(" ", "") for size in (given if isinstance(given, list) else [given])]
    if not sizes or not all(re.fullmatch(r"\d+%?", size) for size in sizes):
        raise InputError(f"zlinux_batch_size must be a number, a percentage or a list of those, not {given!r}.")
    return sizes
