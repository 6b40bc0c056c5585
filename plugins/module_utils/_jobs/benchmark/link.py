# SPDX-License-Identifier: GPL-3.0-or-later
"""The connection over which the measured host tells a second host when to drive load.

The driver dials, and proves itself with a scratch key that never leaves it. It takes nothing from the connection but
the name of a workload in its own plan, and ports of the address that it dialled. When either end goes, the other stops.
"""

import contextlib
import functools
import ipaddress
import json
import os
import select
import socket
import ssl
import time
from typing import List, Optional, Tuple

from ..._base.errors import HostError, NotSetUp
from ..._base.shapes import Record
from . import keeper
from .generator import Generator, Tick
from .identities import Identities, Identity

WAIT_SECONDS = 60
LINK_KEY = "ec-p256"


class Lost(Exception):
    """The other host is gone, so no further run is possible."""


class Link:
    def __init__(self, connection: ssl.SSLSocket) -> None:
        connection.settimeout(None)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._connection, self._lines = connection, connection.makefile("rb")

    def send(self, message: Record) -> None:
        try:
            self._connection.sendall(json.dumps(message).encode() + b"\n")
        except OSError:
            raise Lost from None

    def has_news(self, seconds: float = 0) -> bool:
        return bool(select.select([self._connection], [], [], seconds)[0])

    def receive(self) -> Record:
        try:
            return dict(json.loads(self._lines.readline().decode()))
        except (OSError, ValueError):
            raise Lost from None

    def close(self) -> None:
        self._lines.close()
        self._connection.close()


def resolve(name: str) -> str:
    """On the driver, since a host often knows its own name as a loopback address."""
    try:
        address = ipaddress.ip_address(socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)[0][4][0])
    except (OSError, ValueError) as error:
        raise HostError(f"The driver cannot resolve {name}: {error}. Set zlinux_benchmark_address.") from None
    if address.is_loopback or address.is_unspecified:
        raise HostError(f"To the driver, {name} is {address} and not another host. Set zlinux_benchmark_address.")
    return str(address)


def listen(address: Tuple[str, int]) -> socket.socket:
    family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
    listener = socket.socket(family)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind(address)
    except OSError as error:
        raise HostError(
            f"The benchmark cannot listen on {address[0]} port {address[1]}: {error.strerror}. Set "
            "zlinux_benchmark_address to this host's address that the driver reaches, or choose zlinux_benchmark_port."
        ) from None
    listener.listen(8)
    return listener


class RemoteGenerator:
    """The measured host's end."""

    def __init__(self, listener: socket.socket, own: Identity, driver: Record) -> None:
        self._driver = driver
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(own.certificate_file, own.key_file)
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(cadata=driver["link_certificate"])
        context.verify_flags |= getattr(ssl, "VERIFY_X509_PARTIAL_CHAIN", 0x80000)
        address, port = listener.getsockname()[:2]
        deadline = time.monotonic() + WAIT_SECONDS
        with listener:
            while select.select([listener], [], [], max(0, deadline - time.monotonic()))[0]:
                with contextlib.suppress(OSError), listener.accept()[0] as plain:  # someone else is turned away
                    plain.settimeout(10)
                    self._link = Link(context.wrap_socket(plain, server_side=True))
                    self._link.send({})
                    return
                if time.monotonic() > deadline:
                    break
        raise HostError(
            f"The driver did not connect to {address} port {port} within {WAIT_SECONDS} seconds. Check "
            "zlinux_benchmark_address and the firewall, and measure one host at a time."
        )

    def certificates(self) -> Record:
        self._call({}, lambda: None)  # fails if the driver is taken
        return dict(self._driver["certificates"])

    def prepare(self, name: str, ports: List[int], tick: Tick) -> None:
        self._call({"prepare": name, "ports": ports}, tick)

    def run(self, tick: Tick) -> Record:
        return self._call({"run": True}, tick)

    def stop(self) -> None:
        """The driver stops its clients by itself."""

    def _call(self, request: Record, tick: Tick) -> Record:
        self._link.send(request)
        try:
            while not self._link.has_news(0.05):
                tick()
        except BaseException:
            self._link.close()  # which ends the load at once
            raise
        answer = self._link.receive()
        if "failure" in answer:
            raise (NotSetUp if answer["lacking"] else HostError)(f"On the driver: {answer['failure']}")
        return answer


def start_driver(plan: Record, check_mode: bool) -> Record:
    if not plan["driver"]:
        raise HostError("The plan has no driver. Set zlinux_benchmark_driver.")
    address = resolve(plan["address"])
    if check_mode:
        return {"address": address}
    if os.geteuid() != 0:
        raise HostError("This module must run as root. Set `become: true`.")
    seconds = WAIT_SECONDS + plan["time_limit"] + keeper.GRACE_SECONDS
    return keeper.run(functools.partial(_drive, plan, address), seconds, detach=True)


def _drive(plan: Record, address: str, folder: str, answer: keeper.Answer) -> None:
    """It answers the module first, and goes on after the module has returned."""
    generator = Generator(folder, plan, address)
    own = Identities(folder, "driver", os.geteuid()).get(LINK_KEY)
    answer({"address": address, "link_certificate": own.pem, "certificates": generator.certificates()})
    link = _dial((address, plan["port"]), own)
    with contextlib.suppress(Lost):
        if link:
            link.receive()  # the greeting, which a host that waits for another driver does not send
            link.receive()
            try:
                with keeper.alone():
                    link.send({})
                    _obey(link, generator, plan)
            except HostError as error:
                link.send({"failure": str(error), "lacking": False})


def _dial(address: Tuple[str, int], own: Identity) -> Optional[Link]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    context.load_cert_chain(own.certificate_file, own.key_file)
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.create_connection(address, 5) as plain:
            plain.settimeout(WAIT_SECONDS)
            return Link(context.wrap_socket(plain))
        time.sleep(0.25)
    return None


def _obey(link: Link, generator: Generator, plan: Record) -> None:
    def tick() -> None:
        if link.has_news():  # nothing is sent during a run, so this is the end of the connection
            raise Lost

    while True:
        request = link.receive()
        try:
            if "run" in request:
                link.send(generator.run(tick))
                continue
            ports = range(plan["port"] + 1, plan["port"] + 1 + plan["workloads"][request["prepare"]]["connections"])
            generator.prepare(request["prepare"], list(ports)[: len(request["ports"])], tick)
            link.send({})
        except HostError as error:
            link.send({"failure": str(error), "lacking": isinstance(error, NotSetUp)})
