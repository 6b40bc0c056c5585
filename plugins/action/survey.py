# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes the roles that have nothing to do out of the host's plan, and verifies the host before any change."""

from itertools import takewhile

from ansible.utils.display import Display

from ..module_utils._jobs.survey import digest, secrets_in
from ..plugin_utils._inventory.secrets import numbered, of_services, secrets_of
from ..plugin_utils._inventory.variables import without_nulls
from ..plugin_utils._issuance import sharing
from ..plugin_utils._rollout import baseline, early_check, schedule, survey, this_run
from ..plugin_utils._rollout.actions import ChangeAction, Result


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        sharing.require_within_limit(self.host)
        plans = this_run.notes("plan", self.host)
        planned = arguments.get("roles") or (plans[-1]["roles"] if plans else self.inventory.roles())
        context = self.task_vars, self._templar, self._loader
        steps = {role: survey.steps_in(role, *context) for role in planned}
        steps.update({"issuance": survey.issuance_steps(self.inventory, self.host)} if "issuance" in steps else {})
        verifies = plans and plans[-1]["verifies"] and not self._task.check_mode
        self._verification = survey.verification(*context) if verifies else None
        self._result: Result = {"changed": False}
        self._answers: Result = {}
        self._secrets = secrets_of(self.inventory)
        idle = survey.idle_roles(steps, self._ask)
        self._use_verification(may_change=bool(set(planned[len(idle) :]) - {"cipher_suites"}))
        return {**self._result, "converged": idle, **schedule.phases(planned[len(idle) :])}

    def _ask(self, asked: list[Result]) -> list[Result]:
        calls = list(map(self._as_sent, asked))
        if any(digest(call) not in self._answers for call in calls):
            first = not self._answers
            last = [self._as_sent(self._verification)] if first and self._verification else []
            options = {"calls": calls + last, "hidden": self._needed_by(calls + last), "first": first}
            result = self.execute_leased(options, "zlinux.crypto.survey_steps")
            self._result |= {key: result[key] for key in ("ansible_facts",) if key in result}  # the interpreter
            self._answers |= result.get("answers", {})
        answers = list(takewhile(bool, (self._answers.get(digest(call), {}) for call in calls)))
        for notice in (each for answer in answers for each in answer["notices"]):
            Display().warning(f"{self.host}: {notice}")
        return answers

    def _needed_by(self, calls: list[Result]) -> list[str]:
        """The others are blank, which keeps each index. A service's own passwords serve its cached later calls."""
        needed = {self._secrets[number] for number in secrets_in(calls)}
        needed.update(of_services(self.inventory, {call["role"] for call in calls}))
        return [secret if secret in needed else "" for secret in self._secrets]

    def _as_sent(self, call: Result) -> Result:
        return {**call, "options": numbered(without_nulls(call["options"]), self._secrets)}

    def _use_verification(self, may_change: bool) -> None:
        """The host has made it only if no call before it had work."""
        if may_change:
            early_check.note_work(self.host)
        if not self._verification:
            return
        options, found = self._verification["options"], self._answers.get(digest(self._as_sent(self._verification)))
        if may_change and self.setting("zlinux_restore_on_failure"):
            baseline.take(self, found or self.execute(without_nulls(options), "zlinux.crypto.verification"))
        elif found and not may_change:
            early_check.keep(self.host, options, {key: found[key] for key in found if key != "notices"})
