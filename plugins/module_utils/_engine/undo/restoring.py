# SPDX-License-Identifier: GPL-3.0-or-later
"""The one undo, for a change that failed and for `rollback`: stop the services, restore, start and verify them."""

import contextlib
from typing import Iterator, List, Optional, Sequence

from ..._base.errors import HostError, cause
from ..._base.stored import Entry
from ..._ledger import records
from ..._ledger.changes import Change
from ..._system import disk
from .. import reloading
from ..outage import Outage
from . import files, trial
from .plan import Plan
from .steps import OF_THE_OUTAGE, Step, Undoers


def restore(plan: Plan, outage: Outage, or_go_forward: bool = False) -> List[Step]:
    """Returns the steps that failed by themselves.

    With `or_go_forward`, what is there now works, so a failure brings it back and leaves the services stopped.
    """
    failed: List[Step] = []
    secrets = [each.path for each in plan.changing if each.secret]
    if or_go_forward:
        _require_startable(plan, outage)
    outage.stop()
    with contextlib.ExitStack() as forward:
        for step in (each for each in plan.steps if each.beneath_services):
            if or_go_forward:
                step.undo()
                forward.callback(step.redo or (lambda: None))
            else:
                failed += _attempt(step, plan)
        if or_go_forward:
            forward.callback(files.write, {each.path: each.current for each in plan.changing}, secrets)
            forward.callback(outage.stop)
        files.write({each.path: each.target for each in plan.changing}, secrets)
        for step in plan.steps:
            step.before_start()
        outage.start(leave_stopped=plan.were_stopped)
        forward.pop_all()
    failed += [each for step in plan.steps if not step.beneath_services for each in _attempt(step, plan)]
    done: List[Entry] = [entry for each in plan.files.values() for entry in each.entries]
    done += [entry for step in plan.steps if step not in failed for entry in step.entries]
    for path in plan.files:
        disk.remove(disk.draft_of(path))
    files.remove_our_empty_folders(plan.files)
    plan.change.journal.note_undone([*done, *(entry for entry in plan.others if entry["type"] in OF_THE_OUTAGE)])
    return failed


def after_failure(change: Change, entries: Sequence[Entry], outage: Outage, undoers: Undoers) -> Optional[str]:
    """Returns what went wrong with the undo, if anything did. Its entries then still stand, for the next try."""
    outage.going_back = True
    try:
        plan = Plan(change, entries, undoers)
        restore(plan, outage)
    except Exception as failure:
        return outage.why_down(failure)
    return " ".join(plan.obstacles) or None


@contextlib.contextmanager
def all_or_nothing(change: Change, undoers: Optional[Undoers] = None) -> Iterator[None]:
    """Restores what was journalled inside, if it fails. For changes that stop no service."""
    first = len(change.journal.recorded)
    try:
        yield
    except Exception as failure:
        if len(change.journal.recorded) == first:
            raise
        problem = after_failure(change, change.journal.recorded[first:], Outage(change, []), undoers or {})
        raise HostError(f"{cause(failure)} {problem or 'The changes made so far were rolled back.'}") from None


def _require_startable(plan: Plan, outage: Outage) -> None:
    outage.begin()
    own = [each for each in plan.changing if plan.unit_of.get(each.path) in outage.judging_files]
    # A PIN file that is in use stays, and one that the earlier files need comes with them.
    tried = [each for each in own if not (each.secret and each.current)]
    tried = [each for each in tried if not (records.holds(each.path) or reloading.is_read_at_start(each.path))]
    with trial.in_place({each.path: each.target for each in tried}):
        outage.require_startable(plan.coming)


def _attempt(step: Step, plan: Plan) -> List[Step]:
    try:
        step.undo()
    except (HostError, OSError) as failure:
        plan.obstacles.append(f"Could not {step.action}: {failure}")
        return [step]
    return []
