# SPDX-License-Identifier: GPL-3.0-or-later
"""The entry point of the modules that change a host: common options, the host lock, and errors turned into results."""

import contextlib
import os
from typing import Iterator, Sequence

from .._base import compile_once, effects  # noqa: F401  # pylint: disable=unused-import
from .._base.configuration import Configuration
from .._base.errors import HostError
from .._base.shapes import Record
from .._engine.undo import trial
from .._ledger import lease, ownership, soundness
from .._ledger.changes import DEFAULT_CONSENT, DISRUPTIONS, Change, Converge, pending_sentence
from .discreet import DiscreetModule

RUN_OPTIONS: Record = {
    "run": {
        "type": "dict",
        "options": {
            "id": {"type": "str", "required": True},
            "controller": {"type": "str"},
            "pid": {"type": "int"},
            "lease_seconds": {"type": "int", "default": 0},
            "replaces": {"type": "str"},
            "allow": {"type": "list", "elements": "str"},
            "drain_seconds": {"type": "int", "default": lease.DRAIN_SECONDS},
            "exclude_ports": {"type": "list", "elements": "int"},
        },
    }
}
CONSENT_OPTIONS: Record = {
    "allow": {"type": "list", "elements": "str", "choices": list(DISRUPTIONS), "default": DEFAULT_CONSENT}
}


def run_change(spec: Record, converge: Converge, repairs: bool = True) -> None:
    """Runs one step as a module, with the lock held from its first read to its last write."""
    module = DiscreetModule({**spec, **RUN_OPTIONS})
    change = new_change(run_of(module.params), module.check_mode, module.params.get("allow", []))
    try:
        require_root()
        with lease.host_lock(create=not module.check_mode):
            answer = carry_out(change, converge, module.params, repairs)
    except lease.Leased as busy:
        module.fail_json(msg=str(busy), lease_holder=busy.holder)
    except (HostError, OSError) as error:
        answer = answer_of(change, failure(str(error)))
    prepare_for_ansible(module, answer)
    (module.fail_json if answer.pop("failed", False) else module.exit_json)(**answer)


def prepare_for_ansible(module: DiscreetModule, answer: Record) -> None:
    """Turns the answer's notices into the module's warnings, and drops a diff that was not asked for."""
    for warning in answer.pop("notices", []):
        module.warn(warning)
    answer.pop("predictions", None)
    if not module._diff:
        answer.pop("diff", None)


def plan_of(answer: Record) -> Record:
    """A step's part of the host's plan, which has the diffs whether or not the task shows them."""
    predictions = answer.get("predictions", {})
    told = [*predictions.get(effects.SERVICES, []), *map(pending_sentence, answer["pending"])]
    notes = [*predictions.get(effects.NOTES, []), *(each for each in answer["notices"] if each not in told)]
    return {"effects": {**predictions, effects.NOTES: notes}, "diffs": answer.get("diff", [])}


def run_of(options: Record) -> lease.Run:
    return lease.Run(**(options["run"] or {"id": lease.new_run_id()}))


def new_change(run: lease.Run, check_mode: bool, own_consent: Sequence[str] = ()) -> Change:
    """The action plugin leaves the run's consent out if the task has its own."""
    change = Change(run, check_mode, own_consent if run.allow is None else run.allow)
    change.read_configuration = _read_configuration
    change.with_store_access = _with_store_access
    return change


def is_root() -> bool:
    return os.geteuid() == 0


def require_root() -> None:
    if not is_root():
        raise HostError("This module must run as root. Set `become: true`.")


def carry_out(change: Change, converge: Converge, options: Record, repairs: bool) -> Record:
    """Runs a step that may change the host, and returns its answer. The caller holds the host's lock.

    With `repairs`, the owners and modes of the collection's own folders are corrected before their files are trusted.
    """
    with _standing_by(change, converge, options):
        if repairs:
            change.repair(ownership.faults())
        # In a real run, verification finds them.
        for damage in soundness.damage() if change.check_mode else []:
            halt = f"make no change until this is fixed: {damage.rstrip('.')}"
            change.report_pending("the host's records", halt, "an administrator")
        found = _converged(change, converge, options)
        if not change.check_mode:
            lease.renew(change.run)
    return answer_of(change, {**found, **({"client_changes": change.client_changes} if change.client_changes else {})})


def failure(message: str) -> Record:
    """`own_message` tells the controller that the text holds no secret. Masking it could only reveal one."""
    return {"failed": True, "msg": message, "own_message": True}


def answer_of(change: Change, own: Record) -> Record:
    """The step's `own` results, with what it has changed and left pending. Its warnings are in `notices`."""
    answer = {**own, "changed": bool(change.actions), "actions": change.actions, "pending": change.pending}
    optional = {"down": sorted(change.down), "diff": change.diffs, "predictions": change.predictions}
    return {**answer, "notices": change.warnings, **{key: value for key, value in optional.items() if value}}


def _converged(change: Change, converge: Converge, options: Record) -> Record:
    """A change that was restored for differences that turn out not to be ours is made again."""
    trial.recover(change)
    try:
        return converge(change, options)
    except HostError:
        if not change.was_there_before:
            raise
    change.unasked.clear()
    change.client_changes.clear()
    return converge(change, options)


# Only a step that disturbs a service needs the code that the next two import, and a host compiles it at every call.


@contextlib.contextmanager
def _standing_by(change: Change, converge: Converge, options: Record) -> Iterator[None]:
    """Has the host ready to finish the step by itself, from the first moment at which a service is about to stop."""
    with contextlib.ExitStack() as cleanup:

        def start() -> None:
            from . import resume

            change.before_outage = lambda: None
            resume.stand_by(cleanup, change, converge, options)

        change.before_outage = start
        yield


def _read_configuration(unit: str, scripts: Record) -> Configuration:
    from . import configurations

    return configurations.read(unit, scripts)


def _with_store_access(declared: Record) -> Record:
    if not declared.get("import_service"):
        return declared
    from . import java_servers

    return java_servers.with_store_access(declared)
