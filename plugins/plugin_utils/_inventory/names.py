# SPDX-License-Identifier: GPL-3.0-or-later
"""Checks the name and type of every `zlinux_` variable of a host. Ansible would silently ignore a misspelt one."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .._declared import roles, settings
from .._declared.roles import Role
from .._errors import InputError, mistakes_of, suggestion
from .resolver import Inventory

# What the collection itself sets, and a fact cache or an AWX workflow can hand back.
OUTPUTS = re.compile(r"zlinux_((\w+_)?result|crypto|cipher_suites|assumptions|benchmark|artifact_.*)")


def known(outside: Iterable[Role] = ()) -> set[str]:
    return {*settings.SPEC, *(name for role in (*roles.OWN.values(), *outside) for name in role.options())}


def require_known(variables: Mapping[str, Any], inventory: Inventory) -> None:
    """An unknown variable that another variable's template refers to counts as the user's own."""
    ours = [name for name in variables if name.lower().startswith("zlinux_")]
    declared = known(inventory.service_roles.values())
    own = {*declared, *settings.value("zlinux_own_variables", inventory.variable)}
    unknown = [name for name in ours if name not in own and not OUTPUTS.fullmatch(name)]
    if unknown:
        texts = " ".join(_texts({name: variables[name] for name in variables if name not in ("hostvars", "vars")}))
        unknown = [name for name in unknown if not re.search(rf"\{{[{{%][^}}]*\b{re.escape(name)}\b", texts)]
    if unknown:
        advice = " If it is your own, list it in zlinux_own_variables, or its service role in zlinux_roles."
        raise InputError(
            *(
                f"{name} is not a variable of the collection.{suggestion(name.lower(), declared)}{advice}"
                for name in unknown
            )
        )


def wrong_types(planned: list[str], inventory: Inventory, said: list[str]) -> list[str]:
    """Skips the variables that a mistake in `said` already names."""
    every = roles.OWN | (inventory.service_roles if set(planned) - set(roles.OWN) else {})
    options = {name: {**option, "no_log": False} for role in planned for name, option in every[role].options().items()}
    named = set(re.findall(r"zlinux_\w+", " ".join(said)))

    def check(name: str) -> None:
        value = inventory.variable(name)
        errors = (
            [] if value is None else ArgumentSpecValidator({name: options[name]}).validate({name: value}).error_messages
        )
        if errors:
            raise InputError(errors[0])

    return mistakes_of(
        *(partial(settings.value, name, inventory.variable) for name in settings.SPEC),
        *(partial(check, name) for name in options if name not in named),
    )


def _texts(value: object) -> list[str]:
    if isinstance(value, (dict, list)):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item)]
    return [value] if isinstance(value, str) else []
