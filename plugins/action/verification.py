# SPDX-License-Identifier: GPL-3.0-or-later
"""Examines a host in one call, and saves its result on the controller."""

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.yaml import yaml_load

from ..modules.host_result import DOCUMENTATION
from ..plugin_utils._ciphers import catalogue
from ..plugin_utils._errors import InputError
from ..plugin_utils._inventory.variables import plain
from ..plugin_utils._rollout import early_check, outcomes
from ..plugin_utils._rollout.actions import Action, Result


class ActionModule(Action):
    def act(self, arguments: Result) -> Result:
        spec = {**yaml_load(DOCUMENTATION)["options"], "dest": {"type": "path"}}
        given = {key: value for key, value in arguments.pop("result", {}).items() if value not in (None, "")}
        checked = ArgumentSpecValidator(spec).validate(given)
        if checked.error_messages:
            raise InputError(" ".join(checked.error_messages))
        options = plain(checked.validated_parameters)
        found = early_check.take(self.host, arguments, self.task_vars["ansible_play_batch"]) or self.execute(arguments)
        if found.get("failed"):
            return found
        endpoints, facts = found.pop("endpoints"), found["ansible_facts"]["zlinux_crypto"]
        catalogue.name_suites(endpoints)
        days = options["expiry_days"] if "expiry_days" in given else None
        result = outcomes.judged(self.host, self.inventory, facts, endpoints, days)
        return {**found, **outcomes.concluded(result, options, self.task_vars.get("__zlinux_playbook"))}
