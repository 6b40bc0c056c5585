# SPDX-License-Identifier: GPL-3.0-or-later
"""Puts one host's challenges on the web server of the host that the task is delegated to."""

from ansible.errors import AnsibleConnectionFailure

from ..module_utils._base.shapes import Record
from ..plugin_utils import _notes
from ..plugin_utils._ansible import warn, without_nulls
from ..plugin_utils._calls import lease
from ..plugin_utils._calls.action import Action
from ..plugin_utils._errors import InputError
from ..plugin_utils._inventory import issuers


class ActionModule(Action):
    def act(self, arguments: Record) -> Record:
        """Skips another host that refuses reloads, is down or has no web server. The CA may ask a different one."""
        theirs, other = self.target_inventory, self.target != self.host
        try:
            if other and "restart_services" not in theirs.consent():
                return self._skipped("does not have restart_services in its zlinux_allow")
            own = {"requester": self.host, "port": issuers.http_port(theirs), "optional": other}
            options = {"readers": without_nulls(theirs.readers()), **own, **arguments}
        except InputError as error:
            raise InputError(f"{self.target} is to answer the http-01 challenges of {self.host}. {error}") from None
        try:
            result = self.execute_leased(options)
        except AnsibleConnectionFailure:
            if not other:
                raise
            return self._skipped("cannot be reached")
        if not (arguments.get("answers") or self._is_being_changed()):
            lease.release(self)
        return result

    def _is_being_changed(self) -> bool:
        """Whether the target needs its lease until its own last task, which releases it."""
        return self.target in self.task_vars["ansible_play_batch"] and _notes.progress_of(self.target).holds_lease

    def _skipped(self, why: str) -> Record:
        warn(f"{self.target} {why}, so it will not answer the http-01 challenges of {self.host}.")
        return {"changed": False}
