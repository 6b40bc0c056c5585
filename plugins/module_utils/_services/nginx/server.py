# SPDX-License-Identifier: GPL-3.0-or-later
"""nginx as it would be without our file. Its files are read here, since `nginx -T` would log in to the token."""

import fnmatch
import glob
import os
import re
import shlex
from typing import Iterator, List, Optional, Sequence

from ..._base.cache import one_look
from ..._base.challenges import Answer, Texts
from ..._base.errors import HostError
from ..._base.parsers import nginx_conf
from ..._base.parsers.directives import Directive, named, value
from ..._base.shapes import Record
from ..._base.virtual_hosts import Include
from ..._stack import served_files, service_openssl, service_state, virtual_hosts
from ..._system import commands, disk, systemd
from . import adoptable, challenges

OPTIONS = service_state.OPTIONS
OUR_FILE = "zlinux-crypto.conf"
DEEPEST_INCLUDE = 16


def query(options: Record) -> Record:
    state = service_state.query(options)
    with one_look():
        server = describe(state.pop("server"))
    for host in server["tls_hosts"] if state["certificates"] else ():
        host["kept"] = served_files.describe(host, takes_parameters=False)
        host["stapled_serial"] = adoptable.stapled_serial(host, os.path.dirname(server["main"]))
    server["rsa_key_exchange"] = service_openssl.rsa_key_exchange(server, state["certificates"])
    return {"nginx": server, **state}


def describe(layout: Record) -> Record:
    """`layout` is this host's platform in the role's description."""
    fresh = {
        **layout,
        **dict.fromkeys(("version", "daemon")),
        "installed": commands.which(layout["command"]) is not None,
        "config": os.path.join(layout["folders"][0], OUR_FILE),
        "start": [layout["command"]],
        "ipv6": os.path.exists("/proc/net/if_inet6"),
        "built_in_ciphers": "HIGH:!aNULL:!MD5",
        "virtual_hosts": [],
        "tls_hosts": [],
        "includes": [],
        "key_lines": {},
    }
    if not fresh["installed"]:
        return fresh
    built = commands.run([layout["command"], "-V"]).stderr
    starts = systemd.settings(layout["unit"], systemd.drop_in_path(layout["unit"], "zlinux-crypto")).get("ExecStart")
    start = shlex.split(starts[-1]) if starts else fresh["start"]
    main = start[start.index("-c") + 1] if "-c" in start else _first(r"--conf-path=(\S+)", built) or layout["main"]
    return {
        **fresh,
        "version": _first(r"/(\d+\.\d+\.\d+)", built),
        "start": start,
        **read(main, layout["folders"], _first(r"--user=(\S+)", built) or "nobody"),
    }


def read(main: str, folders: Sequence[str], usual_user: str) -> Record:
    if not os.path.isfile(main):
        raise HostError(f"nginx has no configuration file {main}.")
    home, written = os.path.dirname(main), _parsed(main)
    patterns = [each for http in _blocks(written, "http") for each in named(http, "include")]
    places = [os.path.join(folder, OUR_FILE) for folder in folders]
    ours = next((path for path in places for each in patterns if _takes_in(each, home, path)), "")
    includes: List[Include] = []
    top = list(_expanded(written, home, ours, DEEPEST_INCLUDE, includes))
    http = [each for block in _blocks(top, "http") for each in block]
    position = next((number for number, each in enumerate(http) if each.name == OUR_FILE), len(http))
    servers = [(number, each, list(_listens(each))) for number, each in enumerate(http) if each.name == "server"]
    # One server's `ssl` holds for all on its address and port.
    secure = {(each["address"], each["port"]) for _number, _server, own in servers for each in own if each["tls"]}
    with_tls = [
        (server, [each for each in own if (each["address"], each["port"]) in secure]) for _n, server, own in servers
    ]
    return {
        "main": main,
        "config": ours or None,
        "user": value(top, "user") or usual_user,
        "daemon": value(top, "daemon"),
        "virtual_hosts": [{**each, "before_ours": number < position} for number, _s, own in servers for each in own],
        "includes": includes,
        "tls_hosts": [adoptable.host(server, own, http, home) for server, own in with_tls if own],
        "key_lines": adoptable.key_lines(top, home),
    }


def challenge_texts(server: Record, answers: Sequence[Answer], port: int) -> Texts:
    """Our own file counts here, since a user's template can have a server for plain HTTP."""
    top = list(_expanded(_parsed(server["main"]), os.path.dirname(server["main"]), "", DEEPEST_INCLUDE, []))
    servers = [each for http in _blocks(top, "http") for each in http if each.name == "server"]
    return challenges.texts(server, [(each, list(_listens(each))) for each in servers], answers, port)


def _first(pattern: str, text: str) -> Optional[str]:
    return next(iter(re.findall(pattern, text)), None)


def _parsed(path: str) -> List[Directive]:
    return nginx_conf.parse(disk.read_text(path) or "", path)


def _blocks(directives: Sequence[Directive], name: str) -> List[List[Directive]]:
    return [each.block for each in directives if each.name == name]


def _takes_in(include: Directive, home: str, path: str) -> bool:
    pattern = os.path.normpath(os.path.join(home, include.words[0]))
    return pattern.count("/") == path.count("/") and fnmatch.fnmatchcase(path, pattern)


def _expanded(
    directives: Sequence[Directive], home: str, ours: str, depth: int, includes: List[Include]
) -> Iterator[Directive]:
    """With the files of each include after it, and a directive of its name in the place of ours."""
    for each in directives:
        yield each._replace(block=list(_expanded(each.block, home, ours, depth, includes)))
        if each.name != "include" or not each.words:
            continue
        if not depth:
            raise HostError(f"{each.place} includes files that include one another.")
        found = map(os.path.normpath, glob.glob(os.path.join(home, each.words[0])))
        paths = sorted({*found, *([ours] if _takes_in(each, home, ours) else [])})
        includes.append(
            virtual_hosts.include(each, [path if path == ours else os.path.realpath(path) for path in paths])
        )
        for path in paths:
            inner = [each._replace(name=OUR_FILE)] if path == ours else _parsed(path)
            yield from _expanded(inner, home, ours, depth - 1, includes)


def _listens(server: Directive) -> Iterator[Record]:
    names = [name.lower() for each in named(server.block, "server_name") for name in each.words]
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
