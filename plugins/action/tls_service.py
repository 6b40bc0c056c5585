# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the steps of a service role, which may be one outside the collection."""

from pathlib import Path

from ..module_utils._base.shapes import Record
from ..modules.tls_service import DOCUMENTATION
from ..plugin_utils._calls import summary
from ..plugin_utils._calls.action import Action
from ..plugin_utils._declared import outside_roles, roles
from ..plugin_utils._errors import InputError


class ActionModule(Action):
    def act(self, arguments: Record) -> Record:
        options, folder = self.documented_options(DOCUMENTATION), Path(self.task_vars.get("role_path") or "")
        name = outside_roles.name_of(options["role"] or folder.name)
        if not name:
            raise InputError("Outside a role, this task needs the option `role`.")
        is_ours = name in roles.SERVICES and folder.resolve() == roles.SERVICES[name].folder.resolve()
        if name == outside_roles.name_of(folder.name) and not is_ours:
            self.inventory = self.inventory_with(folder)
        if name not in self.inventory.services:
            raise InputError(f"`role` must be the calling role, or one of: {', '.join(self.inventory.services)}.")
        return summary.run_role(self, name, options["peers"])
