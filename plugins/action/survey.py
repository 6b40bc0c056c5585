# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes the roles that have nothing to do out of the host's plan."""

from ansible.utils.display import Display

from ..plugin_utils._rollout import schedule, survey, this_run
from ..plugin_utils._rollout.actions import ChangeAction, Result


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        plans = this_run.notes("plan", self.host)
        planned = arguments.get("roles") or (plans[-1]["roles"] if plans else self.inventory.roles())
        steps = {role: survey.steps_in(role, self.task_vars, self._templar, self._loader) for role in planned}
        self._result: Result = {"changed": False}
        idle = survey.idle_roles(steps, self._ask)
        return {**self._result, "converged": idle, **schedule.phases(planned[len(idle) :])}

    def _ask(self, calls: list[Result]) -> list[Result]:
        result = self.execute_leased({"calls": calls}, "zlinux.crypto.survey_steps")
        self._result |= {key: result[key] for key in ("ansible_facts",) if key in result}  # the interpreter
        for notice in (each for answer in result.get("answers", []) for each in answer["notices"]):
            Display().warning(f"{self.host}: {notice}")
        return list(result.get("answers", []))
