# SPDX-License-Identifier: GPL-3.0-or-later
"""Making several modules' calls in one, as far as they change nothing.

Each runs its module's own code in the run's own mode, and ends where that code would make its first change.
"""

import importlib
from typing import List, Optional

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .._base.cache import one_look
from .._base.shapes import Record
from .._ledger.changes import Change

OPTIONS = {"calls": {"type": "list", "elements": "dict", "required": True}}


class HasWork(Exception):
    """No HostError, so that nothing on its way takes it for a failure."""


class NoChange(Change):
    def begin(self, action: str) -> bool:
        raise HasWork

    def try_out(self) -> None:
        raise HasWork


def converge(change: Change, options: Record) -> Record:
    answers: List[Record] = []
    with one_look():
        for call in options["calls"]:
            answer = _answer(NoChange(change.run, change.check_mode, change.allowed), call)
            if answer is None:
                break
            answers.append(answer)
    return {"answers": answers}


def _answer(change: Change, call: Record) -> Optional[Record]:
    """None where the role has to run. It then meets any failure again, and reports it."""
    try:
        step = importlib.import_module(".." + call["step"], __package__)
        checked = ArgumentSpecValidator(step.OPTIONS).validate(call["options"])
        if checked.error_messages:
            return None
        options = checked.validated_parameters
        answer = step.query(options) if hasattr(step, "query") else step.converge(change, options)
    except Exception:
        return None
    return None if change.pending else {**answer, "notices": change.warnings}


def _steps() -> None:
    """Never called. Ansible sends a host what it sees imported, and only the steps that are asked for are loaded."""
    # ruff: disable[F401]
    # pylint: disable=unused-import
    from .._engine import packages, service_request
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
    from .._stack import abilities, ipsec, pkcsslotd, service_state
    from .._stack.channel import dasd, qeth
    from .._stack.ibmca import converge as ibmca
    from .._stack.zcrypt import converge as zcrypt
    # ruff: enable[F401]
