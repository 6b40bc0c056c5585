# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the module, and returns the roles that must run next in the form that the playbook loops over."""

from ..plugin_utils._rollout import schedule
from ..plugin_utils._rollout.actions import ChangeAction, Result


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        result = self.call({"by_life": "within_days" not in arguments, **arguments})
        roles = [role for role in self.inventory.roles() if role in result["roles"]] if result.get("roles") else []
        return {**result, "roles": roles, "role_sequence": schedule.role_sequence(roles)}
