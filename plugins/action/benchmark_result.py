# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns a benchmark's runs into figures and findings, and saves the host's result on the controller."""

from ansible.utils.display import Display

from ..plugin_utils._benchmark import advice, figures, text
from ..plugin_utils._inventory.variables import plain
from ..plugin_utils._report import result as results
from ..plugin_utils._report import store
from ..plugin_utils._rollout import outcomes
from ..plugin_utils._rollout.actions import ControllerAction, Result

OPTIONS = {
    "dest": {"type": "path"},
    "plan": {"type": "dict", "required": True},
    "measured": {"type": "dict", "required": True},
    "fail_on_error": {"type": "bool", "default": True},
}
SUBFOLDER = "benchmark"


class ActionModule(ControllerAction):
    def act(self, arguments: Result) -> Result:
        options = plain(self.validate_argument_spec(OPTIONS)[1])
        if self._task.check_mode:
            return {"changed": False, "status": "pass", "findings": [], "msg": "Nothing is measured in check mode."}
        benchmark = figures.summarise(options["plan"], options["measured"])
        result = results.new(self.host, advice.check(benchmark), playbook="benchmark", benchmark=benchmark)
        store.save_result(store.folder_of(options["dest"]) / SUBFOLDER, result)
        Display().display(f"\n{self.host}: {text.of_figures(benchmark)}\n")
        summary = outcomes.summary(result)
        return {**summary, "failed": bool(summary["msg"]) and options["fail_on_error"], "benchmark": benchmark}
