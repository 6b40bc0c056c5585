# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a module that a user's own task calls, with the same preparation and follow-up as its step has in a role."""

from ..module_utils._base.shapes import Record
from ..plugin_utils._calls.action import Action
from ..plugin_utils._calls.follow_up import follow_up
from ..plugin_utils._calls.preparation import prepared
from ..plugin_utils._calls.summary import say_skipped_renewals
from ..plugin_utils._declared.host_variables import supported_consents
from ..plugin_utils._services.own_tasks import description_for
from ..plugin_utils._step import Step


class ActionModule(Action):
    def act(self, arguments: Record) -> Record:
        name = self._task.action.rpartition(".")[2]
        if isinstance(arguments.get("allow"), list):
            arguments["allow"] = supported_consents(arguments["allow"])
        step = Step(name, {**description_for(name, arguments), **arguments})
        options = prepared(step, self.check_mode).options
        if name.endswith("_info"):
            answer = self.execute(options)
        else:
            self.reach()
            answer = self.execute_leased(options)
        follow_up(self, step, answer)
        say_skipped_renewals(self, [answer], ordered=[])
        return answer
