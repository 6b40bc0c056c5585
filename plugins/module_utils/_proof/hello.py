# SPDX-License-Identifier: GPL-3.0-or-later
"""Which protocols and suites a server accepts, found with bare ClientHellos.

The host's own OpenSSL cannot tell: it no longer offers the weak ones that matter most.
"""

import contextlib
import os
import struct
from typing import Callable, Dict, Iterator, List, NamedTuple, Optional, Sequence

from .._base import tls_groups
from .._base.shapes import Record
from . import client

PROTOCOLS = {"TLSv1.3": 0x0304, "TLSv1.2": 0x0303, "TLSv1.1": 0x0302, "TLSv1": 0x0301, "SSLv3": 0x0300}
PROTOCOL_NAMES = {code: name for name, code in PROTOCOLS.items()}
TLS13_SUITES = list(range(0x1301, 0x1306))
OLDER_SUITES = [*range(0x0001, 0x00C6), *range(0xC001, 0xC0B0), *range(0xCCA8, 0xCCAF)]
GROUPS = tuple(tls_groups.CODES.values())
SIGNATURE_SCHEMES = (
    *(0x0403, 0x0503, 0x0603, 0x0804, 0x0805, 0x0806, 0x0807, 0x0808, 0x0809, 0x080A, 0x080B),
    *(0x0401, 0x0501, 0x0601, 0x0201, 0x0203),
)
ALERT_RECORD = 21
SERVER_HELLO, SERVER_KEY_EXCHANGE, SERVER_HELLO_DONE = 2, client.SERVER_KEY_EXCHANGE, 14
SUPPORTED_VERSIONS, KEY_SHARE = 43, 51
# handshake_failure, protocol_version, insufficient_security: the answers of a healthy server that declines.
DECLINING_ALERTS = (40, 70, 71)


class Broken(Exception):
    """The server neither agreed nor declined."""


class Offer(NamedTuple):
    version: int
    suites: Sequence[int]
    groups: Sequence[int]
    shares: Dict[int, bytes]  # with none, a TLS 1.3 server names its choices in a retry request, and signs nothing
    extensions: Dict[int, bytes] = {}  # beyond the usual ones


class Choice(NamedTuple):
    version: int
    suite: int
    group: Optional[int]  # only in TLS 1.3


@contextlib.contextmanager
def tolerating(after_trouble: Callable[[], None]) -> Iterator[None]:
    """`after_trouble` may raise to stop."""
    try:
        yield
    except (Broken, OSError):
        after_trouble()


def accepted(target: Record, after_trouble: Callable[[], None]) -> Dict[str, List[int]]:
    """Suite codes by protocol, in the order that the server picks them."""
    found: Dict[str, List[int]] = {}
    for protocol, version in PROTOCOLS.items():
        offered = list(TLS13_SUITES if protocol == "TLSv1.3" else OLDER_SUITES)
        with tolerating(after_trouble):
            while offered:
                body = exchange(target, Offer(version, offered, GROUPS, {}), SERVER_HELLO)
                choice = None if body is None else read_server_hello(body)
                if not choice or choice.version != version or choice.suite not in offered:
                    break
                found.setdefault(protocol, []).append(choice.suite)
                offered.remove(choice.suite)
    return found


def exchange(target: Record, offer: Offer, awaited: int) -> Optional[bytes]:
    """The body of the server's message of that kind, or None if it declines."""
    messages = answer(target, offer, awaited)
    return messages[awaited] if messages else None


def answer(target: Record, offer: Offer, awaited: int) -> Optional[Dict[int, bytes]]:
    """The server's messages up to one of that kind, or None if it declines."""
    received = b""
    with client.connect(target) as link:
        link.sendall(client_hello(offer, target.get("sni")))
        while len(received) < 65536:
            data = link.recv(16384)
            received += data
            if len(received) >= 7 and received[0] == ALERT_RECORD and received[6] in DECLINING_ALERTS:
                return None
            messages = dict(client.plain_messages(received))
            if awaited in messages:
                return messages
            if not data or received[0] != client.HANDSHAKE_RECORD or SERVER_HELLO_DONE in messages:
                break
    raise Broken


def read_server_hello(body: bytes) -> Choice:
    numbers: Dict[int, int] = {}
    try:
        rest = body[35 + body[34] :]
        suite, extensions = struct.unpack(">H", rest[:2])[0], rest[5:]
        while extensions:
            kind, length = struct.unpack(">HH", extensions[:4])
            numbers[kind] = int.from_bytes(extensions[4:6], "big")
            extensions = extensions[4 + length :]
    except (IndexError, struct.error):
        raise Broken from None
    return Choice(numbers.get(SUPPORTED_VERSIONS, int.from_bytes(body[:2], "big")), suite, numbers.get(KEY_SHARE))


def _sized(width: int, data: bytes) -> bytes:
    return len(data).to_bytes(width, "big") + data


def _numbers(values: Sequence[int]) -> bytes:
    return struct.pack(f">{len(values)}H", *values)


def client_hello(offer: Offer, server_name: Optional[str]) -> bytes:
    version, suites = offer.version, offer.suites
    extensions = {10: _sized(2, _numbers(offer.groups)), 11: _sized(1, b"\0"), 23: b"", 0xFF01: b"\0"}
    extensions.update(offer.extensions)
    if server_name:
        extensions[0] = _sized(2, b"\0" + _sized(2, server_name.encode("idna")))
    if version >= PROTOCOLS["TLSv1.2"]:
        extensions[13] = _sized(2, _numbers(SIGNATURE_SCHEMES))
    if version == PROTOCOLS["TLSv1.3"]:
        shares = b"".join(_numbers([group]) + _sized(2, share) for group, share in offer.shares.items())
        extensions.update({SUPPORTED_VERSIONS: _sized(1, _numbers([version])), KEY_SHARE: _sized(2, shares)})
    opening = _numbers([min(version, PROTOCOLS["TLSv1.2"])]) + os.urandom(32) + _sized(1, b"")
    listed = b"".join(_numbers([kind]) + _sized(2, data) for kind, data in extensions.items())
    body = opening + _sized(2, _numbers(suites)) + _sized(1, b"\0") + _sized(2, listed)
    record_version = _numbers([min(version, PROTOCOLS["TLSv1"])])
    return bytes([client.HANDSHAKE_RECORD]) + record_version + _sized(2, b"\x01" + _sized(3, body))
