# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the TLS client where its own crypto stays off the hardware, so that it moves no counter.

OpenSSL reads its settings when it is loaded, which in this process has already happened.
"""

import contextlib
import json
import os
import select
import subprocess
import sys
import tempfile
from typing import IO, Any, Iterator, List, Optional, Union, cast

from .._base.errors import HostError
from .._base.shapes import Record
from .._base.x509 import issue
from .._hardware import openssl
from .._system import bundle, commands
from . import client

PREAMBLE_OPTION: Record = {"preamble": {"type": "str", "choices": list(client.PREAMBLES)}}
BOOTSTRAP = "import json, sys; exec(json.loads(sys.stdin.readline())); serve()"
CHOOSING = "openssl_conf = init\n[init]\nssl_conf = ssl\n[ssl]\nsystem_default = tls\n[tls]\nSignatureAlgorithms = {}\n"
SIGNATURES = {
    "rsa": "RSA-PSS+SHA256:RSA-PSS+SHA384:RSA+SHA256:RSA+SHA384",
    "ec": "ECDSA+SHA256:ECDSA+SHA384:ECDSA+SHA512",
}


def target_of(endpoint: Record, timeout: float) -> Record:
    name = endpoint.get("server_name") or endpoint["host"]
    settings = {key: endpoint.get(key) for key in ("host", "port", "preamble", "client_certificate", "client_key")}
    return {**settings, "sni": None if issue.is_address(name) else name, "timeout": timeout}


class CleanClient:
    """Calls the methods of `client.Client` by name."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._requests, self._answers, self._complaints = (
            cast(IO[bytes], pipe) for pipe in (process.stdin, process.stdout, process.stderr)
        )
        self.send(bundle.source_of(client))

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
def started(algorithm: Optional[str] = None) -> Iterator[CleanClient]:
    """With an `algorithm` it takes only such signatures, which Python's ssl module has no call for."""
    pipe = subprocess.PIPE
    command = [sys.executable, "-I", "-S", "-W", "ignore", "-c", BOOTSTRAP]
    environment = {**os.environ, **openssl.SOFTWARE_ONLY}
    with contextlib.ExitStack() as cleanup:
        if algorithm:
            settings = cleanup.enter_context(tempfile.NamedTemporaryFile("w", prefix="zlinux-client-"))
            settings.write(CHOOSING.format(SIGNATURES[algorithm]))
            settings.flush()
            environment["OPENSSL_CONF"] = settings.name
        process = cleanup.enter_context(
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
        )
        cleanup.callback(process.kill)
        yield CleanClient(process)


class Choosing:
    """Asks a site that has an RSA and an ECDSA certificate for one of them."""

    def __init__(self, target: Record, algorithm: str) -> None:
        self._target, self._algorithm = target, algorithm

    def handshake(self) -> Record:
        with started(self._algorithm) as tls:
            return dict(tls.call(self._target, "handshake"))

    def handshakes(self, count: int, at_once: int) -> List[Record]:
        with started(self._algorithm) as tls:
            return list(tls.call(self._target, "handshakes", count, at_once))


def for_health(endpoint: Record, timeout: float) -> Union[client.Client, Choosing]:
    """For handshakes that no counter is read for."""
    target = target_of(endpoint, timeout)
    return Choosing(target, endpoint["algorithm"]) if endpoint.get("algorithm") else client.Client(target)
