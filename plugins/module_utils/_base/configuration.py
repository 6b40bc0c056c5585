# SPDX-License-Identifier: GPL-3.0-or-later
"""A running server's configuration on disk, in the terms that the checks around a reload or restart need."""

from typing import List, Mapping, NamedTuple, Optional, Sequence

from .shapes import Record
from .virtual_hosts import OptionalInHost, Pair, TlsHost


class Site(OptionalInHost):
    """A TLS virtual host, ours or not."""

    place: str
    addresses: List[Record]
    names: List[str]
    pairs: List[Pair]
    snippets: List[str]  # the files that have its own lines about keys and ciphers
    password: Record  # a `file` or `command` that gives that of an encrypted key, or `typed`


class Configuration(NamedTuple):
    """The defaults describe a server whose files the collection cannot read."""

    fault: Optional[str] = None  # why it is not valid, if reading it has shown that
    check: Sequence[str] = ()  # a command that validates it
    environment: Mapping[str, str] = {}  # for that command
    sites: Optional[List[Site]] = None
    listens: Sequence[Record] = ()  # each `address` and `port`
    plain_ports: Sequence[int] = ()  # known not to speak TLS
    files: Sequence[str] = ()  # those that the server reads only when it is reloaded or started
    stamp: Optional[str] = None  # a file that it writes each time it has read them


def site_of(host: TlsHost, password: Record) -> Site:
    return {
        "place": host["place"],
        "addresses": host["addresses"],
        "names": host["names"],
        "pairs": host["pairs"],
        "snippets": sorted({each["path"] for each in host["lines"]}),
        "password": password,
        "machine_name": host.get("machine_name"),
        "prefers_longest_name": host.get("prefers_longest_name", False),
    }


def file_of(site: Site) -> str:
    return site["place"].partition(":")[0]


def title_of(site: Site) -> str:
    return f"{site['names'][0]} ({site['place']})" if site["names"] else f"the site at {site['place']}"
