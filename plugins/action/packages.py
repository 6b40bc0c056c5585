# SPDX-License-Identifier: GPL-3.0-or-later
from __future__ import annotations

from ..plugin_utils._rollout.actions import ChangeAction, Result


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        if arguments == {"components": []}:  # saves a role a `when`, and the host a call
            return {"changed": False, "packages": [], "actions": []}
        return self.kept_answer("packages", arguments) or super().act(arguments)
