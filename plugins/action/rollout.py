# SPDX-License-Identifier: GPL-3.0-or-later
"""The controller's part in a rollout: it plans each host, records failures, and finishes each host's turn."""

import contextlib
from collections.abc import Callable

from ansible.errors import AnsibleConnectionFailure

from ..module_utils._base.shapes import Record
from ..module_utils._rules.catalogue import finding
from ..plugin_utils import _notes
from ..plugin_utils._ansible import show, warn
from ..plugin_utils._calls.action import Action
from ..plugin_utils._calls.follow_up import follow_up
from ..plugin_utils._errors import InputError
from ..plugin_utils._inventory import blanks
from ..plugin_utils._issuance import sharing
from ..plugin_utils._report import result as results
from ..plugin_utils._results import outcomes
from ..plugin_utils._rollout import failures, holdings, plan, schedule
from ..plugin_utils._rollout.finish import Finish
from ..plugin_utils._step import Step

INVALID = "The host's variables are not valid. The mistakes are listed at the end."


class ActionModule(Action):
    def act(self, arguments: Record) -> Record:
        phases: dict[str, Callable[[], Record]] = {
            "plan": self._plan,
            "reach": self._reach,
            "predict": self._predict,
            "record_failure": self._record_failure,
            "finish": lambda: Finish(self, str(self.playbook), bool(arguments.get("has_after_hook"))).run(),
            "hook_failed": self._hook_failed,
            "print": lambda: self._print(arguments["text"]),
        }
        return {"changed": False, **phases[arguments["phase"]]()}

    def _plan(self) -> Record:
        playbook = str(self.playbook)
        _notes.RESULT.forget(self.host)  # of a `verify` earlier in the same command
        try:
            planned = plan.make(playbook, self.task_vars, self.inventory, self.task_file)
        except InputError as error:
            outcomes.save(self.report_folder, results.failed(self.host, str(error), False, []), playbook)
            return {"failed": True, "msg": INVALID}
        for sentence in blanks.sentences(self.inventory).values():
            warn(sentence)
        _notes.BATCHES.set(self.host, plan.batches(playbook, self.inventory))
        for name in filter(planned.get, ("before", "after", "waiting")):
            _notes.OPTIONAL_TASKS.set(name, True)
        # The host's own turn meets any failure again, and reports it.
        with contextlib.suppress(AnsibleConnectionFailure, InputError):
            self._read_for_the_fleet()
        return planned

    def _read_for_the_fleet(self) -> None:
        """Reads what decides the course of other hosts too: the journal for a rollback, and the keys for ordering."""
        if self.playbook == "rollback":
            step = Step("journal_info", {})
            follow_up(self, step, self.ask(step))
        elif self.playbook in ("site", "replace_key"):
            is_limited = sharing.may_exceed_limit(self.task_vars, self.inventory)
            try:
                if is_limited or self.playbook == "replace_key":
                    holdings.read(self, is_limited)
            finally:
                _notes.ANSWERED.forget(self.host)  # the search for a canary counts the hosts that answer it

    def _reach(self) -> Record:
        self.reach()
        return {}

    def _predict(self) -> Record:
        return {"will_change": _notes.progress_of(self.host).would_change}

    def _record_failure(self) -> Record:
        is_recorded = self.task_vars["ansible_failed_result"].get("msg") == INVALID
        result = (is_recorded and _notes.RESULT.get(self.host)) or failures.result_of(self)
        outcomes.save(self.report_folder, result, self.playbook)
        return outcomes.summary(result)

    def _hook_failed(self) -> Record:
        """Adds the failure of zlinux_after_host. The host itself works, so it is not rolled back."""
        result = _notes.RESULT.get(self.host) or results.new(self.host, [])
        results.add_findings(result, [finding("run-failed", "zlinux_after_host", failures.message_of(self))])
        schedule.count_failure(self.host, self.inventory.setting("zlinux_max_failures"))
        outcomes.save(self.report_folder, result, self.playbook)
        return outcomes.summary(result)

    def _print(self, text: str) -> Record:
        show(text)
        return {}
