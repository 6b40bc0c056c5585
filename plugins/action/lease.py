# SPDX-License-Identifier: GPL-3.0-or-later
"""Goes to the host only if this run changed it, since only then does it hold a lease."""

from __future__ import annotations

from ansible.errors import AnsibleConnectionFailure

from ..plugin_utils import _run
from ..plugin_utils._actions import Action, Result


class ActionModule(Action):
    def act(self, arguments: Result) -> Result:
        if not _run.changes(self.host):
            return {"changed": False}
        try:
            return self.execute({**arguments, "run": _run.identity()})
        except AnsibleConnectionFailure:
            return {"changed": False, "msg": "The host cannot be reached. The lease will expire."}
