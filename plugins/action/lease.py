# SPDX-License-Identifier: GPL-3.0-or-later
"""Releases the lease. It connects only if this run changed the host, since only then is there a lease."""

from ..plugin_utils._rollout import this_run
from ..plugin_utils._rollout.actions import ChangeAction, Result


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        holds_lease = this_run.notes("changes", self.host) and not self._task.check_mode
        return self.release_lease(arguments) if holds_lease else {"changed": False}
