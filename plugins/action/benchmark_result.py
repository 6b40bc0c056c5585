# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns a benchmark's runs into figures and findings, and saves the host's result on the controller."""

from ansible.utils.display import Display

from ..modules.benchmark_result import DOCUMENTATION
from ..plugin_utils._benchmark import advice, figures, text
from ..plugin_utils._report import result as results
from ..plugin_utils._report import store
from ..plugin_utils._rollout import outcomes
from ..plugin_utils._rollout.actions import ControllerAction, Result

SUBFOLDER = "benchmark"


class ActionModule(ControllerAction):
    def act(self, arguments: Result) -> Result:
        options = self.documented_options(DOCUMENTATION)
        if self._task.check_mode:
            return {"changed": False, "status": "pass", "findings": [], "msg": "Nothing is measured in check mode."}
        benchmark = figures.summarise(options["plan"], options["measured"])
        result = results.new(self.host, advice.check(benchmark), playbook="benchmark", benchmark=benchmark)
        store.save_result(store.folder_of(options["dest"]) / SUBFOLDER, result)
        Display().display(f"\n{self.host}: {text.of_figures(benchmark)}\n")
        summary = outcomes.summary(result)
        return {**summary, "failed": bool(summary["msg"]) and options["fail_on_error"], "benchmark": benchmark}
