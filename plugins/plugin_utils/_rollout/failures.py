# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns a task that failed into its host's result."""

import re

from ...module_utils._base.shapes import Record
from .. import _notes
from .._calls.action import Action
from .._inventory.secrets import without_secrets
from .._report import result as results
from .._report.result import HostResult

# What Ansible puts before the message of a lookup or a module.
PREAMBLE = re.compile(r"^.*?('zlinux.crypto.resolved'( failed|\. .*?original message)|Task failed: Module failed): ")
STDERR_SHOWN = 300


def result_of(action: Action) -> HostResult:
    """The result for the failure that the task's `rescue` has caught."""
    is_lost = any(each.get("connection_lost") for each in _failures(action))
    return results.failed(action.host, message_of(action), is_lost, _notes.progress_of(action.host).changes)


def message_of(action: Action) -> str:
    """The failure's message, with secrets masked unless the collection wrote it."""
    messages = []
    for each in _failures(action):
        text = str(each.get("msg") or "The task failed without a message.")
        if not each.get("own_message"):
            text = f"{PREAMBLE.sub('', text)} {str(each.get('module_stderr') or '')[-STDERR_SHOWN:]}".rstrip()
            text = without_secrets(text, action.inventory)
        messages.append(text)
    return "\n".join(dict.fromkeys(messages))


def _failures(action: Action) -> list[Record]:
    """The failed items of a loop, or else the task's own result."""
    failure = action.task_vars["ansible_failed_result"]
    return [each for each in failure.get("results") or [] if isinstance(each, dict) and each.get("failed")] or [failure]
