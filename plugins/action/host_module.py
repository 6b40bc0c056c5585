# SPDX-License-Identifier: GPL-3.0-or-later
"""For each module that meta/runtime.yml sends here. One that is about a described service is told of it."""

from ..plugin_utils._rollout.actions import ChangeAction, Result
from ..plugin_utils._services.service import description_for


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        module = self._task.action.rpartition(".")[2]
        if module == "packages" and arguments == {"components": []}:  # saves a role a `when`, and the host a call
            return {"changed": False, "packages": [], "actions": []}
        return self.call({**description_for(module, arguments), **arguments})
