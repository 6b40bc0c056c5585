# SPDX-License-Identifier: GPL-3.0-or-later
"""The tasks that a rollout can do without. Ansible prints each task that it skips, but none that its tags leave out.

Ansible reads a task's tags once, as its play starts, so only what is settled by then can leave a task out.
"""

from collections.abc import Callable

from .. import _notes
from .._results.outcomes import FAILING
from . import schedule

NEEDED: dict[str, Callable[[], object]] = {
    "canary": lambda: len(_notes.BATCHES.hosts()) > 1,
    "before": lambda: _is_planned("before"),
    "after": lambda: _is_planned("after"),
    "waiting": lambda: _is_planned("waiting"),
    "failure": lambda: any(result["status"] in FAILING for _host, result in _notes.RESULT.items()),
}


def tags(name: str, playbook: str | None) -> list[str]:
    """Nothing is known before the hosts are planned, as for --list-tasks. replace_key can fail in its last play."""
    is_known = playbook in schedule.JOBS and _notes.BATCHES.hosts() and (playbook, name) != ("replace_key", "failure")
    return ["never"] if is_known and not NEEDED[name]() else []


def _is_planned(name: str) -> bool:
    return bool(_notes.OPTIONAL_TASKS.get(name))
