# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the TLS client where its own crypto stays off the hardware, so that it moves no counter.

OpenSSL reads its settings when it is loaded, which in this process has already happened.
"""

import contextlib
import inspect
import json
import os
import subprocess
import sys
from typing import Any, Callable, Iterator

from .._base.errors import HostError
from .._base.shapes import Record
from .._base.x509 import issue
from .._hardware import openssl
from .._system import commands
from . import client

BOOTSTRAP = "import json, sys; source, target = json.loads(sys.stdin.readline()); exec(source); serve(target)"


def target_of(endpoint: Record, timeout: float) -> Record:
    name = endpoint.get("server_name") or endpoint["host"]
    settings = {key: endpoint.get(key) for key in ("host", "port", "client_certificate", "client_key")}
    return {**settings, "sni": None if issue.is_address(name) else name, "timeout": timeout}


@contextlib.contextmanager
def started(target: Record) -> Iterator[Callable[..., Any]]:
    """Yields a function that calls a method of `client.Client` by name."""
    pipe = subprocess.PIPE
    command = [sys.executable, "-I", "-W", "ignore", "-c", BOOTSTRAP]
    environment = {**os.environ, **openssl.SOFTWARE_ONLY}
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, bufsize=0) as process:
        requests, answers, complaints = process.stdin, process.stdout, process.stderr
        if requests is None or answers is None or complaints is None:
            raise HostError("The probe's TLS client did not start.")

        def call(*request: Any) -> Any:
            with contextlib.suppress(BrokenPipeError):
                requests.write(json.dumps(request).encode() + b"\n")
            answer = answers.readline()
            if not answer:
                reason = commands.last_lines(complaints.read().decode("utf-8", "replace"), 1)
                raise HostError(f"The probe's TLS client stopped. Are the client certificate and key usable? {reason}")
            return json.loads(answer.decode())

        requests.write(json.dumps([inspect.getsource(client), target]).encode() + b"\n")
        try:
            yield call
        finally:
            process.kill()
