# SPDX-License-Identifier: GPL-3.0-or-later
"""Applies the rules to one host's facts and probes, and saves its result on the controller."""

import re

from ..modules.host_result import DOCUMENTATION
from ..plugin_utils._inventory import hardware
from ..plugin_utils._inventory.secrets import without_secrets
from ..plugin_utils._report import result as results
from ..plugin_utils._rollout import outcomes
from ..plugin_utils._rollout.actions import ControllerAction, Result

# What Ansible puts before the message of a lookup or a module.
PREAMBLE = re.compile(r"^.*?('zlinux.crypto.resolved'( failed|\. .*?original message)|Task failed: Module failed): ")


class ActionModule(ControllerAction):
    def act(self, arguments: Result) -> Result:
        either = [["facts", "error"]]
        options = self.documented_options(DOCUMENTATION, mutually_exclusive=either, required_one_of=either)
        changes = outcomes.noted("changes", self.host, self.inventory)
        if options["facts"] is None:
            message = without_secrets(PREAMBLE.sub("", options["error"]), self.inventory)
            result = results.failed(self.host, message, options["unreachable"], changes)
        else:
            inventory = self.inventory
            expectations = results.Expectations(
                inventory.token_references(),
                options["expiry_days"],
                inventory.cipher_policy.legacy,
                hardware.cards_kept_offline(inventory.variable),
            )
            result = results.verified(self.host, options["facts"], options["endpoints"], expectations, changes)
        outcomes.save(options["dest"], result, self.task_vars.get("__zlinux_playbook"))
        summary = outcomes.summary(result)
        return {**summary, "failed": bool(summary["msg"]) and options["fail_on_error"]}
