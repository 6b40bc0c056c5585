# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeping the inventory's secrets out of results, and away from hosts that do not need them."""

import contextlib
import re
from collections.abc import Iterable, Sequence
from typing import Any

from ...module_utils._base import masking
from ...module_utils._base.shapes import Record
from .._declared import roles
from .._declared.host_variables import PREVIOUS_PINS, HostVariables
from .._declared.roles import Role
from .._errors import InputError

PINS = ("user_pin", "so_pin", *PREVIOUS_PINS)
SECRET_VARIABLES = ("zlinux_backup_password", "zlinux_acme_eab_key", "zlinux_acme_account_key_pem")
SECRET_OPTION = re.compile(r"(\w+_)?(user_pin|so_pin|password)|import_pem|archive_keys")


def secret_keys(services: Iterable[Role]) -> dict[str, Sequence[str]]:
    """By variable, the keys of its entries that hold secrets."""
    described = {role.variable: role.description["secrets"] for role in services if "secrets" in role.description}
    return {"zlinux_tokens": PINS, "zlinux_certificates": ("import_password",), **described}


def secrets_of(inventory: HostVariables) -> list[str]:
    """All of the host's secrets that can be read. Any variable may be the very thing that has failed."""
    services, found = roles.SERVICES, []
    with contextlib.suppress(InputError):
        services = inventory.service_roles
    for variable, keys in secret_keys(services.values()).items():
        with contextlib.suppress(InputError, AttributeError):
            entries = [entry for entry in inventory.variable(variable).values() if entry]
            entries += [entry["trust_store"] for entry in entries if entry.get("trust_store")]
            found += [str(entry[key]) for entry in entries for key in keys if entry.get(key)]
    for variable in SECRET_VARIABLES:
        with contextlib.suppress(InputError):
            found += filter(None, [inventory.secret(variable)])
    return found


def with_pins(token: Record, *needed: str) -> Record:
    """The token without its other PINs. The modules require a user PIN, so one that is not needed is empty."""
    return {"user_pin": "", **{key: value for key, value in token.items() if key in needed or key not in PINS}}


def without_secrets(text: str, inventory: HostVariables) -> str:
    """Masks secrets in a message from elsewhere. Ansible masks them only in its own output."""
    return masking.masked(text, secrets_of(inventory))


def holds_any(options: Any) -> bool:
    """By the names of a module's options, which need not come from the inventory."""
    if isinstance(options, dict):
        return any((value and SECRET_OPTION.fullmatch(str(key))) or holds_any(value) for key, value in options.items())
    return isinstance(options, list) and any(map(holds_any, options))
