# SPDX-License-Identifier: GPL-3.0-or-later
"""The small part of DER that certificates and keys need. Hosts have the standard library only."""

import base64
import binascii
import re
import textwrap
from typing import List, NamedTuple

from ..errors import ParseError

BOOLEAN, INTEGER, BIT_STRING, OCTET_STRING, NULL, OID = 0x01, 0x02, 0x03, 0x04, 0x05, 0x06
UTF8_STRING, PRINTABLE_STRING, UTC_TIME, GENERALIZED_TIME, BMP_STRING = 0x0C, 0x13, 0x17, 0x18, 0x1E
SEQUENCE, SET = 0x30, 0x31
CONTEXT = 0xA0


class Node(NamedTuple):
    tag: int
    body: bytes
    whole: bytes

    @property
    def children(self) -> List["Node"]:
        nodes, rest = [], self.body
        while rest:
            nodes.append(read(rest))
            rest = rest[len(nodes[-1].whole) :]
        return nodes

    @property
    def number(self) -> int:
        return int.from_bytes(self.body, "big")

    @property
    def oid(self) -> str:
        arcs, value = [], 0
        for byte in self.body:
            value = value << 7 | byte & 0x7F
            if byte < 0x80:
                arcs.append(value)
                value = 0
        first = min(arcs[0] // 40, 2)
        return ".".join(str(arc) for arc in [first, arcs[0] - 40 * first, *arcs[1:]])


def read(data: bytes) -> Node:
    """The first element of `data`."""
    if len(data) < 2:
        raise ParseError("The DER data ends early.")
    start, length = 2, data[1]
    if length & 0x80:
        start += length & 0x7F
        length = int.from_bytes(data[2:start], "big")
    if start + length > len(data):
        raise ParseError("The DER data ends early.")
    whole = data[: start + length]
    return Node(data[0], whole[start:], whole)


def unsigned(number: int) -> bytes:
    return number.to_bytes(max(1, (number.bit_length() + 7) // 8), "big")


def element(tag: int, *parts: bytes) -> bytes:
    body = b"".join(parts)
    length = unsigned(len(body))
    return bytes([tag]) + (length if len(body) < 0x80 else bytes([0x80 | len(length)]) + length) + body


def sequence(*parts: bytes) -> bytes:
    return element(SEQUENCE, *parts)


def integer(number: int) -> bytes:
    return element(INTEGER, number.to_bytes(number.bit_length() // 8 + 1, "big"))


def bit_string(data: bytes) -> bytes:
    return element(BIT_STRING, b"\0", data)


def oid(dotted: str) -> bytes:
    first, second, *rest = (int(arc) for arc in dotted.split("."))
    body = b""
    for arc in [40 * first + second, *rest]:
        groups = [arc >> shift & 0x7F for shift in range(0, max(1, arc.bit_length()), 7)]
        body += bytes(group | 0x80 for group in reversed(groups[1:])) + bytes(groups[:1])
    return element(OID, body)


def to_pem(kind: str, data: bytes) -> str:
    lines = textwrap.wrap(base64.b64encode(data).decode(), 64)
    return "\n".join([f"-----BEGIN {kind}-----", *lines, f"-----END {kind}-----", ""])


def from_pem(kind: str, text: str) -> List[bytes]:
    try:
        return [base64.b64decode(body) for body in re.findall(f"-----BEGIN {kind}-----([^-]*)-----END {kind}-", text)]
    except (binascii.Error, ValueError):
        raise ParseError(f"A PEM block of type {kind} is damaged.") from None
