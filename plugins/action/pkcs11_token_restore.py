# SPDX-License-Identifier: GPL-3.0-or-later
"""Notes a host whose token is restored but not served yet, so that verification skips it."""

from ansible.utils.display import Display

from ..plugin_utils._rollout import this_run
from ..plugin_utils._rollout.actions import ChangeAction, Result


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        result = self.call(arguments)
        if result.get("needs_site") and not self._task.check_mode:
            this_run.note("awaits-site", self.host, [])
            Display().display(f"{self.host}: the token is restored. Run zlinux.crypto.site to serve from it.")
        return result
