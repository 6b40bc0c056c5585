# SPDX-License-Identifier: GPL-3.0-or-later
"""nginx as it would be without our file. Its files are read here, since `nginx -T` would log in to the token."""

import fnmatch
import glob
import os
import re
import shlex
from typing import Iterator, List, Optional, Sequence

from ..._base.errors import HostError
from ..._base.parsers import nginx_conf
from ..._base.parsers.nginx_conf import Directive
from ..._base.shapes import Record
from ..._stack import service_state
from ..._system import commands, disk, systemd

OPTIONS = service_state.OPTIONS
OUR_FILE = "zlinux-crypto.conf"
DEEPEST_INCLUDE = 16


def query(options: Record) -> Record:
    state = service_state.query(options)
    return {"nginx": describe(state.pop("server")), **state}


def describe(layout: Record) -> Record:
    """`layout` is this host's platform in the role's description."""
    fresh = {
        **layout,
        **dict.fromkeys(("version", "daemon", "main_config")),
        "installed": commands.which(layout["command"]) is not None,
        "config": os.path.join(layout["folders"][0], OUR_FILE),
        "start": [layout["command"]],
        "ipv6": os.path.exists("/proc/net/if_inet6"),
        "virtual_hosts": [],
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
    includes = [each for http in _named(written, "http") for each in _named(http.block, "include") if each.words]
    places = [(os.path.join(folder, OUR_FILE), each) for folder in folders for each in includes]
    ours, include = next(((path, each) for path, each in places if _takes_in(each, home, path)), ("", None))
    if include is None:
        raise HostError(f"The http block of {main} does not include {folders[-1]}/*.conf. Add that line at its end.")
    top = list(_expanded(written, home, ours, DEEPEST_INCLUDE))
    http = [each for block in _named(top, "http") for each in block.block]
    position = [each.name for each in http].index(OUR_FILE)
    files = sorted({*glob.glob(os.path.join(home, include.words[0])), ours})
    return {
        "main": main,
        "config": ours,
        "user": _value(top, "user") or usual_user,
        "daemon": _value(top, "daemon"),
        "virtual_hosts": [
            {**listen, "before_ours": number < position}
            for number, server in enumerate(http)
            for listen in (_listens(server) if server.name == "server" else [])
        ],
        "main_config": {"path": main, "replace": include.text, "by": " ".join(f'include "{path}";' for path in files)},
    }


def _first(pattern: str, text: str) -> Optional[str]:
    return next(iter(re.findall(pattern, text)), None)


def _parsed(path: str) -> List[Directive]:
    return nginx_conf.parse(disk.read_text(path) or "", path)


def _named(directives: Sequence[Directive], name: str) -> List[Directive]:
    return [each for each in directives if each.name == name]


def _value(directives: Sequence[Directive], name: str) -> Optional[str]:
    return next((each.words[0] for each in _named(directives, name) if each.words), None)


def _takes_in(include: Directive, home: str, path: str) -> bool:
    pattern = os.path.normpath(os.path.join(home, include.words[0]))
    return pattern.count("/") == path.count("/") and fnmatch.fnmatchcase(path, pattern)


def _expanded(directives: Sequence[Directive], home: str, ours: str, depth: int) -> Iterator[Directive]:
    """With the included files in their places, and a directive of its name in the place of ours."""
    for each in directives:
        if each.name != "include" or not each.words:
            yield each._replace(block=list(_expanded(each.block, home, ours, depth)))
            continue
        if not depth:
            raise HostError(f"{each.place} includes files that include one another.")
        found = map(os.path.normpath, glob.glob(os.path.join(home, each.words[0])))
        for path in sorted({*found, *([ours] if _takes_in(each, home, ours) else [])}):
            yield from (
                [each._replace(name=OUR_FILE)] if path == ours else _expanded(_parsed(path), home, ours, depth - 1)
            )


def _listens(server: Directive) -> Iterator[Record]:
    names = [name.lower() for each in _named(server.block, "server_name") for name in each.words]
    for where, *flags in [each.words for each in _named(server.block, "listen") if each.words] or [["80"]]:
        found = re.fullmatch(r"(?:(.*):)?(\d+)", where)
        address, port = (found.group(1) or "*", int(found.group(2))) if found else (where, 80)
        if not where.startswith("unix:") and "quic" not in flags:
            yield {
                "address": "*" if address == "0.0.0.0" else address,
                "port": port,
                "names": names,
                "tls": "ssl" in flags or _value(server.block, "ssl") == "on",
                "default": bool({"default_server", "default"} & set(flags)),
                "file": server.place,
            }
