# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the steps of a host's parts in their order, in as few calls as their answers allow."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ...module_utils._base.shapes import Record
from .. import _notes
from .._errors import require_all
from .._parts import table
from .._parts.work import Work
from .._step import Step, Waiting
from . import baselines
from .action import Action
from .follow_up import follow_up
from .preparation import prepared


class Done(NamedTuple):
    part: str
    step: Step
    answer: Record


class StepFailed(Exception):
    """The last of the runner's answers says why."""


class Runner:
    def __init__(self, action: Action, work: Work) -> None:
        self._action, self._work = action, work
        self._queue: list[tuple[str, Step]] = []
        self.done: list[Done] = []

    def run(self) -> Work | None:
        """Returns the rest of the work if a part has to wait for other tasks. Raises StepFailed."""
        for position, part in enumerate(self._work.parts):
            try:
                self._queue_steps_of(part)
            except Waiting as waiting:
                self._send_queue()
                return replace(self._work, parts=self._work.parts[position:], waits_for=waiting.what, peers=None)
        self._send_queue()
        return None

    def _queue_steps_of(self, part: str) -> None:
        """Sends the queue each time that the part needs answers. Its last steps stay in the queue."""
        if part == "verify" and _notes.progress_of(self._action.host).awaits_site:
            return
        steps = table.steps_of(part, self._action.inventory, self._work)
        try:
            asked = next(steps)
            while True:
                self._queue += [(part, step) for step in asked]
                asked = steps.send(self._send_queue()[-len(asked) :] if asked else [])
        except StopIteration as end:
            self._queue += [(part, step) for step in end.value]

    def _send_queue(self) -> list[Record]:
        """Returns the answers. The host ends a call early after it has changed its libraries."""
        queue, self._queue, first = self._queue, [], len(self.done)
        sent = [prepared(step, self._action.check_mode) for _part, step in queue]
        while queue:
            count = self._call(queue, sent)
            queue, sent = queue[count:], sent[count:]
        return [each.answer for each in self.done[first:]]

    def _call(self, queue: list[tuple[str, Step]], sent: list[Step]) -> int:
        """Makes one call, and returns how many steps it has run."""
        action = self._action
        if not action.check_mode:
            action.reach()
        verification = baselines.step_if_due(action, self._work)
        result = action.send(sent, verification.options if verification else None)
        if result["baseline"] is not None:
            baselines.note(action, result["baseline"])
        done = [Done(part, step, answer) for (part, step), answer in zip(queue, result["answers"], strict=False)]
        self.done += done
        # The host has run all these steps, so each is followed up even if an earlier one cannot be.
        require_all(*(partial(follow_up, action, each.step, each.answer) for each in done))
        if done[-1].answer.get("failed"):
            raise StepFailed
        return len(done)
