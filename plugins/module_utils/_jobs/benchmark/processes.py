# SPDX-License-Identifier: GPL-3.0-or-later
"""The benchmark's programs. Unlike `commands.Started`, they stay in the worker's process group, for the keeper."""

import contextlib
import os
import re
import subprocess
import tempfile
import time
from typing import Callable, Dict, Iterable, Match, Optional, Sequence

from ..._base.errors import HostError
from ..._system import commands

START_SECONDS = 120
CPUCLOCK_SCHED = 2


class Process:
    def __init__(
        self,
        argv: Sequence[str],
        env: Optional[Dict[str, str]] = None,
        enter: Optional[Callable[[], None]] = None,
        channel: Optional[int] = None,
    ) -> None:
        """`enter` runs in the new process, before the program. `channel` becomes its standard input and output."""
        self.name = os.path.basename(argv[0])
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            commands.resolved(argv),
            stdin=subprocess.DEVNULL if channel is None else channel,
            stdout=self._log if channel is None else channel,
            stderr=self._log,
            # Nothing inherited, which could switch hardware on or off behind the set-up's back.
            env={"PATH": commands.SYSTEM_PATH, "LC_ALL": "C", **(env or {})},
            cwd="/",
            preexec_fn=enter,  # noqa: PLW1509
        )
        self.pid = self._process.pid

    def said(self) -> str:
        """The end of its output."""
        size = os.fstat(self._log.fileno()).st_size
        return os.pread(self._log.fileno(), 16384, max(0, size - 16384)).decode("utf-8", "replace")

    def complaint(self) -> str:
        lines = [line for line in self.said().splitlines() if not line.startswith(("FILE:", "\tat ", "\t..."))]
        # OpenSSL begins each error with a thread's number, which would make every failure a different one.
        return commands.last_lines(re.sub(r"(?m)^\w+:error:\w+:", "", "\n".join(lines)), 3)[-600:]

    def wait_for(self, pattern: str) -> Match[str]:
        deadline = time.monotonic() + START_SECONDS
        while True:
            ended = self._process.poll() is not None
            found = re.search(pattern, self.said())
            if found:
                return found
            if ended or time.monotonic() > deadline:
                raise HostError(f"{self.name} did not start: {self.complaint() or 'it gave no reason'}")
            time.sleep(0.005)

    def cpu_seconds(self) -> float:
        """Of all its threads, from the clock that clock_getcpuclockid(3) names. It can be read until `stop`."""
        try:
            return time.clock_gettime(~self.pid << 3 | CPUCLOCK_SCHED)
        except OSError:
            raise HostError(f"{self.name} ended during the run: {self.complaint()}") from None

    def stop(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            self._process.kill()
        self._process.wait()
        self._log.close()


def cpu_seconds(processes: Iterable[Process]) -> float:
    return sum(process.cpu_seconds() for process in processes)
