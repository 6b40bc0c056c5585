# SPDX-License-Identifier: GPL-3.0-or-later
"""The phases of the role `benchmark`: planning, starting the driver, measuring, and saving the host's result."""

import multiprocessing
import os
import threading
import time

from ansible.errors import AnsibleConnectionFailure

from ..module_utils._base.shapes import Record
from ..plugin_utils._ansible import plain, show
from ..plugin_utils._benchmark import advice, figures, plan, text
from ..plugin_utils._calls.action import Action
from ..plugin_utils._errors import InputError
from ..plugin_utils._report import result as results
from ..plugin_utils._report import store
from ..plugin_utils._results import outcomes

SUBFOLDER = "benchmark"


class ActionModule(Action):
    def act(self, arguments: Record) -> Record:
        phases = {"plan": self._plan, "driver": self._start_driver, "measure": self._measure}
        return phases[arguments["phase"]](arguments)

    def _plan(self, _arguments: Record) -> Record:
        hosts = [str(name) for name in self.task_vars["groups"]["all"]]
        return {
            "changed": False,
            "plan": plan.make(self.inventory.variable, self.inventory.endpoints, self.host, hosts),
        }

    def _start_driver(self, arguments: Record) -> Record:
        try:
            return self.execute(arguments)
        except AnsibleConnectionFailure as error:  # it is not the measured host that is unreachable
            cause = str(error).strip().splitlines()[-1]
            raise InputError(f"The driver {self.target} cannot be reached: {cause}") from None

    def _measure(self, arguments: Record) -> Record:
        if playbook := multiprocessing.parent_process():
            threading.Thread(target=_end_with, args=[playbook.pid], daemon=True).start()
        answer = self.execute(arguments)
        if answer.get("failed"):
            return answer
        measured = answer.pop("measured")
        if self.check_mode:
            show(f"\n{self.host} would run:\n{text.of_plan(arguments['plan'], measured)}\n")
            return {**answer, "status": "pass", "findings": [], "msg": "Nothing is measured in check mode."}
        return {**answer, **self._saved(figures.summarise(arguments["plan"], plain(measured)))}

    def _saved(self, benchmark: Record) -> Record:
        result = results.new(self.host, advice.check(benchmark), playbook="benchmark", benchmark=benchmark)
        store.save_result(store.folder_of(self.inventory.variable("zlinux_report_dir")) / SUBFOLDER, result)
        show(f"\n{self.host}: {text.of_figures(benchmark)}\n")
        summary = outcomes.summary(result)
        fails = bool(summary["msg"] and self.inventory.flag("zlinux_benchmark_fail_on_error", True))
        return {**summary, "failed": fails, "benchmark": benchmark}


def _end_with(playbook: int) -> None:
    """Ends the task's process with the playbook's. It would outlive one that was killed, and keep the load running."""
    while os.getppid() == playbook:
        time.sleep(0.25)
    os._exit(1)
