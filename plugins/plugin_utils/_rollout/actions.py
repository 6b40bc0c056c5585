# SPDX-License-Identifier: GPL-3.0-or-later
"""What the collection's action plugins share."""

import gc
import time
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ansible.errors import AnsibleActionFail, AnsibleConnectionFailure
from ansible.module_utils.common.yaml import yaml_load
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils._base.shapes import Record
from .. import _terminal, _throwaway
from .._errors import InputError
from .._inventory import secrets, settings, variables
from .._inventory.resolver import Inventory
from .._report.store import write
from . import this_run

Result = Record

LEASE_POLL_SECONDS = 3


def listed_tokens(arguments: Result) -> list[Record]:
    """The option `tokens`, for an action that reads it before the module checks it."""
    tokens = variables.plain(arguments.get("tokens"))
    if not isinstance(tokens, list) or not all(isinstance(each, dict) and "name" in each for each in tokens):
        raise InputError("`tokens` must be a list of tokens, each with a `name`.")
    return tokens


class Action(ActionBase):  # type: ignore[misc]
    """Runs the module of the task's name, unless `act` is overridden."""

    task_vars: dict[str, Any]
    inventory: Inventory

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        result: Result = super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        in_task_mode = {**self.task_vars, "ansible_check_mode": bool(self._task.check_mode)}
        self.inventory = variables.inventory_of(in_task_mode, self._templar, self._loader)
        try:
            result.update(self.act(dict(self._task.args)))
        except InputError as error:
            this_run.note_failure(self.host, str(error))
            self._note_foreseen(True)
            raise AnsibleActionFail(str(error)) from None
        except AnsibleConnectionFailure as error:
            # `rescue` does not catch an unreachable host, and Ansible ends the playbook, report and all,
            # when a whole batch is lost. The collection's playbooks therefore ask for an ordinary failure.
            if not self.task_vars.get("__zlinux_rescue_unreachable"):
                raise
            this_run.note("missed", self.host, [])
            result.update(failed=True, connection_lost=True, msg=str(error).strip().splitlines()[-1])
        self._note_foreseen(bool(result.get("changed") or (result.get("failed") and not result.get("connection_lost"))))
        return result

    def _note_foreseen(self, may_change: bool) -> None:
        """What fails in check mode can still change the host in the real run."""
        if may_change and self.task_vars.get("__zlinux_foreseeing"):
            this_run.note("foreseen", self.host, [])

    @property
    def host(self) -> str:
        return str(self.task_vars["inventory_hostname"])

    @property
    def target(self) -> str:
        """The host that the module runs on."""
        return str(self._task.delegate_to or self.host)

    @cached_property
    def target_inventory(self) -> Inventory:
        """That host's variables, which decide what may be done to it."""
        if self.target == self.host:
            return self.inventory
        # Ansible leaves the name of the delegating host in them.
        theirs = {**self.task_vars["ansible_delegated_vars"][self.target], "inventory_hostname": self.target}
        templar = self._templar.copy_with_new_env(available_variables=theirs)
        return variables.inventory_of(theirs, templar, self._loader)

    def setting(self, name: str) -> Any:
        return settings.value(name, self.inventory.variable)

    def target_setting(self, name: str) -> Any:
        return settings.value(name, self.target_inventory.variable)

    def task_file(self, name: str) -> str | None:
        """The one that a variable names, if it is set."""
        path = self.inventory.variable(name)
        location = variables.find_file(self.task_vars, str(path)) if path else None
        if path and not location:
            raise InputError(
                f"{name}: there is no file {path} on the controller. A relative path starts at the inventory."
            )
        if location and not isinstance(self._loader.load_from_file(location), list):
            raise InputError(f"{name}: {location} must hold a list of tasks.")
        return location

    def documented_options(self, documentation: str, **rules: Any) -> Result:
        """For a module that runs on the controller alone, and so has no argument spec but its documentation."""
        spec = {**yaml_load(documentation)["options"], "dest": {"type": "path"}}
        return dict(variables.plain(self.validate_argument_spec(spec, **rules)[1]))

    def act(self, arguments: Result) -> Result:
        return self.execute(arguments)

    def reach(self) -> None:
        """Without this, a connection lost during the first change would look like a host that never answered."""
        if not this_run.has("reached", self.host):
            self._low_level_execute_command("true", sudoable=False)
            this_run.note("reached", self.host, [])

    def execute(self, arguments: Result, module: str | None = None) -> Result:
        # Ansible parses all of a module's code to pack it, which is slower with garbage collection on.
        gc.disable()
        try:
            result = self._through_pipe(arguments, module) if secrets.holds_any(arguments) else None
            result = result or dict(self._execute_module(module, arguments, task_vars=self.task_vars))
        finally:
            gc.enable()
        this_run.note("reached", self.host, [])
        if result.get("failed") and "actions" in result:
            this_run.note_failure(self.host, result["msg"])
        return result

    def _through_pipe(self, arguments: Result, module: str | None) -> Result | None:
        """Without pipelining the secrets lie in a file on the host, and Ctrl-C leaves it there.

        None where that is how Ansible has to run the module, or where it pipelines anyway.
        """
        connection = self._connection
        if connection.transport != "ssh" or connection.get_option("pipelining") or this_run.has("tty", self.target):
            return None
        connection.set_option("pipelining", True)
        try:
            result = dict(self._execute_module(module, arguments, task_vars=self.task_vars))
        finally:
            connection.set_option("pipelining", False)
        if "sudo:" in result.get("module_stderr", "") and not result.get("module_stdout"):
            this_run.note("tty", self.target, [])  # requiretty
            return None
        return result


class ChangeAction(Action):
    """Tells a module which run it belongs to and what it may disrupt, and waits while another run has the lease."""

    def act(self, arguments: Result) -> Result:
        return self.call(arguments)

    def call(self, arguments: Result, module: str | None = None) -> Result:
        if (module or self._task.action).endswith(("_info", "_facts", ".tls_service")):
            return self.execute(arguments, module)
        folder = arguments.pop("request_dir", None)
        self.reach()
        result = self.execute_leased(arguments, module)
        for kind, key in (("changes", "actions"), ("pending", "pending"), ("down", "down"), ("seen", "client_changes")):
            self.note_changes(result.get(key, []), kind)
        for name, held in result.get("certificates", {}).items():
            if folder and held["request"]:
                self._save_request(Path(folder).expanduser().absolute(), name, result)
        return result

    def note_changes(self, items: list[Any], kind: str = "changes") -> None:
        """One task in check mode, in a run that is not, changes nothing."""
        if bool(self._task.check_mode) == bool(self.task_vars["ansible_check_mode"]):
            this_run.note(kind, self.host, items)

    def _save_request(self, folder: Path, name: str, result: Result) -> None:
        held, location = result["certificates"][name], folder / f"{quote(self.host, safe='')}-{name}.csr"
        held["request_file"] = str(location)
        is_lost = _throwaway.holds(location)
        if not location.exists() or location.read_text() != held["request"]:
            if not is_lost:  # else every job would report a change
                result["changed"] = True
                result["actions"].append(f"save the request as {location} on the controller")
            if not self._task.check_mode:
                write(location, held["request"])
        if not self._task.check_mode and name not in self.inventory.issued_in_run():
            self.note_changes([{"certificate": name, "file": str(location), "pem": held["request"]}], "requests")
            where = ["", *held["request"].splitlines()] if is_lost else [f" It is saved as {location}"]
            said = f"{self.host}: the request for the certificate {name} waits for its CA.{where[0]}"
            Display().display(_terminal.joined([said, *where[1:]]))

    def execute_leased(self, arguments: Result, module: str | None = None) -> Result:
        # The task's own consent comes first.
        allowed = self.target_inventory.consent() if arguments.get("allow") is None else None
        run = {**this_run.identity(), "allow": allowed}
        run.update({key: self.target_setting(f"zlinux_{key}") for key in ("lease_seconds", "drain_seconds")})
        run["exclude_ports"] = self.target_setting("zlinux_discover_exclude_ports")
        deadline = time.monotonic() + self.target_setting("zlinux_lease_wait")
        announced = False
        while True:
            result = self.execute({**arguments, "run": run}, module)
            holder = result.get("lease_holder")
            if holder and holder["id"] != run.get("replaces") and this_run.has_ended(holder):
                run["replaces"] = holder["id"]
            elif holder and time.monotonic() < deadline:
                if not announced:
                    Display().display(f"{self.target}: waiting. {result['msg']}")
                announced = True
                time.sleep(LEASE_POLL_SECONDS)
            else:
                return result

    def release_lease(self, arguments: Result) -> Result:
        keep = {"keep_runs": self.target_setting("zlinux_journal_keep"), **arguments}
        try:
            return self.execute({**keep, "run": this_run.identity()}, "zlinux.crypto.lease")
        except AnsibleConnectionFailure:
            return {"changed": False, "msg": "The host cannot be reached. The lease will expire."}


class ControllerAction(Action):
    """Needs no connection, so it also works for a host that cannot be reached."""

    _requires_connection = False
