# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the module, and reports an unreachable driver as that, and not as an unreachable measured host."""

from ansible.errors import AnsibleConnectionFailure

from ..plugin_utils._errors import InputError
from ..plugin_utils._rollout.actions import Action, Result


class ActionModule(Action):
    def act(self, arguments: Result) -> Result:
        try:
            return self.execute(arguments)
        except AnsibleConnectionFailure as error:
            cause = str(error).strip().splitlines()[-1]
            raise InputError(f"The driver {self._task.delegate_to} cannot be reached: {cause}") from None
