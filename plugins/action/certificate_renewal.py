# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the module, says which named certificates it skipped, and returns the roles that must run next."""

from ansible.utils.display import Display

from ..module_utils._rules.catalogue import finding
from ..plugin_utils._rollout import schedule, this_run
from ..plugin_utils._rollout.actions import ChangeAction, Result


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        result = self.call({"by_life": "within_days" not in arguments, **arguments})
        if self.task_vars.get("__zlinux_playbook") in (None, "renew_certificate"):
            self._say_skipped(result.get("not_renewed", {}))
        roles = [role for role in self.inventory.roles() if role in result["roles"]] if result.get("roles") else []
        return {**result, "roles": roles, "role_sequence": schedule.role_sequence(roles)}

    def _say_skipped(self, skipped: dict[str, str]) -> None:
        """One that was to be ordered has a finding or a prediction of its own."""
        ordered = this_run.notes("to-order", self.host)
        for name in (each for each in self.setting("zlinux_renew_names") or () if each in skipped.keys() - ordered):
            Display().warning(f"{self.host}: the certificate {name!r} was not renewed. {skipped[name]}")
            self.note_changes([finding("renewal-skipped", name, skipped[name])], "findings")
