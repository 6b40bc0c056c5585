"""Kill sweeps: a module is killed before each of its steps in turn."""

import itertools
import subprocess
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .remote import Host


class SweptHost(Host):
    """A host that gets thousands of commands. They go to its agent too, and so may not end the SSH session."""

    def __init__(self, host: Host) -> None:
        super().__init__(host.name)
        self._by_ssh = host

    def tool(self, script: str) -> str:
        return self._by_ssh.tool(script)

    def run(self, script: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        return self.run_tool("shell.py", script, stdin=stdin)


class Part(NamedTuple):
    """Some of a sweep's steps: one in every `stride`, or the `rest`."""

    stride: int = 1
    rest: bool = False

    def __str__(self) -> str:
        return "every-step" if self.stride == 1 else f"{'all-but-' if self.rest else ''}one-in-{self.stride}"

    def steps(self) -> Iterator[int]:
        return (step for step in itertools.count(1) if ((step - 1) % self.stride != 0) == self.rest)


EVERY_STEP = Part()


def sweep(attempt: Callable[[int], object], part: Part = EVERY_STEP) -> int:
    """`attempt` tells whether its kill struck. Returns the first step at which it did not."""

    def struck(step: int) -> object:
        try:
            return attempt(step)
        except AssertionError as failure:
            raise AssertionError(f"Killed at step {step}: {failure}") from failure

    return next(step for step in part.steps() if not struck(step))
