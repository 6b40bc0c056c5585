# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the module, and confirms a system-wide change through a new SSH login."""

import contextlib
from collections.abc import Iterator

from ansible.errors import AnsibleError

from ..plugin_utils._rollout.actions import ChangeAction, Result


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        result = super().act(dict(arguments))
        if result.get("failed") or not result.get("unconfirmed"):
            return result
        with self._new_login():
            confirmation = self._attempt("confirm")
        if not confirmation.get("failed"):
            return {**result, "unconfirmed": False, "actions": result["actions"] + confirmation["actions"]}
        # The first connection may still be open, and then the host need not wait for its timer.
        undone = not self._attempt("undo").get("failed")
        outcome = "so the change was undone" if undone else "and the host will undo the change by itself"
        cause = confirmation.get("msg")
        return {**result, "failed": True, "msg": f"No new SSH login confirmed system-wide ibmca, {outcome}. {cause}"}

    def _attempt(self, step: str) -> Result:
        try:
            return super().act({"trial": step})
        except AnsibleError as error:
            return {"failed": True, "msg": str(error).strip().splitlines()[-1]}

    @contextlib.contextmanager
    def _new_login(self) -> Iterator[None]:
        connection = self._connection
        if connection.transport != "ssh":
            connection.reset()
            yield
            return
        shared = connection.get_option("ssh_args")
        # ssh takes the first value that it is given for an option.
        connection.set_option("ssh_args", f"-o ControlMaster=no -o ControlPath=none {shared or ''}")
        try:
            yield
        finally:
            connection.set_option("ssh_args", shared)
