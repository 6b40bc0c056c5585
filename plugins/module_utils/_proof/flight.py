# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading the handshake messages with which a server answers a ClientHello."""

import re
from typing import Dict, Iterator, List, NamedTuple, Optional, Tuple

from .._base.x509 import certificates, der
from .._base.x509.certificates import Certificate
from .client import CERTIFICATE, CERTIFICATE_REQUEST, SERVER_KEY_EXCHANGE

CERTIFICATE_STATUS = 22
STATUS_REQUEST, CERTIFICATE_AUTHORITIES = 5, 47
Messages = Dict[int, bytes]


class Flight(NamedTuple):
    chain: List[Certificate]
    client_cas: Optional[List[str]]  # None if the server asks for no client certificate
    staple: Optional[bytes]


def read(messages: Messages, protocol: str) -> Flight:
    return _of_tls13(messages) if protocol == "TLSv1.3" else _of_older(messages, protocol)


def dh_bits(messages: Messages) -> int:
    """For a DHE suite."""
    return int.from_bytes(_split(messages[SERVER_KEY_EXCHANGE], 2)[0], "big").bit_length()


def traced(output: str) -> Messages:
    """Those that `openssl s_client -msg` has received, which is how the encrypted ones of TLS 1.3 are read."""
    dumps = re.findall(r"(?m)^<<< .*Handshake.*\n((?:    [0-9a-f ]+\n)+)", output)
    return {message[0]: message[4:] for message in (bytes.fromhex("".join(each.split())) for each in dumps)}


def _of_older(messages: Messages, protocol: str) -> Flight:
    chain = [certificates.parse(each) for each in _items(_split(messages[CERTIFICATE], 3)[0], 3)]
    request = messages.get(CERTIFICATE_REQUEST)
    if request is not None:
        request = _split(request, 1)[1]  # after the certificate types
        request = _split(request, 2)[1] if protocol == "TLSv1.2" else request  # and the signature schemes
    return Flight(chain, None if request is None else _names(request), messages.get(CERTIFICATE_STATUS))


def _of_tls13(messages: Messages) -> Flight:
    chain, staples, rest = [], [], _split(_split(messages[CERTIFICATE], 1)[1], 3)[0]
    while rest:
        encoded, rest = _split(rest, 3)
        extensions, rest = _split(rest, 2)
        chain.append(certificates.parse(encoded))
        staples.append(_extensions(extensions).get(STATUS_REQUEST))
    request = messages.get(CERTIFICATE_REQUEST)
    asked = None if request is None else _extensions(_split(_split(request, 1)[1], 2)[0])
    return Flight(chain, None if asked is None else _names(asked.get(CERTIFICATE_AUTHORITIES, b"")), staples[0])


def _names(listed: bytes) -> List[str]:
    return sorted({certificates.name_text(der.read(each)) for each in _items(_split(listed, 2)[0], 2)})


def _extensions(data: bytes) -> Dict[int, bytes]:
    found = {}
    while data:
        kind = int.from_bytes(data[:2], "big")
        found[kind], data = _split(data[2:], 2)
    return found


def _items(data: bytes, width: int) -> Iterator[bytes]:
    while data:
        item, data = _split(data, width)
        yield item


def _split(data: bytes, width: int) -> Tuple[bytes, bytes]:
    """The field that starts with its length in `width` bytes, and what follows it."""
    end = width + int.from_bytes(data[:width], "big")
    return data[width:end], data[end:]
