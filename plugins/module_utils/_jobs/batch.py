# SPDX-License-Identifier: GPL-3.0-or-later
"""Several steps in one call: in their order, under one lock, and up to the first that fails."""

import contextlib
import os
import select
import traceback
from typing import Any, List, Optional, Tuple

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .._base import cache, masking
from .._base.errors import HostError, cause
from .._base.shapes import Record
from .._ledger import lease
from .._system import commands
from . import discreet, entry, step_table

STEP_OPTIONS: Record = {
    "name": {"type": "str", "required": True},
    "options": {"type": "dict", "default": {}},
    "only_after_change": {"type": "bool", "default": False},
}
OPTIONS: Record = {
    "steps": {"type": "list", "elements": "dict", "options": STEP_OPTIONS},
    "baseline": {"type": "dict"},
    "coming": {"type": "dict", "default": {}},
    **entry.RUN_OPTIONS,
}
# This process has loaded OpenSSL, and has seen which libraries and devices there are. After a change by one of these
# steps the call ends, and the controller sends the remaining steps to a new process.
CHANGE_LIBRARIES = ("packages", "zcrypt", "ibmca")
STDOUT = 1


def main(spec: Record) -> None:
    module = discreet.DiscreetModule(spec)
    batch = Batch(entry.run_of(module.params), module.check_mode, module.params["baseline"])
    batch.coming.update(module.params["coming"])
    try:
        batch.run(module.params["steps"] or [])
    except lease.Leased as busy:
        module.fail_json(msg=str(busy), lease_holder=busy.holder)
    except (HostError, OSError) as error:
        module.fail_json(msg=_masked(str(error)))
    for answer in batch.answers:
        if module.check_mode and "actions" in answer:
            answer["plan"] = entry.plan_of(answer)
        entry.prepare_for_ansible(module, answer)
    module.exit_json(answers=batch.answers, baseline=batch.baseline, coming=batch.coming)


class Batch:
    def __init__(self, run: lease.Run, check_mode: bool, baseline_options: Optional[Record]) -> None:
        """With `baseline_options`, the host is verified just before its first change, if one comes."""
        self.answers: List[Record] = []
        self.baseline: Optional[Record] = None
        self.coming: Record = {}  # see `Change.coming`
        self._run, self._check_mode, self._baseline_options = run, check_mode, baseline_options
        self._is_repaired = False

    def run(self, asked: List[Record]) -> None:
        """All steps' options are checked before the first step runs."""
        steps = [_loaded(each["name"], each["options"]) for each in asked]
        may_change = any(hasattr(step, "converge") for step, _options in steps)
        if may_change:
            entry.require_root()
        with lease.host_lock(create=may_change and not self._check_mode), cache.shared_reads():
            for (step, options), each in zip(steps, asked):
                is_skipped = each["only_after_change"] and not any(it["changed"] for it in self.answers[-1:])
                self.answers.append({"changed": False, "skipped": True} if is_skipped else self._answer(step, options))
                has_changed = self.answers[-1]["changed"] and not self._check_mode
                if self.answers[-1].get("failed") or (has_changed and each["name"] in CHANGE_LIBRARIES):
                    return
                if _is_abandoned():
                    return

    def _answer(self, step: Any, options: Record) -> Record:
        change = entry.new_change(self._run, self._check_mode)
        change.before_first_change, change.coming = self._take_baseline, self.coming
        try:
            if not hasattr(step, "converge"):
                return {**step.query(options), "changed": False}
            repairs = getattr(step, "REPAIRS", True) and not self._is_repaired
            self._is_repaired = self._is_repaired or repairs
            return entry.carry_out(change, step.converge, options, repairs)
        except lease.Leased:
            raise
        except Exception as error:  # the controller has to learn what the earlier steps changed
            return entry.answer_of(change, entry.failure(_failure_message(error)))
        finally:
            cache.resume_sharing()

    def _take_baseline(self) -> None:
        """If the host cannot be verified yet, the baseline is empty, and every later error counts as new."""
        if self._baseline_options is not None and self.baseline is None:
            self.baseline = {}
            with contextlib.suppress(Exception), cache.cached_reads():
                step, options = _loaded("verification", self._baseline_options)
                self.baseline = step.query(options)


def _is_abandoned() -> bool:
    """Whether nobody reads the answer any more, as after Ctrl-C or a lost connection."""
    output = select.poll()
    output.register(STDOUT, select.POLLERR | select.POLLHUP)
    return bool(output.poll(0))


def _loaded(name: str, given: Record) -> Tuple[Any, Record]:
    step = step_table.load(name)
    checked = ArgumentSpecValidator(step.OPTIONS).validate(given)
    discreet.hide_secrets(step.OPTIONS, given)
    if checked.error_messages:
        raise HostError(f"The options of the step {name} are not valid: {' '.join(checked.error_messages)}")
    return step, dict(checked.validated_parameters)


def _failure_message(error: Exception) -> str:
    if isinstance(error, PermissionError) and not entry.is_root():
        return f"{error}. Set `become: true`."
    if isinstance(error, (HostError, OSError)):
        return str(error)
    places = (f"{os.path.basename(each.filename)}:{each.lineno}" for each in traceback.extract_tb(error.__traceback__))
    return _masked(f"The collection has a bug, please report it. {cause(error)} (in {', '.join(places)})")


def _masked(text: str) -> str:
    return masking.masked(text, commands.SECRETS)
