# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes the roles that have nothing to do out of the host's plan, and verifies a host that is about to change."""

from itertools import takewhile

from ansible.utils.display import Display

from ..module_utils._jobs.survey import digest
from ..plugin_utils._inventory.secrets import numbered, secrets_of
from ..plugin_utils._inventory.variables import without_nulls
from ..plugin_utils._rollout import baseline, schedule, survey, this_run
from ..plugin_utils._rollout.actions import ChangeAction, Result


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        plans = this_run.notes("plan", self.host)
        planned = arguments.get("roles") or (plans[-1]["roles"] if plans else self.inventory.roles())
        steps = {role: survey.steps_in(role, self.task_vars, self._templar, self._loader) for role in planned}
        steps.update({"issuance": survey.issuance_steps(self.inventory, self.host)} if "issuance" in steps else {})
        self._result: Result = {"changed": False}
        self._answers: Result = {}
        self._secrets = secrets_of(self.inventory)
        idle = survey.idle_roles(steps, self._ask)
        may_change = set(planned[len(idle) :]) - {"cipher_suites"}
        if (
            may_change
            and not self._task.check_mode
            and plans
            and plans[-1]["verifies"]
            and self.setting("zlinux_restore_on_failure")
        ):
            baseline.take(self)
        return {**self._result, "converged": idle, **schedule.phases(planned[len(idle) :])}

    def _ask(self, asked: list[Result]) -> list[Result]:
        calls = [{**call, "options": numbered(without_nulls(call["options"]), self._secrets)} for call in asked]
        if any(digest(call) not in self._answers for call in calls):
            options = {"calls": calls, "hidden": self._secrets, "first": not self._answers}
            result = self.execute_leased(options, "zlinux.crypto.survey_steps")
            self._result |= {key: result[key] for key in ("ansible_facts",) if key in result}  # the interpreter
            self._answers |= result.get("answers", {})
        answers = list(takewhile(bool, (self._answers.get(digest(call), {}) for call in calls)))
        for notice in (each for answer in answers for each in answer["notices"]):
            Display().warning(f"{self.host}: {notice}")
        return answers
