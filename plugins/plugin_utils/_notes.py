# SPDX-License-Identifier: GPL-3.0-or-later
"""Everything that a run's tasks share other than by arguments and registered results.

A note is for what a play keyword or another host's task needs, or what has to outlast a failed task. Each host has one
value of a note, and only that host's tasks write it, except where it says otherwise.
"""

import contextlib
import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Generic, TypeVar
from urllib.parse import quote, unquote

from ..module_utils._base.shapes import Record
from ..module_utils._rules.catalogue import Finding
from . import _this_run
from ._files import write
from ._report.result import HostResult

Value = TypeVar("Value")


class Note(Generic[Value]):
    def __init__(self, name: str, kind: Callable[..., Value] | None = None) -> None:
        """`kind` is the value's dataclass, if it has one."""
        self._name, self._kind = name, kind

    def get(self, host: str) -> Value | None:
        try:
            stored = json.loads(self._file(host).read_text())
        except FileNotFoundError:
            return None
        return self._kind(**stored) if self._kind else stored

    def set(self, host: str, value: Value) -> None:
        write(self._file(host), json.dumps(value, default=asdict))

    def forget(self, host: str) -> None:
        self._file(host).unlink(missing_ok=True)

    def hosts(self) -> list[str]:
        return sorted(unquote(each.stem) for each in (_this_run.folder() / self._name).glob("*.json"))

    def items(self) -> list[tuple[str, Value]]:
        return [(host, value) for host in self.hosts() if (value := self.get(host)) is not None]

    def _file(self, host: str) -> Path:
        return _this_run.folder() / self._name / f"{quote(host, safe='')}.json"


@dataclass
class Batches:
    """The sizes that a host's variables ask for."""

    canaries: int
    sizes: list[str]


@dataclass
class Progress:
    """What the run has done to a host so far. In check mode the changes are predictions."""

    changes: list[str] = field(default_factory=list)
    pending: list[Record] = field(default_factory=list)
    client_changes: list[str] = field(default_factory=list)
    down: list[str] = field(default_factory=list)  # units that were stopped, and did not start again
    requests: dict[str, Record] = field(default_factory=dict)  # by certificate, those that wait for a CA
    archives: list[Record] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # they fail the run, and cause no rollback
    baseline: Record | None = None  # the errors and verdicts from before the first change
    rollback: Record | None = None  # the answer of the playbook's rollback
    not_serving: dict[str, str] | None = None  # why, by unit, if the host was asked after its last change
    holds_lease: bool = False
    awaits_site: bool = False  # its token is restored, and nothing serves from it yet
    plan: list[Record] = field(default_factory=list)  # in check mode, the effects and diffs of each step
    would_change: bool = False  # by the dry run before zlinux_before_host


@dataclass
class Keys:
    """A host's certificates and their keys, read before any host changes."""

    certificates: list[Record]
    has_other_endpoints: bool


@dataclass
class Theft:
    """How far a host has come in replacing stolen keys."""

    keys: list[str]
    in_use: dict[str, bool]  # by certificate that has or had such a key, whether it has one now
    listeners: list[Record] | None = None  # those that serve such a key afterwards, if every port was probed
    remains: Record | None = None  # the answer of the step `stolen_key`


# The course of the rollout
BATCHES = Note("batches", Batches)  # of each host whose variables are valid
ANSWERED: Note[bool] = Note("answered")  # false if the host has only failed to
NEEDS_TERMINAL: Note[bool] = Note("needs-terminal")  # its sudo refuses a pipe; a delegated task may write it
PROGRESS = Note("progress", Progress)
RESULT: Note[HostResult] = Note("result")
COMING: Note[Record] = Note("coming")  # in check mode, the certificates that a real run would have installed by now
OPTIONAL_TASKS: Note[bool] = Note("optional-tasks")  # by name, and written by each host that needs the task
STOPS_ROLLOUT: Note[bool] = Note("failed")  # of each host that failed, whether it was one too many

# For decisions that concern several hosts
JOURNAL_RUNS: Note[list[str]] = Note("journal-runs")
KEYS = Note("keys", Keys)
THEFT = Note("theft", Theft)
ACME_ORDERS: Note[list[Record]] = Note("acme-orders")  # by account and set of names, and written under their lock


def progress_of(host: str) -> Progress:
    return PROGRESS.get(host) or Progress()


def certificates_of(host: str) -> list[Record]:
    """The host's certificates in `KEYS`. Empty if it was not read."""
    held = KEYS.get(host)
    return held.certificates if held else []


@contextlib.contextmanager
def progressing(host: str) -> Iterator[Progress]:
    """Saves what the caller changes in the host's progress."""
    progress = progress_of(host)
    yield progress
    PROGRESS.set(host, progress)
