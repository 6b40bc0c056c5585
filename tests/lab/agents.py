"""Sessions with on_host/agent.py, which stay open between a test's calls."""

import contextlib
import pickle
import subprocess
import tempfile
import weakref
from typing import IO, cast

Finished = subprocess.CompletedProcess[bytes]


class Gone(Exception):
    """The session had ended before the call, which therefore did not run."""


class Agent:
    def __init__(self, command: list[str]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors)
        self._calls, self._answers = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        weakref.finalize(self, _close, process, self._errors)

    def call(self, words: list[str], stdin: bytes) -> Finished:
        try:
            self._calls.write(pickle.dumps((words, stdin), protocol=4))
            self._calls.flush()
            pickle.load(self._answers)
        except (BrokenPipeError, EOFError):
            raise Gone(self._complaints()) from None
        try:
            return subprocess.CompletedProcess(words, *pickle.load(self._answers))
        except EOFError:
            raise AssertionError(f"The session ended during {words}: {self._complaints()}") from None

    def _complaints(self) -> str:
        self._errors.seek(0)
        return self._errors.read().decode(errors="replace")


class Agents:
    """One for each thread that is calling the host."""

    def __init__(self) -> None:
        self._idle: list[Agent] = []

    def call(self, command: list[str], words: list[str], stdin: bytes) -> Finished:
        """`command` starts a new one, as after a reboot."""
        with contextlib.suppress(IndexError, Gone):
            return self._call(self._idle.pop(), words, stdin)
        return self._call(Agent(command), words, stdin)

    def _call(self, agent: Agent, words: list[str], stdin: bytes) -> Finished:
        finished = agent.call(words, stdin)
        self._idle.append(agent)
        return finished


def _close(process: subprocess.Popen[bytes], errors: IO[bytes]) -> None:
    with contextlib.suppress(BrokenPipeError), errors, process:
        process.terminate()
