# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeping the inventory's secrets out of results, and away from hosts that do not need them."""

import contextlib
import re
from collections.abc import Iterable
from typing import Any

from ...module_utils._base import masking
from ...module_utils._base.shapes import Record
from .._errors import InputError
from . import roles
from .resolver import PREVIOUS_PINS, Inventory

PINS = ("user_pin", "so_pin", *PREVIOUS_PINS)
SECRET_KEYS = {
    "zlinux_tokens": PINS,
    "zlinux_certificates": ("import_password",),
    **{each["variable"]: each["secrets"] for each in roles.DESCRIPTIONS.values() if "secrets" in each},
}
SECRET_VARIABLES = ("zlinux_backup_password", "zlinux_acme_eab_key", "zlinux_acme_account_key_pem")
SECRET_OPTION = re.compile(r"(\w+_)?(user_pin|so_pin|password)|import_pem|hidden|archive_keys")


def secrets_of(inventory: Inventory) -> list[str]:
    """All of them, for use on the controller."""
    found = _in_entries(inventory, SECRET_KEYS)
    for variable in SECRET_VARIABLES:
        with contextlib.suppress(InputError):
            found += filter(None, [inventory.secret(variable)])
    return found


def of_services(inventory: Inventory, names: Iterable[str]) -> list[str]:
    """The passwords that the calls of these roles hand to their services."""
    described = (roles.DESCRIPTIONS.get(name, {}) for name in names)
    return _in_entries(inventory, [each["variable"] for each in described if "secrets" in each])


def _in_entries(inventory: Inventory, variables: Iterable[str]) -> list[str]:
    found: list[str] = []
    for variable in variables:
        # The variable may be the very thing that failed.
        with contextlib.suppress(InputError, AttributeError):
            entries = [entry for entry in inventory.variable(variable).values() if entry]
            entries += [entry["trust_store"] for entry in entries if entry.get("trust_store")]
            found += [str(entry[key]) for entry in entries for key in SECRET_KEYS[variable] if entry.get(key)]
    return found


def with_pins(token: Record, *needed: str) -> Record:
    """The token without its other PINs. The modules require a user PIN, so one that is not needed is empty."""
    return {"user_pin": "", **{key: value for key, value in token.items() if key in needed or key not in PINS}}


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
