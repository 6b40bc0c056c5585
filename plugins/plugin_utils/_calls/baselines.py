# SPDX-License-Identifier: GPL-3.0-or-later
"""Verifying a host once before its first change, so that old errors can be told from new ones."""

from ...module_utils._base.shapes import Record
from .. import _notes
from .._parts import roles
from .._parts.work import Work
from .._results import baseline
from .._step import Step
from .action import Action
from .follow_up import save_progress


def step_if_due(action: Action, work: Work) -> Step | None:
    is_due = work.takes_baseline and not action.check_mode and _notes.progress_of(action.host).baseline is None
    return roles.verification(action.inventory) if is_due else None


def note(action: Action, found: Record) -> None:
    progress = _notes.progress_of(action.host)
    progress.baseline = baseline.of(action.host, action.inventory, found)
    save_progress(action, progress)


def take(action: Action, work: Work) -> None:
    """For changes that other tasks make. A call of steps takes the baseline by itself."""
    if step := step_if_due(action, work):
        found = action.ask(step)
        note(action, {} if found.get("failed") else found)
