# SPDX-License-Identifier: GPL-3.0-or-later
"""The shapes of other people's TLS virtual hosts, which every web server's reader returns, and of edits to them."""

import fnmatch
from typing import Any, List, Mapping, Optional, Sequence, TypeVar

from .parsers import httpd_conf
from .shapes import Record, TypedDict

CIPHER_KINDS = ("sslciphersuite", "ssl_ciphers")
# OpenSSL's own commands, which both servers pass on after their other settings.
CIPHER_COMMAND, MINIMUM_COMMAND = "cipherstring", "minprotocol"
Host = TypeVar("Host", bound=Mapping[str, Any])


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


class Pair(TypedDict):
    certificate: Optional[str]
    chain: Optional[str]
    key: str  # a path, or a URI
    label: Optional[str]  # in a key database


class TlsHost(TypedDict):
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


def find(site: Mapping[str, Any], hosts: Sequence[Host]) -> Optional[Host]:
    """The one that a client reaches at the site's address and port, by its name or without one."""
    for address in filter(None, (site["address"], "*")):
        there = [(host, each) for host in hosts for each in host["addresses"] if each["address"] == address]
        there = [pair for pair in there if pair[1]["port"] == site["port"]] or [
            pair for pair in there if pair[1]["port"] is None
        ]
        name = site["server_name"]
        if there and not name:
            return next((host for host, each in there if each["default"]), there[0][0])
        named = [host for host, _each in there if name in host["names"]]
        named += [host for host, _each in there if any(_covers(each, str(name)) for each in host["names"])]
        if there:
            return named[0] if named else None
    return None


def _covers(pattern: str, name: str) -> bool:
    if pattern.startswith("."):
        return f".{name}".endswith(pattern)
    return not pattern.startswith("~") and fnmatch.fnmatchcase(name, pattern)
