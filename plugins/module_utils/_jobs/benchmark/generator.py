# SPDX-License-Identifier: GPL-3.0-or-later
"""The load generator, on the measured host or on the driver.

Each client's standard output is a socket on which the kernel stamps every write with its time. That turns the
character that `openssl s_time` prints after each connection into a latency, however late it is read.
"""

import contextlib
import functools
import json
import os
import select
import socket
import struct
import sys
import time
from typing import BinaryIO, Callable, Dict, List, Optional, Sequence

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._proof.client import TRANSFER_LIMIT
from ..._system import bundle
from . import jvm, live_client, marks, meter, processes, servers, setups
from .identities import Identities, write
from .processes import Process

Tick = Callable[[], None]  # called all through a run, which it can end by raising HostError

SO_TIMESTAMP = 29
TIMEVAL = struct.Struct("ll")
# Short enough that a client never fills its socket.
DRAIN_SECONDS = 0.01
PATIENCE_SECONDS = 60
LATEST_START = 0.7
# One key exchange in every run, and one that both CPACF and FIPS mode have.
GROUPS = "P-256:P-384:P-521"
CLIENT_CONFIG = f"openssl_conf = init\n[init]\nssl_conf = ssl\n[ssl]\nsystem_default = own\n[own]\nGroups = {GROUPS}\n"
# Read now, since Ansible removes a module's files while the driver is still at work.
LIVE_CLIENT = bundle.source_of(live_client) + "\nmain()\n"


class Client:
    def __init__(self, command: Sequence[str], env: Dict[str, str]) -> None:
        self.channel, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.channel.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMP, 1)
        self.channel.setblocking(False)
        self.trail = marks.Trail()
        with theirs:
            self.process = Process(command, env, channel=theirs.fileno())

    def drain(self) -> None:
        with contextlib.suppress(BlockingIOError):
            while not self.trail.done:
                message, stamps, _flags, _sender = self.channel.recvmsg(4096, socket.CMSG_SPACE(TIMEVAL.size))
                if not message:
                    raise HostError(f"A client failed: {self.process.complaint() or 'it gave no reason'}")
                seconds, micros = TIMEVAL.unpack(stamps[0][2])
                self.trail.add(message, seconds + micros / 1e6)

    def is_ready(self) -> bool:
        return self.trail.ready

    def release(self) -> None:
        self.channel.send(b"g")

    def stop(self) -> None:
        self.process.stop()
        self.channel.close()


class HeldClient(Client):
    """s_time has no way to wait for its fellows, so it is given a named pipe as its CA file, which it reads first."""

    def __init__(self, command: Sequence[str], env: Dict[str, str], gate: str, any_certificate: str) -> None:
        os.mkfifo(gate, 0o600)
        self._gate, self._certificate = gate, any_certificate
        self._writer: Optional[BinaryIO] = None
        super().__init__([*command, "-no-CApath", "-CAfile", gate], env)

    def is_ready(self) -> bool:
        with contextlib.suppress(OSError):  # until it has a reader
            self._writer = self._writer or os.fdopen(os.open(self._gate, os.O_WRONLY | os.O_NONBLOCK), "wb")
        return self._writer is not None

    def release(self) -> None:
        if self._writer:
            with self._writer as stream:
                stream.write(self._certificate.encode())

    def stop(self) -> None:
        super().stop()
        if self._writer:
            self._writer.close()
        os.unlink(self._gate)


class Generator:
    def __init__(self, folder: str, plan: Record, address: str) -> None:
        self._folder, self._plan, self._address = folder, plan, address
        self.identities = Identities(folder, "client", os.geteuid())
        config = write(os.path.join(folder, "client.cnf"), CLIENT_CONFIG)
        # The clients stay off the cards, whose counters are the evidence.
        self._env = {**setups.without_cards(), "OPENSSL_CONF": config}
        self._clients: List[Client] = []
        self._workload: Record = {}
        self._ports: List[int] = []

    def certificates(self) -> Dict[str, str]:
        """The clients', by key, for the servers to trust."""
        wanted = {each["key"] for each in self._plan["workloads"].values() if each["client_auth"]}
        return {spec: self.identities.get(spec).pem for spec in wanted}

    def prepare(self, name: str, ports: List[int], tick: Tick) -> None:
        """Starts the clients and holds them, so that their start is no part of the run."""
        self.stop()
        self._workload, self._ports = self._plan["workloads"][name], ports
        if self._workload["server"] == "jsse":
            self._clients.append(Client(self._echo(), self._env))
        elif self._workload["server"] == "live":
            env = {**self._env, "OPENSSL_CONF": os.devnull}
            self._clients.extend(Client(self._live(), env) for _each in range(self._workload["connections"]))
        else:
            pem = self.identities.get("ec-p256").pem
            for port in ports:
                self._clients.append(HeldClient(self._s_time(port), self._env, f"{self._folder}/gate-{port}", pem))
        self._until(lambda: all(each.is_ready() for each in self._clients), tick, self._plan["warm_up"])

    def run(self, tick: Tick) -> Record:
        try:
            # s_time counts whole seconds of the clock. Those that begin in the same one end together.
            if time.time() % 1 > LATEST_START:
                time.sleep(1 - time.time() % 1)
            spent, ticks, began = self._cpu_seconds(), meter.host_ticks(), time.time()
            for client in self._clients:
                client.release()
                # One by one, so that a server whose PIN is stale fails one login and not one for each client.
                if self._workload["server"] == "live":
                    self._until(functools.partial(bool, client.trail.marks), tick, 0)
            self._until(lambda: all(each.trail.done for each in self._clients), tick, self._plan["seconds"])
            return {
                **marks.summarise([client.trail for client in self._clients], began),
                "generator_cpu_seconds": self._cpu_seconds() - spent,
                "generator_busy": meter.host_load(ticks, meter.host_ticks())["busy"],
            }
        finally:
            self.stop()

    def stop(self) -> None:
        while self._clients:
            self._clients.pop().stop()

    def _cpu_seconds(self) -> float:
        return processes.cpu_seconds(client.process for client in self._clients)

    def _until(self, reached: Callable[[], bool], tick: Tick, seconds: float) -> None:
        deadline = time.monotonic() + seconds + PATIENCE_SECONDS
        while not reached():
            if time.monotonic() > deadline:
                raise HostError(f"A client got no answer within {PATIENCE_SECONDS} seconds.")
            time.sleep(DRAIN_SECONDS)
            readable = select.select([client.channel for client in self._clients], [], [], 0)[0]
            for client in (each for each in self._clients if each.channel in readable):
                client.drain()
            tick()

    def _own_files(self) -> List[str]:
        own = self.identities.get(self._workload["key"]) if self._workload["client_auth"] else None
        return [own.certificate_file, own.key_file] if own else []

    def _s_time(self, port: int) -> List[str]:
        workload, own = self._workload, self._own_files()
        return [
            *("openssl", "s_time", "-connect", servers.host_and_port(self._address, port)),
            *("-www", f"/{workload['payload']}", "-time", str(self._plan["seconds"])),
            *("-reuse" if workload["resumed"] else "-new", *servers.suite_options(workload)),
            *(["-cert", own[0], "-key", own[1]] if own else []),
        ]

    def _echo(self) -> List[str]:
        home = self._plan["java_home"]
        echo = jvm.Echo(self._folder, jvm.find(home if home and os.path.isdir(home) else None))
        given = {"party": "client", "address": self._address, "port": self._ports[0]}
        given.update({key: self._plan[key] for key in ("seconds", "warm_up")})
        given.update(zip(("certificate", "key"), self._own_files()))
        given.update(resumed=str(self._workload["resumed"]).lower())
        return echo.command(self._workload, [], given)

    def _live(self) -> List[str]:
        target = {**self._plan["target"], "seconds": self._plan["seconds"], "most_bytes": TRANSFER_LIMIT}
        target.update({key: self._workload[key] for key in ("resumed", "path")})
        return [sys.executable, "-I", "-W", "ignore", "-c", LIVE_CLIENT, json.dumps(target)]
