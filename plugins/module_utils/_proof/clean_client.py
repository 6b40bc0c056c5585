# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the TLS client where its own crypto stays off the hardware, so that it moves no counter.

OpenSSL reads its settings when it is loaded, which in this process has already happened.
"""

import contextlib
import inspect
import json
import os
import select
import subprocess
import sys
from typing import IO, Any, Iterator, cast

from .._base.errors import HostError
from .._base.shapes import Record
from .._base.x509 import issue
from .._hardware import openssl
from .._system import commands
from . import client

BOOTSTRAP = "import json, sys; exec(json.loads(sys.stdin.readline())); serve()"


def target_of(endpoint: Record, timeout: float) -> Record:
    name = endpoint.get("server_name") or endpoint["host"]
    settings = {key: endpoint.get(key) for key in ("host", "port", "client_certificate", "client_key")}
    return {**settings, "sni": None if issue.is_address(name) else name, "timeout": timeout}


class CleanClient:
    """Calls the methods of `client.Client` by name."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._requests, self._answers, self._complaints = (
            cast(IO[bytes], pipe) for pipe in (process.stdin, process.stdout, process.stderr)
        )
        self.send(inspect.getsource(client))

    def call(self, *request: Any) -> Any:
        self.send(request)
        return self.answer()

    def send(self, request: Any) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._requests.write(json.dumps(request).encode() + b"\n")
            self._requests.flush()

    def answers_within(self, seconds: float) -> bool:
        return bool(select.select([self._answers], [], [], max(seconds, 0))[0])

    def answer(self) -> Any:
        line = self._answers.readline()
        if not line:
            reason = commands.last_lines(self._complaints.read().decode("utf-8", "replace"), 1)
            raise HostError(f"The probe's TLS client stopped. Are the client certificate and key usable? {reason}")
        return json.loads(line.decode())


@contextlib.contextmanager
def started() -> Iterator[CleanClient]:
    pipe = subprocess.PIPE
    command = [sys.executable, "-I", "-S", "-W", "ignore", "-c", BOOTSTRAP]
    environment = {**os.environ, **openssl.SOFTWARE_ONLY}
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment) as process:
        try:
            yield CleanClient(process)
        finally:
            process.kill()
