# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeping the inventory's secrets out of results."""

import contextlib
import re
from typing import Any

from ...module_utils._base import masking
from .._errors import InputError
from . import roles
from .resolver import PREVIOUS_PINS, Inventory

SECRET_KEYS = {
    "zlinux_tokens": ("user_pin", "so_pin", *PREVIOUS_PINS),
    "zlinux_certificates": ("import_password",),
    **{each["variable"]: each["secrets"] for each in roles.DESCRIPTIONS.values() if "secrets" in each},
}
SECRET_VARIABLES = ("zlinux_backup_password", "zlinux_acme_eab_key")
SECRET_OPTION = re.compile(r"(\w+_)?(user_pin|so_pin|password)|import_pem|hidden")


def secrets_of(inventory: Inventory) -> list[str]:
    found: list[str] = []
    for variable, keys in SECRET_KEYS.items():
        # The variable may be the very thing that failed.
        with contextlib.suppress(InputError, AttributeError):
            entries = [entry for entry in inventory.variable(variable).values() if entry]
            entries += [entry["trust_store"] for entry in entries if entry.get("trust_store")]
            found += [str(entry[key]) for entry in entries for key in keys if entry.get(key)]
    for variable in SECRET_VARIABLES:
        with contextlib.suppress(InputError):
            found += filter(None, [inventory.secret(variable)])
    return found


def without_secrets(text: str, inventory: Inventory) -> str:
    """Masks secrets in a message from elsewhere. Ansible masks them only in its own output."""
    return masking.masked(text, secrets_of(inventory))


def holds_any(options: Any) -> bool:
    """By the names of a module's options, which need not come from the inventory."""
    if isinstance(options, dict):
        return any((value and SECRET_OPTION.fullmatch(str(key))) or holds_any(value) for key, value in options.items())
    return isinstance(options, list) and any(map(holds_any, options))


def numbered(value: Any, secrets: list[str]) -> Any:
    """Replaces each secret with its index in `secrets`, so that the value can be stored."""
    if isinstance(value, dict):
        return {key: numbered(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [numbered(item, secrets) for item in value]
    return {"$": secrets.index(value)} if value in secrets else value
