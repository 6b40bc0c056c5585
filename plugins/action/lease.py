# SPDX-License-Identifier: GPL-3.0-or-later
"""Releases the lease. It connects only if this run has changed the host, since only then is there a lease."""

from ansible.errors import AnsibleConnectionFailure

from ..module_utils._base.shapes import Record
from ..plugin_utils import _notes, _this_run
from ..plugin_utils._calls.action import Action
from ..plugin_utils._calls.lease import WILL_EXPIRE
from ..plugin_utils._parts import playbooks


class ActionModule(Action):
    def act(self, arguments: Record) -> Record:
        if self.check_mode or not _notes.progress_of(self.host).holds_lease:
            return {"changed": False}
        try:
            return self.execute(
                {**playbooks.releasing(self.inventory).options, **arguments, "run": _this_run.identity()}
            )
        except AnsibleConnectionFailure:
            return WILL_EXPIRE
