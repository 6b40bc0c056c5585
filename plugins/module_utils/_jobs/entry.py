# SPDX-License-Identifier: GPL-3.0-or-later
"""What every module's entry point shares: common options, the host lock, and turning errors into results."""

import contextlib
import os
import re
from typing import Any, Callable, Dict, Optional

from ansible.module_utils.basic import AnsibleModule

from .._base import compile_once  # noqa: F401  # pylint: disable=unused-import
from .._base.errors import HostError
from .._engine.undo import trial
from .._hardware import mainframe
from .._ledger import lease, ownership, soundness
from .._ledger.changes import DEFAULT_CONSENT, DISRUPTIONS, Change
from .._system import commands, processes
from . import configurations, resume

Options = Dict[str, Any]

RUN_OPTIONS: Options = {
    "run": {
        "type": "dict",
        "options": {
            "id": {"type": "str", "required": True},
            "controller": {"type": "str"},
            "pid": {"type": "int"},
            "lease_seconds": {"type": "int", "default": 0},
            "replaces": {"type": "str"},
            "allow": {"type": "list", "elements": "str"},
            "drain_seconds": {"type": "int", "default": lease.DRAIN_SECONDS},
            "exclude_ports": {"type": "list", "elements": "int"},
        },
    }
}
CONSENT_OPTIONS: Options = {
    "allow": {"type": "list", "elements": "str", "choices": list(DISRUPTIONS), "default": DEFAULT_CONSENT}
}


class DiscreetModule(AnsibleModule):  # type: ignore[misc]
    """Never repeats its options, in the host's log or in its result, and so needs none of Ansible's masking.

    That would miss a secret that quoting has changed, and turn rsa-2048 into rsa-******** if the PIN is 2048.
    """

    def __init__(self, options: Options) -> None:
        super().__init__(options, supports_check_mode=True)
        if not self._keep_remote_files:
            _remove_own_file()
        commands.SECRETS.update(map(str, self.no_log_values))
        self.no_log_values.clear()

    def log(self, msg: str, log_args: Optional[Options] = None) -> None:
        super().log("Invoked" if msg.startswith("Invoked with") else msg)

    def exit_json(self, **result: Any) -> None:
        super().exit_json(**{**result, "invocation": {}})

    def fail_json(self, msg: str, **result: Any) -> None:
        super().fail_json(msg=msg, **{**result, "invocation": {}})


def _remove_own_file() -> None:
    """Without pipelining the options arrive in a file, which Ansible removes only if it lives to see the end."""
    for word in processes.read(os.getpid(), "cmdline").split("\0"):
        if re.fullmatch(r"/.*/ansible-tmp-[^/]+/AnsiballZ_\w+\.py", word):
            with contextlib.suppress(OSError):
                os.unlink(word)


def run_change(options: Options, converge: resume.Converge, repairs: bool = True) -> None:
    """Runs `converge` with the lock held from its first read to its last write.

    First it `repairs` our own folders, since what is in them is about to be trusted.
    """
    module = DiscreetModule({**options, **RUN_OPTIONS})
    run = lease.Run(**(module.params["run"] or {"id": lease.new_run_id()}))
    change = Change(run, module.check_mode, module.params.get("allow", []) if run.allow is None else run.allow)
    change.read_configuration = configurations.read
    result: Options
    try:
        if os.geteuid() != 0:
            raise HostError("This module must run as root. Set `become: true`.")
        with lease.host_lock(create=not module.check_mode), resume.standing_by(change, converge, module.params):
            if repairs:
                change.repair(ownership.faults())
            # In a real run, verification finds them.
            for damage in soundness.damage() if module.check_mode else []:
                halt = f"make no change until this is fixed: {damage.rstrip('.')}"
                change.report_pending("the host's records", halt, "an administrator")
            result = _converged(change, converge, module.params)
            result.update({"client_changes": change.client_changes} if change.client_changes else {})
            if not module.check_mode:
                lease.renew(run)
    except lease.Leased as busy:
        module.fail_json(msg=str(busy), lease_holder=busy.holder)
    except (HostError, OSError) as error:
        result = {"failed": True, "msg": str(error)}
    for warning in change.warnings:
        module.warn(warning)
    result.update(changed=bool(change.actions), actions=change.actions, pending=change.pending)
    if change.down:
        result["down"] = sorted(change.down)
    if module._diff and change.diffs:
        result["diff"] = change.diffs
    (module.fail_json if result.pop("failed", False) else module.exit_json)(**result)


def _converged(change: Change, converge: resume.Converge, options: Options) -> Options:
    """A change that was restored for differences that turn out not to be ours is made again."""
    trial.recover(change)
    try:
        return converge(change, options)
    except HostError:
        if not change.was_there_before:
            raise
    change.unasked.clear()
    change.client_changes.clear()
    return converge(change, options)


def run_query(options: Options, read: Callable[[Options], Options], with_hardware: bool = True) -> None:
    """Runs a read-only module. It waits for a change in progress, and so never sees half of one."""
    module = AnsibleModule(options, supports_check_mode=True)
    try:
        with lease.host_lock(create=False):
            result = read(module.params)
            if with_hardware:
                result["hardware"] = mainframe.describe()
    except PermissionError as error:
        module.fail_json(msg=f"{error}. Set `become: true`.")
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=False, **result)
