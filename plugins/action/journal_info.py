# SPDX-License-Identifier: GPL-3.0-or-later
"""Notes each host's runs, so that `rollback` can tell which was the fleet's last."""

from ..plugin_utils._rollout import this_run
from ..plugin_utils._rollout.actions import Action, Result


class ActionModule(Action):
    def act(self, arguments: Result) -> Result:
        result = self.execute(arguments)
        this_run.note("runs", self.host, [run["run"] for run in result.get("runs", [])])
        return result
