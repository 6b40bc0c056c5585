# SPDX-License-Identifier: GPL-3.0-or-later
"""nginx's files as one tree of directives. They are read here, since `nginx -T` would log in to the token."""

import fnmatch
import glob
import os
import re
import socket
from typing import Iterator, List, Sequence, Tuple

from ..._base import site_files
from ..._base.errors import HostError, ParseError
from ..._base.parsers import nginx_conf
from ..._base.parsers.directives import Directive, named, value
from ..._base.shapes import Record
from ..._base.virtual_hosts import Include
from ..._stack import virtual_hosts
from ..._system import disk

OUR_FILE = "zlinux-crypto.conf"
DEEPEST_INCLUDE = 16


def whole(main: str) -> List[Directive]:
    """With our own file."""
    return list(expanded(parsed(main), os.path.dirname(main), "", []))


def tls_servers(block: Sequence[Directive]) -> List[Tuple[Directive, List[Record]]]:
    """Each with where it listens for TLS. One server's `ssl` holds for all on its address and port."""
    servers = [(each, list(listens(each))) for each in block if each.name == "server"]
    secure = {(each["address"], each["port"]) for _server, own in servers for each in own if each["tls"]}
    found = [(server, [each for each in own if (each["address"], each["port"]) in secure]) for server, own in servers]
    return [(server, own) for server, own in found if own]


def parsed(path: str) -> List[Directive]:
    """A site file of ours that is damaged counts as empty, so that a run can repair it."""
    try:
        return nginx_conf.parse(disk.read_text(path) or "", path)
    except ParseError:
        if site_files.is_one(path):
            return []
        raise


def blocks(directives: Sequence[Directive], name: str) -> List[List[Directive]]:
    return [each.block for each in directives if each.name == name]


def takes_in(include: Directive, home: str, path: str) -> bool:
    pattern = os.path.normpath(os.path.join(home, include.words[0]))
    return pattern.count("/") == path.count("/") and fnmatch.fnmatchcase(path, pattern)


def expanded(
    directives: Sequence[Directive], home: str, ours: str, includes: List[Include], depth: int = DEEPEST_INCLUDE
) -> Iterator[Directive]:
    """With the files of each include after it, and a directive of its name in the place of ours."""
    for each in directives:
        yield each._replace(block=list(expanded(each.block, home, ours, includes, depth)))
        if each.name != "include" or not each.words:
            continue
        if not depth:
            raise HostError(f"{each.place} includes files that include one another.")
        found = map(os.path.normpath, glob.glob(os.path.join(home, each.words[0])))
        paths = sorted({*found, *([ours] if takes_in(each, home, ours) else [])})
        includes.append(
            virtual_hosts.include(each, [path if path == ours else os.path.realpath(path) for path in paths])
        )
        for path in paths:
            inner = [each._replace(name=OUR_FILE)] if path == ours else parsed(path)
            yield from expanded(inner, home, ours, includes, depth - 1)


def listens(server: Directive) -> Iterator[Record]:
    names = [_server_name(name) for each in named(server.block, "server_name") for name in each.words]
    for where, *flags in [each.words for each in named(server.block, "listen")] or [["80"]]:
        found = re.fullmatch(r"(?:(.*):)?(\d+)", where)
        address, port = (found.group(1) or "*", int(found.group(2))) if found else (where, 80)
        if not where.startswith("unix:") and "quic" not in flags:
            yield {
                "address": "*" if address == "0.0.0.0" else address,
                "port": port,
                "names": names,
                "tls": "ssl" in flags or value(server.block, "ssl") == "on",
                "default": bool({"default_server", "default"} & set(flags)),
                "file": server.place,
            }


def _server_name(written: str) -> str:
    """In a regular expression the letter case has a meaning."""
    if written.startswith("~"):
        return written
    return (socket.gethostname() if written.lower() == "$hostname" else written).lower()
