# SPDX-License-Identifier: GPL-3.0-or-later
"""Making several modules' calls in one, as far as they change nothing.

Each runs its module's own code in the run's own mode, and ends where that code would make its first change.
"""

import hashlib
import importlib
import itertools
import json
import os
from typing import Any, List, Optional, Set

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .._base.cache import one_look
from .._base.shapes import Record
from .._ledger import lease, ownership, records, soundness
from .._ledger.changes import Change, pending_changes
from .._system import commands, disk

OPTIONS = {
    "calls": {"type": "list", "elements": "dict", "required": True},
    "hidden": {"type": "list", "elements": "raw", "default": []},
    "first": {"type": "bool", "default": False},
}
# The calls that came in a later batch and had no work. They are made with the first, in case they are asked again.
LATER_CALLS = os.path.join(lease.FOLDER, "survey.json")


class HasWork(Exception):
    """Not a HostError, so that no handler takes it for a failure."""


class NoChange(Change):
    def begin(self, *_details: Any, **_more: Any) -> Any:
        raise HasWork

    try_out = postpone = report_pending = begin

    def settle(self, subject: str) -> None:
        if any(note["subject"] == subject for note in pending_changes()):
            raise HasWork


def converge(change: Change, options: Record) -> Record:
    """Answers by the digest of their call."""
    if ownership.faults() or (change.check_mode and soundness.damage()):  # for the first role to deal with
        return {"answers": {}}
    commands.SECRETS.update(filter(None, options["hidden"]))
    sent = {number for number, secret in enumerate(options["hidden"]) if secret}
    answers: Record = {}
    calls, earlier = options["calls"], (records.load(LATER_CALLS) or {"calls": []})["calls"]

    def is_idle(call: Record) -> bool:
        answers[digest(call)] = answer = _answer(change, call, options["hidden"])
        return answer is not None

    with one_look():
        idle = list(itertools.takewhile(is_idle, calls))
        roles = {call["role"] for call in idle} - {call["role"] for call in calls[len(idle) :]}
        if options["first"]:
            due = [call for call in earlier if call["role"] in roles and secrets_in(call) <= sent]
            later = [call for call in earlier if call not in due or is_idle(call)]
        else:
            later = [*(call for call in earlier if call not in calls), *idle]
    if later != earlier and not change.check_mode:
        disk.write_state(LATER_CALLS, records.as_file({"calls": later}))
    return {"answers": answers}


def step_named(name: str) -> Any:
    return importlib.import_module(".." + name, __package__)


def digest(call: Record) -> str:
    return hashlib.sha256(json.dumps(call, sort_keys=True).encode()).hexdigest()


def secrets_in(value: Any) -> Set[int]:
    """The indexes in `hidden` that a call, or a part of one, refers to."""
    if isinstance(value, dict):
        return {value["$"]} if list(value) == ["$"] else secrets_in(list(value.values()))
    return {number for item in value for number in secrets_in(item)} if isinstance(value, list) else set()


def _answer(real: Change, call: Record, hidden: List[str]) -> Optional[Record]:
    """None where the role has to run. It then meets any failure again, and reports it."""
    change = NoChange(real.run, real.check_mode, real.allowed)
    try:
        step = step_named(call["step"])
        given = json.loads(json.dumps(call["options"]), object_hook=lambda it: hidden[it["$"]] if "$" in it else it)
        checked = ArgumentSpecValidator(step.OPTIONS).validate(given)
        if checked.error_messages:
            return None
        options = checked.validated_parameters
        answer = step.query(options) if hasattr(step, "query") else step.converge(change, options)
    except Exception:
        return None
    return {**answer, "notices": change.warnings}


def _steps() -> None:
    """Never called. Ansible sends a host what it sees imported, and only the steps that are asked for are loaded."""
    # ruff: disable[F401]
    # pylint: disable=unused-import
    from .._engine import packages, service_request
    from .._jobs import verification
    from .._jobs.monitor import converge as monitor
    from .._jobs.retirement import converge as retirement
    from .._keys.certificates import converge as pkcs11_certificate
    from .._keys.pkcs11 import setup
    from .._services.apache import httpd
    from .._services.db2 import converge as db2
    from .._services.ihs import key_database, server, token_certificate
    from .._services.java import converge as java
    from .._services.liberty import installation
    from .._services.nginx import server as nginx
    from .._services.vse import decks
    from .._services.websphere import converge as websphere
    from .._stack import abilities, ipsec, managed, open_orders, pkcsslotd, service_state
    from .._stack.channel import dasd, qeth
    from .._stack.ibmca import converge as ibmca
    from .._stack.zcrypt import converge as zcrypt
    # ruff: enable[F401]
