# SPDX-License-Identifier: GPL-3.0-or-later
"""The base of the collection's action plugins: the host's variables, and calls to the host."""

import contextlib
import gc
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleConnectionFailure
from ansible.module_utils.common.yaml import yaml_load
from ansible.plugins.action import ActionBase

from ...module_utils._base.shapes import Record
from .. import _ansible, _notes, _this_run
from .._errors import InputError
from .._inventory import secrets, variables
from .._inventory.resolver import Inventory
from .._report import store
from .._step import Step

LEASE_POLL_SECONDS = 3
BATCH_MODULE = "zlinux.crypto.steps"


class Action(ActionBase):  # type: ignore[misc]
    """Runs the module of the task's name, unless `act` is overridden.

    A failed result has `own_message` if the collection wrote its message, which then needs no masking.
    """

    task_vars: Record

    def run(self, tmp: None = None, task_vars: Record | None = None) -> Record:
        result: Record = super().run(tmp, task_vars)
        self.task_vars, self._for_ansible = task_vars or {}, dict[str, Any]()
        try:
            result.update(self.act(_ansible.plain(self._task.args)))
        except InputError as error:
            result.update(failed=True, msg=str(error), own_message=True)
        except AnsibleConnectionFailure as error:
            # `rescue` does not catch an unreachable host, and Ansible ends the playbook, report and all,
            # when a whole batch is lost. The collection's playbooks therefore ask for an ordinary failure.
            if not self.task_vars.get("__zlinux_rescue_unreachable"):
                raise
            _notes.ANSWERED.set(self.host, self.has_answered)
            result.update(failed=True, connection_lost=True, msg=str(error).strip().splitlines()[-1])
        # What fails in a dry run can still change the host in the real one.
        may_change = result.get("changed") or (result.get("failed") and not result.get("connection_lost"))
        if may_change and self.is_dry_run:
            with _notes.progressing(self.host) as progress:
                progress.would_change = True
        facts = {**self._for_ansible.pop("ansible_facts", {}), **result.get("ansible_facts", {})}
        return {**self._for_ansible, **result, **({"ansible_facts": facts} if facts else {})}

    def act(self, arguments: Record) -> Record:
        return self.execute(arguments)

    # The task and its host

    @property
    def host(self) -> str:
        return str(self.task_vars["inventory_hostname"])

    @property
    def target(self) -> str:
        """The host that the module runs on."""
        return str(self._task.delegate_to or self.host)

    @property
    def playbook(self) -> str | None:
        """The collection's playbook that the task belongs to."""
        return self.task_vars.get("__zlinux_playbook")

    @property
    def check_mode(self) -> bool:
        return bool(self._task.check_mode)

    @property
    def is_dry_run(self) -> bool:
        """Whether the task only finds out if zlinux_before_host has to run."""
        return bool(self.task_vars.get("__zlinux_dry_run"))

    @property
    def has_answered(self) -> bool:
        return bool(_notes.ANSWERED.get(self.host))

    @cached_property
    def inventory(self) -> Inventory:
        return self.inventory_with(None)

    def inventory_with(self, calling_role: Path | None) -> Inventory:
        in_task_mode = {**self.task_vars, "ansible_check_mode": self.check_mode}
        return variables.inventory_of(in_task_mode, self._templar, self._loader, calling_role)

    @cached_property
    def target_inventory(self) -> Inventory:
        """The variables of the `target`, which decide what may be done to it."""
        if self.target == self.host:
            return self.inventory
        # Ansible leaves the name of the delegating host in them.
        theirs = {**self.task_vars["ansible_delegated_vars"][self.target], "inventory_hostname": self.target}
        return variables.inventory_of(theirs, self._templar.copy_with_new_env(available_variables=theirs), self._loader)

    @property
    def report_folder(self) -> Path:
        return store.folder_of(
            self.inventory.variable("__zlinux_report_dir") or self.inventory.variable("zlinux_report_dir")
        )

    def task_file(self, name: str) -> str | None:
        """The path of the user's task file that a variable names, if it is set."""
        path = self.inventory.variable(name)
        location = variables.find_file(self.task_vars, str(path)) if path else None
        if path and not location:
            raise InputError(
                f"{name}: there is no file {path} on the controller. A relative path starts at the inventory."
            )
        if location and not isinstance(self._loader.load_from_file(location), list):
            raise InputError(f"{name}: {location} must hold a list of tasks.")
        return location

    def documented_options(self, documentation: str, **rules: Any) -> Record:
        """The checked options of a module that runs on the controller alone, and so has no argument spec."""
        spec = {**yaml_load(documentation)["options"], "dest": {"type": "path"}}
        return dict(_ansible.plain(self.validate_argument_spec(spec, **rules)[1]))

    # Calls

    def reach(self) -> None:
        """Connects. Otherwise a connection lost during the first change would look like a host that never answered."""
        if not self.has_answered:
            self._low_level_execute_command("true", sudoable=False)
            _notes.ANSWERED.set(self.host, True)

    def ask(self, step: Step) -> Record:
        """Runs one step, and returns its answer."""
        return dict(self.send([step])["answers"][0])

    def send(self, steps: list[Step], baseline: Record | None = None) -> Record:
        """Runs steps in one call. Returns the `answers` of those that ran, and any `baseline`."""
        options = _ansible.without_nulls({"steps": [step._asdict() for step in steps], "baseline": baseline})
        coming = _notes.COMING.get(self.host) if self.check_mode else None
        result = self.execute_leased({**options, "coming": coming} if coming else options, BATCH_MODULE)
        if result.get("coming"):
            _notes.COMING.set(self.host, _ansible.plain(result["coming"]))
        for key in (each for each in ("warnings", "deprecations") if result.get(each)):
            self._for_ansible[key] = [*self._for_ansible.get(key, []), *result.pop(key)]
        if "ansible_facts" in result:  # the interpreter that Ansible has discovered
            self._for_ansible["ansible_facts"] = result.pop("ansible_facts")
        if "answers" not in result:
            return {"answers": [{**result, "failed": True}], "baseline": None}
        return dict(_ansible.plain({key: result[key] for key in ("answers", "baseline")}))

    def execute_leased(self, arguments: Record, module: str | None = None) -> Record:
        """Tells the module its run and what it may disrupt, and waits while another run has the host's lease."""
        theirs = self.target_inventory
        run = {
            **_this_run.identity(),
            "allow": theirs.consent() if arguments.get("allow") is None else None,  # the task's own comes first
            "lease_seconds": theirs.setting("zlinux_lease_seconds"),
            "drain_seconds": theirs.setting("zlinux_drain_seconds"),
            "exclude_ports": theirs.setting("zlinux_discover_exclude_ports"),
        }
        deadline, is_announced = time.monotonic() + theirs.setting("zlinux_lease_wait"), False
        while True:
            result = self.execute({**arguments, "run": run}, module)
            holder = result.get("lease_holder")
            if holder and holder["id"] != run.get("replaces") and _this_run.has_ended(holder):
                run["replaces"] = holder["id"]
            elif holder and time.monotonic() < deadline:
                if not is_announced:
                    _ansible.show(f"{self.target}: waiting. {result['msg']}")
                is_announced = True
                time.sleep(LEASE_POLL_SECONDS)
            else:
                return result

    def execute(self, arguments: Record, module: str | None = None) -> Record:
        # Ansible parses all of a module's code to pack it, which is slower with garbage collection on.
        gc.disable()
        try:
            result = self._through_pipe(arguments, module) if secrets.holds_any(arguments) else None
            result = result or dict(self._execute_module(module, arguments, task_vars=self.task_vars))
        finally:
            gc.enable()
        if not self.has_answered:
            _notes.ANSWERED.set(self.host, True)
        return result

    def _through_pipe(self, arguments: Record, module: str | None) -> Record | None:
        """Runs the module with pipelining. Otherwise its secrets lie in a file on the host, which Ctrl-C leaves.

        Returns None if Ansible pipelines anyway, or cannot on this connection.
        """
        connection = self._connection
        if (
            connection.transport != "ssh"
            or connection.get_option("pipelining")
            or _notes.NEEDS_TERMINAL.get(self.target)
        ):
            return None
        with _ansible.connection_option(connection, "pipelining", True):
            result = dict(self._execute_module(module, arguments, task_vars=self.task_vars))
        if "sudo:" in result.get("module_stderr", "") and not result.get("module_stdout"):  # requiretty
            _notes.NEEDS_TERMINAL.set(self.target, True)
            return None
        return result

    @contextlib.contextmanager
    def new_login(self) -> Iterator[None]:
        """Has the calls inside it log in anew. With OpenSSH the shared connection stays open beside them."""
        connection = self._connection
        with contextlib.ExitStack() as stack:
            shared = connection.get_option("ssh_args") or "" if connection.transport == "ssh" else None
            # ssh takes the first value that it is given for an option.
            unshared = f"-o ControlMaster=no -o ControlPath=none {shared}"
            if shared is None or not stack.enter_context(_ansible.connection_option(connection, "ssh_args", unshared)):
                connection.reset()
            yield


class ControllerAction(Action):
    """An action that needs no connection, and so also works for a host that cannot be reached."""

    _requires_connection = False
