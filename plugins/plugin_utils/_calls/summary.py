# SPDX-License-Identifier: GPL-3.0-or-later
"""The result of a task that ran steps: what each role changed, for the output and for registered variables."""

import contextlib
from collections.abc import Iterable
from dataclasses import asdict, replace

from ...module_utils._base.shapes import Record
from ...module_utils._rules.catalogue import finding
from .. import _notes, _terminal
from .._ansible import show, warn
from .._declared import roles
from .._inventory import blanks
from .._parts.work import Work
from .action import Action
from .follow_up import save_progress
from .runner import Done, Runner, StepFailed

LISTS = ("actions", "pending", "client_changes", "diff")


def run_role(action: Action, role: str, peers: list[Record] | None = None) -> Record:
    """Runs one role by itself. The result is that of its last step, with the changes of all."""
    for sentence in blanks.sentences(action.inventory).values():
        warn(sentence)
    runner = Runner(action, Work([role], peers=peers or []))
    with contextlib.suppress(StepFailed):
        runner.run()
    return _of_role(runner.done)


def run_work(action: Action, work: Work) -> Record:
    """Runs a playbook's work. The result has the `variables` that its roles register, and the `rest` of the work."""
    runner = Runner(action, work)
    try:
        rest = runner.run()
    except StepFailed:
        return {**_of_role(runner.done), "role": runner.done[-1].part}
    finally:
        _show_changes(action, runner.done)
    say_skipped_renewals(action, [each.answer for each in runner.done], work.ordered)
    variables = {**work.variables, **_variables(action, runner.done)}
    facts = [
        {"ansible_facts": {"zlinux_crypto": each.answer["facts"]}} for each in runner.done if "facts" in each.answer
    ]
    return {
        **_naming_host(action.host, _totals(runner.done)),
        **next(iter(facts), {}),
        "variables": variables,
        "rest": asdict(replace(rest, variables=variables)) if rest else {},
    }


def say_skipped_renewals(action: Action, answers: Iterable[Record], ordered: list[str]) -> None:
    """Warns of each certificate in zlinux_renew_names that was not renewed, unless a CA was asked for it."""
    skipped = {name: why for answer in answers for name, why in answer.get("not_renewed", {}).items()}
    if not skipped or action.playbook not in (None, "renew_certificate"):
        return
    progress = _notes.progress_of(action.host)
    said = [*ordered, *(each["subject"] for each in progress.findings if each["id"] == "renewal-skipped")]
    for name in action.inventory.setting("zlinux_renew_names") or ():
        if name in skipped and name not in said:
            warn(f"{action.host}: the certificate {name!r} was not renewed. {skipped[name]}")
            progress.findings.append(finding("renewal-skipped", name, skipped[name]))
    save_progress(action, progress)


def _totals(done: list[Done]) -> Record:
    answers = [each.answer for each in done if "actions" in each.answer]
    lists = {key: [item for answer in answers for item in answer.get(key, [])] for key in LISTS}
    kept = {key: items for key, items in lists.items() if items or key in ("actions", "pending")}
    return {"changed": any(answer["changed"] for answer in answers), **kept}


def _naming_host(host: str, totals: Record) -> Record:
    """Ansible prints a diff before the line that names its host."""
    headers = ("before_header", "after_header")
    diffs = [{**each, **{key: f"{host}: {each[key]}" for key in headers}} for each in totals.get("diff", [])]
    return {**totals, "diff": diffs} if diffs else totals


def _of_role(done: list[Done]) -> Record:
    """A step that only reads for the role's sake is left out, since its answer is the whole configuration."""
    last = done[-1] if done else None
    is_own = last and (last.part == "cipher_suites" or "actions" in last.answer or last.answer.get("failed"))
    return {**(last.answer if last and is_own else {}), **_totals(done)}


def _by_part(done: list[Done]) -> dict[str, list[Done]]:
    return {part: [each for each in done if each.part == part] for part in dict.fromkeys(each.part for each in done)}


def _variables(action: Action, done: list[Done]) -> Record:
    """A role registers its result only if it has changed something or left it pending."""
    found = {}
    for part, own in _by_part(done).items():
        result = _of_role(own)
        if (part in roles.OWN or part in action.inventory.services) and (result["changed"] or result["pending"]):
            found[f"zlinux_{part}_result"] = {key: value for key, value in result.items() if key != "diff"}
        if part == "cipher_suites":
            found["zlinux_cipher_suites"] = action.inventory.cipher_suites(result)
    return found


def _show_changes(action: Action, done: list[Done]) -> None:
    for part, own in _by_part(done).items():
        actions = _totals(own)["actions"]
        if actions:
            heading = f"{action.host}: {part} {'would change' if action.check_mode else 'changed'}"
            show(_terminal.one_line(f"{heading}: {'; '.join(actions)}"))
