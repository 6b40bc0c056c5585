# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the steps of one role, or of all parts of a playbook's work."""

from ..module_utils._base.shapes import Record
from ..plugin_utils import _notes
from ..plugin_utils._calls import summary
from ..plugin_utils._calls.action import Action
from ..plugin_utils._errors import InputError
from ..plugin_utils._issuance import sharing
from ..plugin_utils._parts.work import Work
from ..plugin_utils._rollout import schedule


class ActionModule(Action):
    def act(self, arguments: Record) -> Record:
        if "role" in arguments:
            return summary.run_role(self, arguments["role"])
        if self.playbook in schedule.JOBS and _notes.BATCHES.get(self.host) is None:
            raise InputError(
                "This task does not see what the run's first task has noted, so a failure could not stop the rollout. "
                "This ansible-core does not give all tasks the same local_tmp, and is not supported."
            )
        if self.playbook == "site":
            sharing.require_within_limit(self.host)
        return summary.run_work(self, Work(**{**arguments["work"], "peers": arguments.get("peers")}))
