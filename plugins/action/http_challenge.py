# SPDX-License-Identifier: GPL-3.0-or-later
"""Puts one host's challenges on the web server of the host that the task is delegated to."""

from ansible.errors import AnsibleConnectionFailure
from ansible.utils.display import Display

from ..plugin_utils._errors import InputError
from ..plugin_utils._inventory import issuers
from ..plugin_utils._inventory.variables import without_nulls
from ..plugin_utils._rollout import this_run
from ..plugin_utils._rollout.actions import ChangeAction, Result


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        """Skips another host that refuses reloads, is down or has no web server. The CA may ask a different one."""
        theirs, other = self.target_inventory, self.target != self.host
        try:
            if other and "restart_services" not in theirs.consent():
                return self._skipped("does not have restart_services in its zlinux_allow")
            own = {"requester": self.host, "port": issuers.http_port(theirs), "optional": other}
            options = {**without_nulls(theirs.discovery()), **own, **arguments}
        except InputError as error:
            raise InputError(f"{self.target} is to answer the http-01 challenges of {self.host}. {error}") from None
        try:
            result = self.execute_leased(options)
        except AnsibleConnectionFailure:
            if not other:
                raise
            return self._skipped("cannot be reached")
        if not (arguments.get("answers") or self._is_being_changed()):
            self.release_lease({})
        return result

    def _is_being_changed(self) -> bool:
        """Such a host needs its lease until its own last task, which releases it."""
        return self.target in self.task_vars["ansible_play_batch"] and bool(this_run.notes("changes", self.target))

    def _skipped(self, why: str) -> Result:
        Display().warning(f"{self.target} {why}, so it will not answer the http-01 challenges of {self.host}.")
        return {"changed": False}
