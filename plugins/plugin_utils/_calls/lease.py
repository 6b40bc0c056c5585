# SPDX-License-Identifier: GPL-3.0-or-later
"""Releasing a host's lease in a call of its own."""

from ansible.errors import AnsibleConnectionFailure

from ...module_utils._base.shapes import Record
from .. import _notes
from .._parts import playbooks
from .action import Action

WILL_EXPIRE = {"changed": False, "msg": "The host cannot be reached. The lease will expire."}


def release(action: Action) -> Record:
    """Releases the action's target, and prunes its history."""
    try:
        answer = action.ask(playbooks.releasing(action.target_inventory))
    except AnsibleConnectionFailure:
        return WILL_EXPIRE
    if action.target == action.host:
        with _notes.progressing(action.host) as progress:
            progress.holds_lease = False
    return answer
