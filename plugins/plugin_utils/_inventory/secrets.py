# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeping the inventory's secrets out of results."""

import contextlib
from typing import Any

from ansible.errors import AnsibleError

from . import roles
from .resolver import PREVIOUS_PINS, Inventory

SECRET_KEYS = {
    "zlinux_tokens": ("user_pin", "so_pin", *PREVIOUS_PINS),
    "zlinux_certificates": ("import_password",),
    **{each["variable"]: each["secrets"] for each in roles.DESCRIPTIONS.values() if "secrets" in each},
}


def secrets_of(inventory: Inventory) -> list[str]:
    found: list[str] = []
    for variable, keys in SECRET_KEYS.items():
        # The variable may be the very thing that failed.
        with contextlib.suppress(AnsibleError, AttributeError):
            entries = [entry for entry in inventory.variable(variable).values() if entry]
            entries += [entry["trust_store"] for entry in entries if entry.get("trust_store")]
            found += [str(entry[key]) for entry in entries for key in keys if entry.get(key)]
    return found


def without_secrets(text: str, inventory: Inventory) -> str:
    """A failure's message can come from anywhere, and Ansible masks secrets only on its own output."""
    for secret in sorted(secrets_of(inventory), key=len, reverse=True):
        text = text.replace(secret, "********") if len(secret) >= 4 else text
    return text


def numbered(value: Any, secrets: list[str]) -> Any:
    """With each secret's place in the list in its stead, so that it can be stored."""
    if isinstance(value, dict):
        return {key: numbered(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [numbered(item, secrets) for item in value]
    return {"$": secrets.index(value)} if value in secrets else value
