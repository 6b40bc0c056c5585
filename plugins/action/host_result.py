# SPDX-License-Identifier: GPL-3.0-or-later
"""Applies the rules to one host's facts and probes, and saves its result on the controller."""

import re

from ..modules.host_result import DOCUMENTATION
from ..plugin_utils._inventory.secrets import without_secrets
from ..plugin_utils._report import result as results
from ..plugin_utils._rollout import outcomes, this_run
from ..plugin_utils._rollout.actions import ControllerAction, Result

# What Ansible puts before the message of a lookup or a module.
PREAMBLE = re.compile(r"^.*?('zlinux.crypto.resolved'( failed|\. .*?original message)|Task failed: Module failed): ")


class ActionModule(ControllerAction):
    def act(self, arguments: Result) -> Result:
        either = [["facts", "error"]]
        options = self.documented_options(DOCUMENTATION, mutually_exclusive=either, required_one_of=either)
        if options["facts"] is None:
            ours = "\n".join(this_run.own_failures(self.host, options["error"]))
            message = ours or without_secrets(PREAMBLE.sub("", options["error"]), self.inventory)
            result = results.failed(self.host, message, options["unreachable"], this_run.notes("changes", self.host))
        else:
            days = options["expiry_days"] if "expiry_days" in arguments else None
            result = outcomes.judged(self.host, self.inventory, options["facts"], options["endpoints"], days)
        return outcomes.concluded(result, options, self.task_vars.get("__zlinux_playbook"))
