# SPDX-License-Identifier: GPL-3.0-or-later
"""The shapes of other people's TLS virtual hosts, which every web server's reader returns, and of edits to them."""

from typing import Any, List, Mapping, Optional

from . import site_files
from .parsers import httpd_conf
from .shapes import Record, TypedDict

CIPHER_KINDS = ("sslciphersuite", "ssl_ciphers")
# OpenSSL's own commands, which both servers pass on after their other settings.
CIPHER_COMMAND, MINIMUM_COMMAND = "cipherstring", "minprotocol"
# The use of a key with which a server logs in to its backends.
CLIENT_KEY = "client"


class Span(TypedDict):
    path: str  # with links followed
    start: int
    end: int
    digest: str  # of the whole file as it was read


class Line(Span):
    place: str
    kind: str  # lines of one kind set the same thing
    words: List[str]  # as the server understood them
    text: str
    fixed: Optional[str]  # why it cannot be edited


class Include(Span):
    files: List[str]


class OptionalInPair(TypedDict, total=False):
    is_overridden: bool  # the server loads it, and serves a later one with the same kind of key
    password: Record  # in place of its virtual host's


class Pair(OptionalInPair):
    certificate: Optional[str]
    chain: Optional[str]
    key: str  # a path, or a URI
    label: Optional[str]  # in a key database


class OptionalInHost(TypedDict, total=False):
    machine_name: Optional[str]  # which httpd gives to one without a ServerName
    prefers_longest_name: bool  # as nginx does, where httpd takes the first virtual host that fits
    rejects_handshakes: bool


class TlsHost(OptionalInHost):
    place: str
    addresses: List[Record]  # address, port, and whether it is marked as the default there
    names: List[str]
    lines: List[Line]
    inherited: List[Line]
    first_line: Line  # before which others can be put
    pairs: List[Pair]
    password: Record  # the `file` or `command` from which the server gets that of an encrypted key
    trusts_others: bool  # it needs the CAs in its key database


class Edit(Span):
    """An empty span takes `lines` before it."""

    lines: List[str]


def arguments(text: str) -> List[str]:
    """The words after the name, in a directive of either server."""
    return httpd_conf.words(text.rstrip(";"))[1:]


def including(host: TlsHost) -> List[Line]:
    """Its lines that include a site file."""
    return [each for each in host["lines"] if each["kind"] == site_files.INCLUDE]


def served_pairs(host: Mapping[str, Any]) -> List[Pair]:
    return [each for each in host["pairs"] if not each.get("is_overridden")]
