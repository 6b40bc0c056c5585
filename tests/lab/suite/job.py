"""One run of a stage: its files, its time limit and its processes."""

import contextlib
import os
import signal
import subprocess
import threading
from pathlib import Path
from time import monotonic

from .. import CHECKOUT

# Time for pytest to say where it was, and to remove its hosts.
GRACE_SECONDS = 60


class Job:
    def __init__(self, name: str, folder: Path, seconds: float, interrupted: threading.Event) -> None:
        self.name, self.log, self.junit = name, folder / f"{name}.log", folder / f"{name}.xml"
        self.was_stopped = False
        self._deadline, self._interrupted = monotonic() + seconds, interrupted
        self.log.write_text("")
        self.junit.unlink(missing_ok=True)

    def command(self, words: list[str], cwd: Path = CHECKOUT, env: dict[str, str] | None = None) -> int:
        """Returns its exit status. Past the time limit, it is stopped with all that it started."""
        if self.was_stopped:
            return 1
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                words,
                cwd=cwd,
                env={**(env or os.environ), "LAB_STAGE": self.name},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        while monotonic() < self._deadline and not self._interrupted.is_set():
            with contextlib.suppress(subprocess.TimeoutExpired):
                return abs(process.wait(1))
        self.was_stopped = True
        for ending in (signal.SIGINT, signal.SIGKILL):
            with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, ending)
                process.wait(GRACE_SECONDS)
        return 1
