# SPDX-License-Identifier: GPL-3.0-or-later
"""Puts one host's challenges on the web server of the host that the task is delegated to."""

from ansible.errors import AnsibleConnectionFailure
from ansible.utils.display import Display

from ..plugin_utils._inventory import issuers
from ..plugin_utils._inventory.variables import without_nulls
from ..plugin_utils._rollout.actions import ChangeAction, Result


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        """Skips another host that is down or has no web server, since the CA's requests cannot reach it either."""
        other = self._task.delegate_to not in (None, self.host)
        own = {"requester": self.host, "port": issuers.acme(self.inventory).http_port, "optional": other}
        try:
            return self.execute_leased({**without_nulls(self.inventory.discovery()), **own, **arguments})
        except AnsibleConnectionFailure:
            if not other:
                raise
            Display().warning(
                f"{self._task.delegate_to} cannot be reached, so it "
                f"will not answer the http-01 challenges of {self.host}."
            )
            return {"changed": False}
