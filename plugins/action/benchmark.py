# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the module, shows its plan in check mode, and disconnects from the host if the playbook is killed."""

import multiprocessing
import os
import threading
import time

from ansible.utils.display import Display

from ..plugin_utils._benchmark import text
from ..plugin_utils._rollout.actions import Action, Result


class ActionModule(Action):
    def act(self, arguments: Result) -> Result:
        playbook = multiprocessing.parent_process()
        if playbook:
            threading.Thread(target=_end_with, args=[playbook.pid], daemon=True).start()
        result = self.execute(arguments)
        if self._task.check_mode and "measured" in result:
            Display().display(f"\n{self.host} would run:\n{text.of_plan(arguments['plan'], result['measured'])}\n")
        return result


def _end_with(playbook: int) -> None:
    """A task's process outlives a playbook that was killed, and would keep the load running."""
    while os.getppid() == playbook:
        time.sleep(0.25)
    os._exit(1)
