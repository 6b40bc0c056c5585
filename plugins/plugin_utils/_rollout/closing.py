# SPDX-License-Identifier: GPL-3.0-or-later
"""The end of a rollout."""

from pathlib import Path

from ...module_utils._rules.catalogue import finding
from .. import _notes, _this_run
from .._calls.action import Action
from .._report import result as results
from .._results import outcomes
from . import schedule


def close(action: Action, folder: Path) -> None:
    """Saves a result for each host that the rollout did not reach."""
    why, finished = schedule.why_stopped(), set(_notes.RESULT.hosts())
    for host in (each for each in action.task_vars["ansible_play_hosts_all"] if each not in finished):
        if host in action.task_vars["ansible_play_hosts"]:
            result = results.new(host, [finding("rollout-stopped", None, why)], outcome="untouched")
        else:
            result = results.failed(host, "A task of zlinux_before_host could not connect.", True, [])
        outcomes.save(folder, result, action.playbook)
    _this_run.end()
