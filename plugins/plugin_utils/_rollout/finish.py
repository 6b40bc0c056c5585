# SPDX-License-Identifier: GPL-3.0-or-later
"""The end of a host's turn: its outcome, the rollback if it has failed, and the release of its lease."""

from collections.abc import Iterable

from ansible.errors import AnsibleConnectionFailure

from ...module_utils._base.shapes import Record
from ...module_utils._jobs.rollback.history import CURRENT
from ...module_utils._rules.catalogue import finding
from .. import _notes, _this_run
from .._calls import lease
from .._calls.action import Action
from .._calls.preparation import prepared
from .._inventory.secrets import without_secrets
from .._parts import playbooks
from .._report import result as results
from .._results import baseline, change_plan, outcomes
from .._step import Step
from . import schedule

UNREACHABLE = {"failed": True, "msg": "The host can no longer be reached."}


class Finish:
    def __init__(self, action: Action, playbook: str, has_after_hook: bool) -> None:
        self._action, self._playbook, self._has_after_hook = action, playbook, has_after_hook
        self._inventory, self._job = action.inventory, schedule.JOBS[playbook]
        self._progress = _notes.progress_of(action.host)
        # A host that has been verified or has failed has a result already.
        self._result = _notes.RESULT.get(action.host) or results.new(action.host, [])
        self._result.update({"changes": self._progress.changes, "playbook": playbook})

    def run(self) -> Record:
        """Saves the host's result, and returns what the playbook registers as zlinux_result."""
        action, result, progress = self._action, self._result, self._progress
        is_live = action.has_answered and not action.check_mode
        serves = not progress.awaits_site and (not is_live or self._is_seen_to_serve())
        has_failed = self._has_failed
        self._set_outcome()
        if action.check_mode:
            outcomes.add_drift(result, progress)
            change_plan.add(action.report_folder, result, progress, self._inventory)
        elif is_live and has_failed and self._must_roll_back():
            self._roll_back()
        if is_live and (has_failed or progress.holds_lease):
            lease.release(action)
        if result["outcome"] != "restored" and progress.client_changes:
            result["client_changes"] = progress.client_changes
        results.add_findings(result, progress.findings)
        outcomes.add_files(result, progress)
        # A host that never answered says nothing about the change.
        counts = self._job.gated and not action.check_mode and (is_live or result["status"] == "fail")
        if self._has_failed and counts:
            schedule.count_failure(action.host, self._inventory.setting("zlinux_max_failures"))
        outcomes.save(action.report_folder, result, self._playbook)
        return {
            **outcomes.summary(result),
            "outcome": result["outcome"],
            "serves": serves and result["outcome"] in ("changed", "unchanged", "restored"),
            "disturbed": bool(progress.changes) or progress.would_change,
        }

    @property
    def _has_failed(self) -> bool:
        return self._result["status"] in outcomes.FAILING

    @property
    def _is_verified(self) -> bool:
        return self._result["machine"] is not None

    def _set_outcome(self) -> None:
        result, progress, has_failed = self._result, self._progress, self._has_failed
        result["outcome"] = "changed" if progress.changes else "unchanged"
        if has_failed:
            never_answered = result["status"] == "unreachable" and not self._action.has_answered
            result["outcome"] = "unreachable" if never_answered else "failed"
        if progress.rollback:
            outcomes.add_rollback(result, progress.rollback)
            result["changes"] = progress.changes if self._action.check_mode else []  # they are in `undone`
        outcomes.add_pending(result, progress)
        if not has_failed and (self._playbook == "rollback" or not self._is_verified):  # else they are there
            outcomes.add_blanks(result, self._inventory)

    def _must_roll_back(self) -> bool:
        if self._is_verified:
            is_new = baseline.mark_old_errors(self._result, self._progress.baseline)
            restores = is_new and self._job.restores_after_finding
        else:
            restores = self._job.restores_after_failure
        return restores and bool(self._inventory.setting("zlinux_restore_on_failure"))

    def _roll_back(self) -> None:
        result, answer = self._result, self._ask(prepared(playbooks.undoing(self._inventory, CURRENT), False))
        if answer.get("failed") or answer["pending"]:
            why = answer.get("msg") or f"The rollback waits for {answer['pending'][0]['waits_for']}."
            why = why if answer.get("own_message") else without_secrets(why, self._inventory)
            results.add_findings(result, [finding("not-put-back", None, why)])
        elif answer["runs"]:
            outcomes.add_rollback(result, answer)
            serves = self._note_down(self._not_serving(needs_tls=answer["anything_undone"]))
            if answer["anything_undone"] and not answer["obstacles"]:
                result["outcome"] = "restored" if serves else result["outcome"]
                seen = f"The changes of run {_this_run.run_id()} were rolled back."
                results.add_findings(result, [finding("put-back", None, seen)])

    def _is_seen_to_serve(self) -> bool:
        """Asks the host if the answer matters, and neither verification nor its last call has given it."""
        matters = self._playbook == "rollback" or self._has_after_hook
        answered = all(each["certificate"] or each["awaiting_certificate"] for each in self._result["endpoints"])
        if not matters or self._has_failed or (self._is_verified and answered and self._playbook != "rollback"):
            return True
        known = None if self._progress.down else self._progress.not_serving
        return self._note_down(self._not_serving() if known is None else known)

    def _not_serving(self, needs_tls: bool = False) -> dict[str, str]:
        """Why each service is down. With `needs_tls`, a host that has sites declared must serve one."""
        inventory = self._inventory
        # After a rollback the inventory no longer describes the host.
        others = {} if self._playbook == "rollback" else inventory.foreign_endpoints()
        options: Record = {"units": self._progress.down, "endpoints": _addresses(others.values())}
        if needs_tls:
            sites = [each for service in inventory.services.values() for each in service.endpoints()]
            options.update(sites=_addresses(sites), readers=inventory.readers())
        answer = self._ask(Step("serving_info", options))
        if answer.get("failed"):
            return {self._action.host: f"it could not be checked ({answer.get('msg')})"}
        return dict(answer["down"])

    def _note_down(self, down: dict[str, str]) -> bool:
        """Adds a finding for each. Returns whether everything serves."""
        on_purpose = (self._progress.rollback or {"undone": []})["undone"]
        for name, reason in down.items():
            severity = "warning" if f"stop {name}" in on_purpose else None
            seen = f"{name} does not serve: {reason}."
            results.add_findings(self._result, [finding("not-serving", name, seen, severity)])
        return not down

    def _ask(self, step: Step) -> Record:
        try:
            return self._action.ask(step)
        except AnsibleConnectionFailure:
            return UNREACHABLE


def _addresses(endpoints: Iterable[Record]) -> list[Record]:
    return [{key: each.get(key) for key in ("name", "host", "port", "server_name", "preamble")} for each in endpoints]
