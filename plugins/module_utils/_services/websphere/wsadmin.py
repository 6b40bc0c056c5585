# SPDX-License-Identifier: GPL-3.0-or-later
"""One run of wsadmin, which reads and compares, waits while the change is journalled, and then makes it."""

import contextlib
import os
import re
import time
from typing import Any, Iterator, List, NamedTuple, Optional, Sequence

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._system import accounts, commands, disk
from ..._system.disk import FileState
from . import cell, script
from .documents import Jvm
from .profile import Profile

WAIT_SECONDS = 900
UNSET = "(not set)"  # for `replaces`, and known to the script


class Setting(NamedTuple):
    kind: str
    name: str
    attribute: str
    value: Optional[str]  # None unsets it
    always: Optional[str] = None  # for a password, which cannot be compared
    replaces: Optional[str] = None  # if given, any other value stays
    like: Optional[str] = None  # another object of its kind, whose value it takes


class Difference(NamedTuple):
    kind: str
    name: str
    attribute: str
    before: Optional[str]
    after: Optional[str]

    def __str__(self) -> str:
        return " ".join(filter(None, (self.kind.replace("_", " "), self.name, self.attribute)))


class Session:
    def __init__(self, folder: str, program: commands.Started) -> None:
        self._folder, self._program = folder, program
        self.differences = [Difference(*row) for row in self._await("plan")]  # type: ignore[arg-type]
        self._context = self._await("context")

    @property
    def jvm(self) -> Jvm:
        """As the deployment manager has it. Of the properties, only that which names Java's security file."""
        return Jvm(self._rows("arguments")[0][0], dict(self._rows("property")))

    def require_link(self, undoing: bool = False) -> None:
        """Going back, only the protocol is looked at, since the rest of the cell may have moved on."""
        used = sorted({cell.End(*row) for row in self._rows("used")}, key=str)
        for own in (cell.End(*row) for row in self._rows("own")):
            changed = (each for each in self.differences if each[:2] == ("ssl", own.alias))
            changes: Record = {each.attribute: each.after for each in changed if each.attribute in own._fields}
            # ssl.client.props follows its protocol, even if no process uses it.
            if changes and (own in used or ("sslProtocol" in changes and not undoing)):
                peers = [each for each in used if each != own]
                cell.require_link(own, own._replace(**changes), peers, own in used and not undoing)

    def _rows(self, kind: str) -> List[Any]:
        return [row[1:] for row in self._context if row[0] == kind]

    def commit(self) -> None:
        if self.differences:
            disk.write_state(os.path.join(self._folder, "go"), FileState())
            self._await("done")

    def _await(self, name: str) -> List[List[Optional[str]]]:
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            ended = self._program.process.poll() is not None or time.monotonic() > deadline
            error, answer = (disk.read_text(os.path.join(self._folder, each)) for each in ("error", name))
            if error:
                raise HostError(f"WebSphere: {commands.without_secrets(str(_decode(error.strip())))}")
            if answer is not None:
                return [[_decode(field) for field in line.split()] for line in answer.splitlines()]
            if ended:
                raise HostError(_explain(self._program.finish(0).stdout))
            time.sleep(0.1)


@contextlib.contextmanager
def session(profile: Profile, settings: Sequence[Setting]) -> Iterator[Session]:
    header = (profile.node, profile.server, profile.ssl_config, "yes" if profile.federated else None)
    request = "".join(" ".join(map(_encode, row)) + "\n" for row in [header, *settings])
    with disk.scratch("wsadmin") as folder:
        ids = accounts.ids(profile.user)
        for name, text in (("request", request), ("converge.py", script.SOURCE)):
            disk.write_state(os.path.join(folder, name), FileState(text.encode(), 0o600, *ids))
        os.chown(folder, *ids)
        # A stopped server's files can be edited directly, unless a deployment manager would overwrite them.
        connection = [] if profile.federated or profile.is_running() else ["-conntype", "NONE"]
        words = ["-lang", "jython", *connection, "-f", os.path.join(folder, "converge.py"), str(os.getpid()), folder]
        program = commands.Started(commands.as_user(profile.user, [profile.tool("wsadmin.sh"), *words]))
        try:
            yield Session(folder, program)
        finally:
            disk.remove(os.path.join(folder, "request"))
            if program.process.poll() is None:
                program.finish(WAIT_SECONDS)


def apply(profile: Profile, settings: Sequence[Setting]) -> None:
    with session(profile, settings) as started:
        started.commit()


def undo(entry: Record) -> None:
    """Undoes a journal entry. What the entry created is removed, and a password is left as it is."""
    differences = [Difference(*row) for row in reversed(entry["differences"])]
    created = {each[:2] for each in differences if each.attribute == "exists"}
    kept = [each for each in differences if each.attribute == "exists" or each[:2] not in created]
    settings = [Setting(*each[:4]) for each in kept if each.attribute != "password"]
    with session(Profile(**entry["profile"]), settings) as started:
        started.require_link(undoing=True)
        started.commit()


def _encode(text: Optional[str]) -> str:
    return "-" if text is None else "x" + text.encode("utf-16-be").hex()


def _decode(field: str) -> Optional[str]:
    return None if field == "-" else bytes.fromhex(field[1:]).decode("utf-16-be")


def _explain(output: str) -> str:
    errors = [line for line in output.splitlines() if re.search(r"\b[A-Z]{4}\d{4}E\b|Exception|Error", line)]
    login = re.search("WASX7246E|WASX7023E|ADMN0022E", output)
    advice = " Is it or its deployment manager running, and are admin_user and admin_password right?" if login else ""
    return f"wsadmin failed: {commands.last_lines(chr(10).join(errors) or output, 4)}{advice}"
