# SPDX-License-Identifier: GPL-3.0-or-later
"""Which protocols and suites a server accepts, found with bare ClientHellos.

The host's own OpenSSL cannot tell: it no longer offers the weak ones that matter most.
"""

import os
import socket
import struct
from typing import Callable, Dict, List, Optional, Sequence

from .._base.shapes import Record
from . import client

PROTOCOLS = {"TLSv1.3": 0x0304, "TLSv1.2": 0x0303, "TLSv1.1": 0x0302, "TLSv1": 0x0301, "SSLv3": 0x0300}
TLS13_SUITES = list(range(0x1301, 0x1306))
OLDER_SUITES = [*range(0x0001, 0x00C6), *range(0xC001, 0xC0B0), *range(0xCCA8, 0xCCAF)]
GROUPS = (29, 23, 24, 25, 30, 256, 257, 258, 0x11EC)
SIGNATURE_SCHEMES = (
    *(0x0403, 0x0503, 0x0603, 0x0804, 0x0805, 0x0806, 0x0807, 0x0808, 0x0809, 0x080A, 0x080B),
    *(0x0401, 0x0501, 0x0601, 0x0201, 0x0203),
)
ALERT_RECORD, SERVER_HELLO, SUPPORTED_VERSIONS = 21, 2, 43
# handshake_failure, protocol_version, insufficient_security: the answers of a healthy server that declines.
DECLINING_ALERTS = (40, 70, 71)


class Broken(Exception):
    """The server neither agreed nor declined."""


def accepted(target: Record, after_trouble: Callable[[], None]) -> Dict[str, List[int]]:
    """Suite codes by protocol, in the order that the server picks them. `after_trouble` may raise to stop."""
    found: Dict[str, List[int]] = {}
    for protocol, version in PROTOCOLS.items():
        offered = list(TLS13_SUITES if protocol == "TLSv1.3" else OLDER_SUITES)
        try:
            while offered:
                suite = _negotiate(target, version, offered)
                if suite is None or suite not in offered:
                    break
                found.setdefault(protocol, []).append(suite)
                offered.remove(suite)
        except (Broken, OSError):
            after_trouble()
    return found


def _negotiate(target: Record, version: int, suites: Sequence[int]) -> Optional[int]:
    received = b""
    with socket.create_connection((target["host"], target["port"]), target["timeout"]) as link:
        link.sendall(_client_hello(version, suites, target.get("sni")))
        while len(received) < 65536:
            data = link.recv(16384)
            received += data
            if len(received) >= 7 and received[0] == ALERT_RECORD and received[6] in DECLINING_ALERTS:
                return None
            for kind, body in client.plain_messages(received):
                if kind == SERVER_HELLO:
                    return _chosen_suite(body, version)
            if not data or received[0] != client.HANDSHAKE_RECORD:
                break
    raise Broken


def _chosen_suite(body: bytes, version: int) -> Optional[int]:
    try:
        rest = body[35 + body[34] :]
        agreed, suite, extensions = int.from_bytes(body[:2], "big"), struct.unpack(">H", rest[:2])[0], rest[5:]
        while extensions:
            kind, length = struct.unpack(">HH", extensions[:4])
            if kind == SUPPORTED_VERSIONS:
                agreed = int.from_bytes(extensions[4:6], "big")
            extensions = extensions[4 + length :]
    except (IndexError, struct.error):
        raise Broken from None
    return int(suite) if agreed == version else None


def _sized(width: int, data: bytes) -> bytes:
    return len(data).to_bytes(width, "big") + data


def _numbers(values: Sequence[int]) -> bytes:
    return struct.pack(f">{len(values)}H", *values)


def _client_hello(version: int, suites: Sequence[int], server_name: Optional[str]) -> bytes:
    extensions = {10: _sized(2, _numbers(GROUPS)), 11: _sized(1, b"\0"), 23: b"", 0xFF01: b"\0"}
    if server_name:
        extensions[0] = _sized(2, b"\0" + _sized(2, server_name.encode("idna")))
    if version >= PROTOCOLS["TLSv1.2"]:
        extensions[13] = _sized(2, _numbers(SIGNATURE_SCHEMES))
    if version == PROTOCOLS["TLSv1.3"]:
        # With no key share the server names its suite in a retry request, and signs nothing.
        extensions.update({SUPPORTED_VERSIONS: _sized(1, _numbers([version])), 51: _sized(2, b"")})
    opening = _numbers([min(version, PROTOCOLS["TLSv1.2"])]) + os.urandom(32) + _sized(1, b"")
    listed = b"".join(_numbers([kind]) + _sized(2, data) for kind, data in extensions.items())
    body = opening + _sized(2, _numbers(suites)) + _sized(1, b"\0") + _sized(2, listed)
    record_version = _numbers([min(version, PROTOCOLS["TLSv1"])])
    return bytes([client.HANDSHAKE_RECORD]) + record_version + _sized(2, b"\x01" + _sized(3, body))
