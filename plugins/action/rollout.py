# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps of a rollout that run on the controller: plan each host, save its outcome, and roll it back."""

import contextlib
from collections.abc import Iterable

from ansible.errors import AnsibleConnectionFailure
from ansible.utils.display import Display

from ..module_utils._jobs.serving import ENDPOINT_OPTIONS
from ..module_utils._rules.catalogue import finding
from ..modules.rollout import DOCUMENTATION
from ..plugin_utils._errors import InputError
from ..plugin_utils._inventory import blanks, variables
from ..plugin_utils._inventory.secrets import with_pins, without_secrets
from ..plugin_utils._issuance import sharing
from ..plugin_utils._report import result as results
from ..plugin_utils._report.result import HostResult
from ..plugin_utils._rollout import baseline, holdings, outcomes, schedule, this_run
from ..plugin_utils._rollout.actions import ChangeAction, Result


def _addresses(endpoints: Iterable[Result]) -> list[Result]:
    return [{key: each.get(key) for key in ENDPOINT_OPTIONS} for each in endpoints]


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        options = self.documented_options(DOCUMENTATION)
        self._dest, self._playbook = options["dest"], self.task_vars.get("__zlinux_playbook", "site")
        return {"changed": False, **getattr(self, "_" + options["step"])()}

    def _plan(self) -> Result:
        this_run.forget("result", self.host)  # of a `verify` earlier in the same command
        try:
            plan = schedule.plan(self.task_vars, self.inventory, self.task_file)
        except InputError as error:
            shown = "The host's variables are not valid. The mistakes are listed at the end."
            this_run.note_failure(self.host, shown, str(error))
            return {"failed": True, "msg": shown}
        for sentence in blanks.sentences(self.inventory).values():
            Display().warning(sentence)
        this_run.note("plan", self.host, [plan])
        if self._playbook in ("site", "replace_key"):
            self._read_keys()
        return plan

    def _read_keys(self) -> None:
        """Where the keys of all hosts decide what happens to each. The host's own turn meets any failure again."""
        is_limited = sharing.may_exceed_limit(self.task_vars, self.inventory)
        if is_limited or self._playbook == "replace_key":
            with contextlib.suppress(AnsibleConnectionFailure, InputError):
                holdings.read(self, is_limited)
            this_run.forget("reached", self.host)  # the search for a canary counts those that answer it

    def _reach(self) -> Result:
        self.reach()
        return {}

    def _foresee(self) -> Result:
        this_run.forget("rollback", self.host)
        return {"will_change": this_run.has("foreseen", self.host)}

    def _finish(self) -> Result:
        changes = this_run.notes("changes", self.host)
        result = outcomes.latest(self.host) or results.new(self.host, [], changes=changes, playbook=self._playbook)
        reached = this_run.has("reached", self.host)
        serves = not this_run.has("awaits-site", self.host)
        serves = serves and (self._is_seen_to_serve(result) if reached and not self._task.check_mode else True)
        failed = result["status"] in outcomes.FAILING
        result["outcome"] = "changed" if changes else "unchanged"
        if failed:
            result["outcome"] = "unreachable" if result["status"] == "unreachable" and not reached else "failed"
        for answer in this_run.notes("rollback", self.host):
            outcomes.add_rollback(result, answer)
            result["changes"] = changes if self._task.check_mode else []  # they are in `undone`
        outcomes.add_pending(result)
        if not (failed or result["machine"]):  # else verification has
            outcomes.add_blanks(result, blanks.sentences(self.inventory))

        job = schedule.job_of(self.task_vars)
        if self._task.check_mode:
            outcomes.add_drift(result)
        elif reached and (failed or changes):
            cause = "finding" if result["machine"] else "failure"
            is_new = failed and (cause == "failure" or baseline.mark_old_errors(result))
            if is_new and cause in job.restores_for and self.setting("zlinux_restore_on_failure"):
                self._roll_back(result)
            self.release_lease({})
        if result["outcome"] != "restored" and this_run.notes("seen", self.host):
            result["client_changes"] = this_run.notes("seen", self.host)
        results.add_findings(result, [*this_run.notes("unissued", self.host), *this_run.notes("findings", self.host)])
        outcomes.add_files(result)
        failed = result["status"] in outcomes.FAILING
        # One that never answered says nothing about the change.
        if failed and job.gated and not self._task.check_mode and (reached or result["status"] == "fail"):
            schedule.count_failure(self.host, self.setting("zlinux_max_failures"))
        outcomes.save(self._dest, result, self._playbook)
        disturbed = bool(changes) or this_run.has("foreseen", self.host)
        serves = serves and result["outcome"] in ("changed", "unchanged", "restored")
        return {**outcomes.summary(result), "outcome": result["outcome"], "serves": serves, "disturbed": disturbed}

    def _roll_back(self, result: HostResult) -> None:
        inventory = self.inventory
        tokens = [with_pins(each, "user_pin") for each in inventory.tokens()]
        options: Result = {"tokens": tokens, "certificates": inventory.certificate_references()}
        options = {**variables.without_nulls(options), "to": "current"}
        try:
            answer = self.execute_leased(options, "zlinux.crypto.rollback")
        except AnsibleConnectionFailure:
            answer = {"failed": True, "msg": "The host can no longer be reached."}
        if answer.get("failed") or answer["pending"]:
            why = answer.get("msg") or f"The rollback waits for {answer['pending'][0]['waits_for']}."
            results.add_findings(
                result, [finding("not-put-back", None, why if "actions" in answer else without_secrets(why, inventory))]
            )
        elif answer["runs"]:
            outcomes.add_rollback(result, answer)
            serves = self._serves(result, needs_tls=answer["anything_undone"])
            if answer["anything_undone"] and not answer["obstacles"]:
                result["outcome"] = "restored" if serves else result["outcome"]
                seen = f"The changes of run {this_run.run_id()} were rolled back."
                results.add_findings(result, [finding("put-back", None, seen)])

    def _is_seen_to_serve(self, result: HostResult) -> bool:
        """Asks the host where the answer matters, and verification has not given it."""
        matters = self._playbook == "rollback" or any(plan["after"] for plan in this_run.notes("plan", self.host))
        answered = all(each["certificate"] or each["awaiting_certificate"] for each in result["endpoints"])
        if not matters or result["status"] in outcomes.FAILING or (result["machine"] and answered):
            return True
        return self._serves(result)

    def _serves(self, result: HostResult, needs_tls: bool = False) -> bool:
        """Adds a finding for whatever does not. With `needs_tls`, a host that has sites declared must serve some."""
        # After a rollback the inventory no longer describes the host.
        others = {} if self._playbook == "rollback" else self.inventory.foreign_endpoints()
        options = {"units": this_run.notes("down", self.host), "endpoints": _addresses(others.values())}
        if needs_tls:
            sites = [each for service in self.inventory.services.values() for each in service.endpoints()]
            options.update(sites=_addresses(sites), readers=self.inventory.discovery()["readers"])
        try:
            answer = self.execute(variables.without_nulls(options), "zlinux.crypto.serving_info")
        except AnsibleConnectionFailure:
            answer = {"msg": "the host can no longer be reached"}
        down = answer.get("down", {self.host: f"it could not be checked ({answer.get('msg')})"})
        on_purpose = [step for undo in this_run.notes("rollback", self.host) for step in undo["undone"]]
        for name, reason in down.items():
            severity = "warning" if f"stop {name}" in on_purpose else None
            results.add_findings(result, [finding("not-serving", name, f"{name} does not serve: {reason}.", severity)])
        return not down

    def _hook_failed(self) -> Result:
        """The host itself works, so it is not rolled back."""
        result = this_run.notes("result", self.host)[-1]
        cause = without_secrets(str(self.task_vars["ansible_failed_result"].get("msg")), self.inventory)
        results.add_findings(result, [finding("run-failed", "zlinux_after_host", cause)])
        schedule.count_failure(self.host, self.setting("zlinux_max_failures"))
        outcomes.save(self._dest, result, self._playbook)
        return outcomes.summary(result)

    def _close(self) -> Result:
        why, finished = schedule.why_stopped(), set(this_run.hosts_with("result"))
        for host in (each for each in self.task_vars["ansible_play_hosts_all"] if each not in finished):
            if host in self.task_vars["ansible_play_hosts"]:
                result = results.new(host, [finding("rollout-stopped", None, why)], outcome="untouched")
            else:
                result = results.failed(host, "A task of zlinux_before_host could not connect.", True, [])
            outcomes.save(self._dest, result, self._playbook)
        this_run.end()
        return {"msg": why}
