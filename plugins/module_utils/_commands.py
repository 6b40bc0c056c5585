# SPDX-License-Identifier: GPL-3.0-or-later
"""The one way to run a program: an argument list, a time limit, and secrets on standard input."""

import os
import shutil
import subprocess
from typing import Dict, NamedTuple, Optional, Sequence

from ._errors import HostError, NotSetUp

# sudo and non-login shells often leave these out of PATH.
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class Finished(NamedTuple):
    status: int
    raw: bytes
    stderr: str

    @property
    def stdout(self) -> str:
        return self.raw.decode("utf-8", "replace")

    @property
    def complaint(self) -> str:
        return last_lines(self.stderr.strip() or self.stdout)


def last_lines(text: str, count: int = 8) -> str:
    return " | ".join([line.strip() for line in text.splitlines() if line.strip()][-count:])


def which(program: str) -> Optional[str]:
    return shutil.which(program, path=os.environ.get("PATH", "") + os.pathsep + SYSTEM_PATH)


def run(
    argv: Sequence[str],
    check: bool = True,
    stdin: bytes = b"",
    timeout: Optional[float] = 120,
    env: Optional[Dict[str, str]] = None,
) -> Finished:
    program = which(argv[0])
    if program is None:
        raise NotSetUp(f"The program {argv[0]} is not installed.")
    try:
        # AnsibleModule.run_command has no time limit, and a PKCS#11 tool can hang for good.
        process = subprocess.run(
            [program, *argv[1:]],
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            timeout=timeout,
            env={**os.environ, "LC_ALL": "C", **(env or {})},
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise HostError(f"`{' '.join(argv)}` did not finish within {timeout} seconds.") from None
    finished = Finished(process.returncode, process.stdout, process.stderr.decode("utf-8", "replace"))
    if check and finished.status != 0:
        raise HostError(f"`{' '.join(argv)}` failed with status {finished.status}: {finished.complaint}")
    return finished
