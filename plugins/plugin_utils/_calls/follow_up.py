# SPDX-License-Identifier: GPL-3.0-or-later
"""What the controller does with a step's answer: it saves files, confirms a change, and notes the run's progress."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from ansible.errors import AnsibleError

from ...module_utils._base import archives
from ...module_utils._base.shapes import Record
from ...module_utils._ledger.journal import FOLDED
from .. import _notes, _terminal, _throwaway
from .._ansible import show
from .._errors import InputError
from .._files import write
from .._notes import Progress
from .._results import verification
from .._step import Step
from . import predicted
from .action import Action

READ_CERTIFICATES = ("apache_info", "nginx_info", "ihs_info", "service_info")


def follow_up(action: Action, step: Step, answer: Record) -> None:
    """Acts on the answer, and may add to it. `step` has the options from before they were prepared."""
    progress = _notes.progress_of(action.host)
    if answer.get("actions"):
        progress.holds_lease, progress.not_serving = not action.check_mode, None
    try:
        if not (answer.get("failed") or answer.get("skipped")):
            if step.options.get("request_dir"):
                _save_requests(action, step.options, answer, progress)
            if action.check_mode and step.name in READ_CERTIFICATES:
                predicted.certificates(answer.get("certificates", {}), _notes.COMING.get(action.host) or {})
            if step.name in BY_STEP:
                BY_STEP[step.name](action, step.options, answer, progress)
    finally:
        progress.changes += answer.get("actions", [])
        progress.plan += [answer.pop("plan")] if "plan" in answer else []
        progress.pending += answer.get("pending", [])
        progress.client_changes += answer.get("client_changes", [])
        progress.down += answer.get("down", []) if "actions" in answer else []
        save_progress(action, progress)


def save_progress(action: Action, progress: Progress) -> None:
    """A task in check mode, in a run that is not, has made no progress."""
    if action.check_mode == bool(action.task_vars["ansible_check_mode"]):
        _notes.PROGRESS.set(action.host, progress)


def _add_action(answer: Record, text: str) -> None:
    answer.update(changed=True, actions=[*answer["actions"], text])


def _save_requests(action: Action, options: Record, answer: Record, progress: Progress) -> None:
    folder = Path(options["request_dir"]).expanduser().absolute()
    for name, held in ((name, each) for name, each in answer["certificates"].items() if each["request"]):
        location = folder / f"{quote(action.host, safe='')}-{name}.csr"
        held["request_file"] = str(location)
        is_lost = _throwaway.holds(location)
        if not location.exists() or location.read_text() != held["request"]:
            if not is_lost:  # else every job would report a change
                _add_action(answer, f"save the request as {location} on the controller")
            if not action.check_mode:
                write(location, held["request"])
        if not action.check_mode and name not in action.inventory.issued_in_run():
            progress.requests[name] = {"certificate": name, "file": str(location), "pem": held["request"]}
            where = ["", *held["request"].splitlines()] if is_lost else [f" It is saved as {location}"]
            said = f"{action.host}: the request for the certificate {name} waits for its CA.{where[0]}"
            show(_terminal.joined([said, *where[1:]]))


def _save_archives(action: Action, options: Record, answer: Record, progress: Progress) -> None:
    packed, answer["archives"] = answer["archives"], {}
    for name, archive in packed.items():
        archives.parse(archive["text"])
        file = f"{quote(action.host, safe='')}-{name}-{archive['name']}{archives.ENDING}"
        location = Path(options["dest"]).expanduser().absolute() / file
        write(location, archive["text"], mode=0o600)
        answer["archives"][name] = str(location)
        _add_action(answer, f"save the token {name} as {location} on the controller")
        progress.archives.append({"token": name, "file": str(location)})
        show(f"{action.host}: the token {name} is saved as {location}")


def _note_restore(action: Action, _options: Record, answer: Record, progress: Progress) -> None:
    if answer["needs_site"] and not action.check_mode:
        progress.awaits_site = True
        show(f"{action.host}: the token is restored. Run zlinux.crypto.site to serve from it.")


def _confirm_ibmca(action: Action, _options: Record, answer: Record, _progress: Progress) -> None:
    """Confirms a system-wide change through a new SSH login, or else undoes it."""

    def attempt(trial: str) -> Record:
        try:
            return action.ask(Step("ibmca", {"trial": trial}))
        except (AnsibleError, InputError) as error:
            return {"failed": True, "msg": str(error).strip().splitlines()[-1]}

    if not answer.get("unconfirmed"):
        return
    with action.new_login():
        confirmation = attempt("confirm")
    if not confirmation.get("failed"):
        answer.update(unconfirmed=False, actions=answer["actions"] + confirmation["actions"])
        return
    # The first connection may still be open, and then the host need not wait for its timer.
    undoing = attempt("undo")
    outcome = "and the host will undo the change by itself" if undoing.get("failed") else "so the change was undone"
    answer["actions"] += undoing.get("actions", [])
    answer.update(
        failed=True, msg=f"No new SSH login confirmed system-wide ibmca, {outcome}. {confirmation.get('msg')}"
    )


def _judge(action: Action, _options: Record, answer: Record, progress: Progress) -> None:
    _notes.RESULT.set(action.host, verification.judged(action.host, action.inventory, answer, progress.changes))


def _judge_restored(action: Action, _options: Record, answer: Record, _progress: Progress) -> None:
    _notes.RESULT.set(action.host, verification.of_restored(action.host, action.inventory, answer))


def _note_runs(action: Action, _options: Record, answer: Record, _progress: Progress) -> None:
    _notes.JOURNAL_RUNS.set(action.host, [each["run"] for each in answer["runs"] if each["run"] != FOLDED])


def _note_rollback(action: Action, _options: Record, answer: Record, progress: Progress) -> None:
    if answer["runs"] and not (answer["undone"] or answer["obstacles"] or answer["pending"]):
        show(
            f"{action.host}: nothing is left to roll back since the run {answer['runs'][0]}. "
            "To go further back, name an earlier run in zlinux_rollback_to."
        )
    progress.rollback = {key: answer[key] for key in ("undone", "not_undone", "obstacles")}


def _note_serving(_action: Action, _options: Record, answer: Record, progress: Progress) -> None:
    progress.not_serving = answer["down"]


def _note_release(_action: Action, _options: Record, _answer: Record, progress: Progress) -> None:
    progress.holds_lease = False


BY_STEP: dict[str, Callable[[Action, Record, Record, Progress], None]] = {
    "pkcs11_token_backup": _save_archives,
    "pkcs11_token_restore": _note_restore,
    "ibmca": _confirm_ibmca,
    "verification": _judge,
    "restored_verification": _judge_restored,
    "journal_info": _note_runs,
    "rollback": _note_rollback,
    "serving_info": _note_serving,
    "lease": _note_release,
}
