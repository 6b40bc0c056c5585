# SPDX-License-Identifier: GPL-3.0-or-later
"""What the collection's action plugins share."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ansible.errors import AnsibleActionFail, AnsibleConnectionFailure
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from .._errors import InputError
from .._inventory import settings, variables
from .._inventory.resolver import Inventory
from .._report.store import write
from . import this_run

Result = dict[str, Any]

LEASE_POLL_SECONDS = 3


class Action(ActionBase):  # type: ignore[misc]
    """Runs the module of the task's name, unless `act` is overridden."""

    task_vars: dict[str, Any]
    inventory: Inventory

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        result: Result = super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        self.inventory = variables.inventory_of(self.task_vars, self._templar, self._loader)
        try:
            result.update(self.act(dict(self._task.args)))
        except InputError as error:
            raise AnsibleActionFail(str(error)) from None
        except AnsibleConnectionFailure as error:
            # `rescue` does not catch an unreachable host, and Ansible ends the playbook, report and all,
            # when a whole batch is lost. The collection's playbooks therefore ask for an ordinary failure.
            if not self.task_vars.get("__zlinux_rescue_unreachable"):
                raise
            this_run.note("missed", self.host, [])
            result.update(failed=True, connection_lost=True, msg=str(error).strip().splitlines()[-1])
        return result

    @property
    def host(self) -> str:
        return str(self.task_vars["inventory_hostname"])

    def setting(self, name: str) -> Any:
        return settings.value(name, self.inventory.variable)

    def act(self, arguments: Result) -> Result:
        return self.execute(arguments)

    def reach(self) -> None:
        """Or a connection lost in the first change would pass for a host that never answered."""
        if not this_run.has("reached", self.host):
            self._low_level_execute_command("true", sudoable=False)
            this_run.note("reached", self.host, [])

    def keep_answer(self, module: str, arguments: Result | None, answer: Result) -> None:
        """For a later task that asks the same, unless the host is changed before then."""
        this_run.note(f"answer-{module}", self.host, [[arguments, {"changed": False, **answer}]])

    def kept_answer(self, module: str, arguments: Result) -> Result | None:
        kept = [] if this_run.notes("changes", self.host) else this_run.notes(f"answer-{module}", self.host)
        this_run.forget(f"answer-{module}", self.host)
        return next((answer for asked, answer in kept if asked == arguments), None)

    def execute(self, arguments: Result, module: str | None = None) -> Result:
        result = dict(self._execute_module(module, arguments, task_vars=self.task_vars))
        this_run.note("reached", self.host, [])
        return result


class ChangeAction(Action):
    """Tells the module which run it belongs to, and waits while another run has the host's lease."""

    takes_consent = False

    def act(self, arguments: Result) -> Result:
        if self.takes_consent and arguments.get("allow") is None:
            arguments["allow"] = self.inventory.consent()
        self.reach()
        result = self.execute_leased(arguments)
        if self.takes_note:
            this_run.note("changes", self.host, result.get("actions", []))
            this_run.note("pending", self.host, result.get("pending", []))
        return result

    @property
    def takes_note(self) -> bool:
        """One task in check mode, in a run that is not, changes nothing."""
        return bool(self._task.check_mode) == bool(self.task_vars["ansible_check_mode"])

    def execute_leased(self, arguments: Result, module: str | None = None) -> Result:
        run = {**this_run.identity(), "lease_seconds": self.setting("zlinux_lease_seconds")}
        deadline = time.monotonic() + self.setting("zlinux_lease_wait")
        announced = False
        while True:
            result = self.execute({**arguments, "run": run}, module)
            holder = result.get("lease_holder")
            if holder and holder["id"] != run.get("replaces") and this_run.has_ended(holder):
                run["replaces"] = holder["id"]
            elif holder and time.monotonic() < deadline:
                if not announced:
                    Display().display(f"{self.host}: waiting. {result['msg']}")
                announced = True
                time.sleep(LEASE_POLL_SECONDS)
            else:
                return result

    def release_lease(self, arguments: Result) -> Result:
        keep = {"keep_runs": self.setting("zlinux_journal_keep"), **arguments}
        try:
            return self.execute({**keep, "run": this_run.identity()}, "zlinux.crypto.lease")
        except AnsibleConnectionFailure:
            return {"changed": False, "msg": "The host cannot be reached. The lease will expire."}


class ServiceAction(ChangeAction):
    takes_consent = True


class ControllerAction(Action):
    """Needs no connection, so it also works for a host that cannot be reached."""

    _requires_connection = False


class CertificateAction(ChangeAction):
    """Saves the certificate requests that the module returns on the controller."""

    def act(self, arguments: Result) -> Result:
        folder = arguments.pop("request_dir", None)
        result = super().act(arguments)
        for name, held in result.get("certificates", {}).items():
            if folder and held["request"]:
                location = Path(folder).expanduser().absolute() / f"{quote(self.host, safe='')}-{name}.csr"
                held["request_file"] = str(location)
                if not location.exists() or location.read_text() != held["request"]:
                    result["changed"] = True
                    result["actions"].append(f"save the request as {location} on the controller")
                    if not self._task.check_mode:
                        write(location, held["request"])
        return result
