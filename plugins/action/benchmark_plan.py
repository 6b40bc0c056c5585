# SPDX-License-Identifier: GPL-3.0-or-later
"""Checks the `zlinux_benchmark_` variables, and turns them into a plan."""

from ..plugin_utils._benchmark import plan
from ..plugin_utils._rollout.actions import ControllerAction, Result


class ActionModule(ControllerAction):
    def act(self, arguments: Result) -> Result:
        self.validate_argument_spec({})
        hosts = [str(name) for name in self.task_vars["groups"]["all"]]
        made = plan.make(self.inventory.variable, self.inventory.endpoints, self.host, hosts)
        return {"changed": False, "plan": made}
