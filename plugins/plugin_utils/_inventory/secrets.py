# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeping the inventory's secrets out of results."""

import contextlib

from ansible.errors import AnsibleError

from . import roles
from .resolver import PREVIOUS_PINS, Inventory

SECRET_KEYS = {
    "zlinux_tokens": ("user_pin", "so_pin", *PREVIOUS_PINS),
    "zlinux_certificates": ("import_password",),
    **{each["variable"]: each["secrets"] for each in roles.DESCRIPTIONS.values() if "secrets" in each},
}


def without_secrets(text: str, inventory: Inventory) -> str:
    """A failure's message can come from anywhere, and Ansible masks secrets only on its own output."""
    for variable, keys in SECRET_KEYS.items():
        # The variable may be the very thing that failed.
        with contextlib.suppress(AnsibleError, AttributeError):
            entries = [entry for entry in inventory.variable(variable).values() if entry]
            entries += [entry["trust_store"] for entry in entries if entry.get("trust_store")]
            secrets = [entry.get(key) for entry in entries for key in keys]
            for secret in sorted((str(each) for each in secrets if each), key=len, reverse=True):
                text = text.replace(secret, "********") if len(secret) >= 4 else text
    return text
