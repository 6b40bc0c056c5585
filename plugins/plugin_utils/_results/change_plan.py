# SPDX-License-Identifier: GPL-3.0-or-later
"""A host's plan for a change ticket: what a real run would do, in plain words and then as diffs."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from ...module_utils._base import effects, masking
from ...module_utils._base.shapes import Record
from .. import _this_run
from .._files import write
from .._inventory.resolver import Inventory
from .._notes import Progress
from .._report import overview, store
from .._report.result import HostResult

# Each with what stands there if it is empty. One without such a sentence is then left out.
SECTIONS = {
    effects.KEYS: ("Keys and certificates", "No key or certificate changes."),
    effects.SERVICES: ("Reloads and restarts", "No service is reloaded or restarted."),
    effects.CLIENTS: ("What clients will see", "No site gets another certificate or other TLS settings."),
    effects.LASTING: ("What cannot be undone", "Nothing."),
    effects.NOTES: ("Warnings", None),
}
# The directives with which a web server hands a secret on, also after another on the same line.
MAY_HOLD_SECRET = re.compile(
    r"(?i)((?:^[-+ ]|[;{])\s*(?:\w*(?:header|setenv|_param|password|secret)\w*|define|set)\s+)[^;]*"
)


def add(folder: Path, result: HostResult, progress: Progress, inventory: Inventory) -> None:
    """A host that would not change loses the plan of an earlier check."""
    location = folder / store.PLANS / f"{quote(result['name'], safe='')}.txt"
    if result["drift"]:
        result["plan"] = overview.printable("".join(f"{line}\n" for line in _lines(result, progress, inventory)))
        write(location, result["plan"])
    else:
        location.unlink(missing_ok=True)


def _lines(result: HostResult, progress: Progress, inventory: Inventory) -> Iterator[str]:
    yield f"Plan for {result['name']}"
    yield f"From zlinux.crypto.{result['playbook']} --check on {result['generated']}, run {_this_run.run_id()}."
    yield from filter(None, [inventory.variable("zlinux_report_note")])
    errors = [each["seen"] for each in result["findings"] if each["severity"] == "error"]
    yield from _section("This plan is incomplete, because the check failed", errors)
    for kind, (title, otherwise) in SECTIONS.items():
        said = [sentence for step in progress.plan for sentence in step["effects"].get(kind, [])]
        yield from _section(title, said or list(filter(None, [otherwise])))
    waiting = [f"{each['subject']}: {each['change']}. It waits for {each['waits_for']}." for each in progress.pending]
    yield from _section("What the run leaves pending", waiting)
    yield from _section("All steps, in order", progress.changes)
    each_once = dict.fromkeys(tuple(_unified(each)) for step in progress.plan for each in step["diffs"])
    diffs = [line for diff in each_once for line in diff]
    if diffs:
        yield from ["", "Diffs", f"A value that only the real run makes is shown as {effects.UNKNOWN}."]
        yield from ["Those of a pending change are written only once it no longer waits."] if waiting else []
        yield "A server checks its new configuration only in the real run, before any file is replaced."
        own = _own_directives(inventory)
        yield from (_without_secrets(line, own) for line in diffs)


def _own_directives(inventory: Inventory) -> set[str]:
    sites = [entry for service in inventory.services.values() for entry in service.entries]
    return {line.strip() for site in sites for line in site.get("directives") or [] if " " in line.strip()}


def _without_secrets(line: str, own_directives: set[str]) -> str:
    """Any of a site's `directives` may have come from Ansible Vault."""
    if line[1:].strip() in own_directives:
        return re.sub(r"^(.\s*\S+ ).*", rf"\1{masking.NOT_SHOWN}", line)
    return MAY_HOLD_SECRET.sub(rf"\1{masking.NOT_SHOWN}", line)


def _section(title: str, sentences: list[str]) -> list[str]:
    return ["", title, *(f"  - {each}" for each in dict.fromkeys(sentences))] if sentences else []


def _unified(diff: Record) -> list[str]:
    before, after = (diff[side].splitlines() for side in ("before", "after"))
    lines = list(difflib.unified_diff(before, after, diff["before_header"], diff["after_header"], lineterm=""))
    return ["", *lines] if lines else []
