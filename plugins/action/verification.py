# SPDX-License-Identifier: GPL-3.0-or-later
"""Verifies a host in one call, and saves its result on the controller."""

from ..module_utils._base.shapes import Record
from ..plugin_utils import _notes
from ..plugin_utils._ansible import without_nulls
from ..plugin_utils._calls.action import Action
from ..plugin_utils._parts import roles
from ..plugin_utils._results import outcomes, verification


class ActionModule(Action):
    def act(self, arguments: Record) -> Record:
        found = self.execute(without_nulls(roles.verification(self.inventory).options))
        if found.get("failed"):
            return found
        examined = {key: found.pop(key) for key in ("endpoints", "facts")}
        result = verification.judged(self.host, self.inventory, examined, _notes.progress_of(self.host).changes)
        outcomes.save(self.report_folder, result, self.playbook)
        said = outcomes.summary(result)
        return {
            **found,
            **said,
            "ansible_facts": {**found.get("ansible_facts", {}), "zlinux_crypto": examined["facts"]},
            "failed": bool(said["msg"] and self.inventory.flag("zlinux_verify_fail_on_error", True)),
        }
