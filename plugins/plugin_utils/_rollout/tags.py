# SPDX-License-Identifier: GPL-3.0-or-later
"""Choosing the roles of `site` by --tags and --skip-tags."""

import contextlib
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError

from .. import _this_run
from .._declared import outside_roles, roles, settings
from .._declared.host_variables import HostVariables
from .._errors import InputError

Variables = Mapping[str, Any]

EVERYTHING = "zlinux"
OWN_ROLES = [role for role in roles.OWN if role != "benchmark"]


def of_tasks(variables: Variables, inventory: HostVariables) -> list[str]:
    """The tags of every task of a rollout. A role that is skipped is left out, or all tasks would be skipped."""
    if not _is_site(variables):
        return [EVERYTHING]
    # Ansible chooses the tasks of a command's first play before it has `hostvars`, so any tag may name a role there.
    asked = _asked_roles(variables, inventory) if "hostvars" in variables else _asked_tags(variables)
    names = dict.fromkeys([*OWN_ROLES, *asked])
    return [EVERYTHING, *(name for name in names if name not in variables.get("ansible_skip_tags", ()))]


def chosen(declared: list[str], variables: Variables, inventory: HostVariables) -> list[str]:
    """The roles that the tags leave. Verification is the gate, and so runs unless it is skipped by name."""
    asked = _asked_roles(variables, inventory) if _is_site(variables) else []
    skipped = variables.get("ansible_skip_tags", ())
    return [role for role in declared if role not in skipped and (not asked or role in (*asked, "verify"))]


def _is_site(variables: Variables) -> bool:
    return bool(variables.get("__zlinux_playbook", "site") == "site")


def _asked_tags(variables: Variables) -> list[str]:
    general = (EVERYTHING, *outside_roles.TAGS_OF_ANSIBLE)
    return [tag for tag in variables.get("ansible_run_tags", ()) if tag not in general]


def _asked_roles(variables: Variables, inventory: HostVariables) -> list[str]:
    """The tags on the command line that name a role: one of the collection, or one in any host's zlinux_roles."""
    asked = _asked_tags(variables)
    if set(asked) <= set(OWN_ROLES):
        return asked
    outside = _this_run.once("outside-roles", lambda: _outside_names(variables))
    with contextlib.suppress(InputError):  # `hostvars` lacks the variables of a play
        outside += map(outside_roles.name_of, inventory.setting("zlinux_roles"))
    return [tag for tag in asked if tag in (*OWN_ROLES, *outside)]


def _outside_names(variables: Variables) -> list[str]:
    found: set[str] = set()
    for host in variables.get("groups", {}).get("all", ()):
        with contextlib.suppress(AnsibleError, InputError):  # the host's own check reports the mistake
            found.update(map(outside_roles.name_of, settings.value("zlinux_roles", variables["hostvars"][host].get)))
    return sorted(found)
