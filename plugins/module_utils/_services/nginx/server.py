# SPDX-License-Identifier: GPL-3.0-or-later
"""nginx as it would be without our file."""

import os
import re
import shlex
from typing import List, Optional, Sequence

from ..._base.cache import cached_reads
from ..._base.challenges import Answer, Texts
from ..._base.errors import HostError
from ..._base.parsers.directives import named, value
from ..._base.shapes import Record
from ..._base.virtual_hosts import Include
from ..._stack import served_files, service_openssl, service_state, virtual_hosts
from ..._system import commands, systemd
from . import adoptable, challenges, own_commands, tree
from .tree import OUR_FILE

OPTIONS = service_state.OPTIONS


def query(options: Record) -> Record:
    state = service_state.query(options)
    with cached_reads(inherit=True):
        server = describe(state.pop("server"))
    for host in server["tls_hosts"] if state["certificates"] else ():
        host["kept"] = served_files.describe(host, takes_parameters=False)
        host["stapled_serial"] = adoptable.stapled_serial(host, os.path.dirname(server["main"]))
    server["commands"] = own_commands.describe(server["version"], server["openssl"])
    server["openssl"]["sections"] = server["commands"].pop("unit_sections")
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
        "after_start": [],
        "ipv6": os.path.exists("/proc/net/if_inet6"),
        "built_in_ciphers": "HIGH:!aNULL:!MD5",
        "virtual_hosts": [],
        "tls_hosts": [],
        "includes": [],
        "inherited": [],
        "key_lines": {},
    }
    if not fresh["installed"]:
        return fresh
    built = commands.run([layout["command"], "-V"]).stderr
    settings = systemd.settings(layout["unit"], systemd.drop_in_path(layout["unit"], "zlinux-crypto"))
    starts = settings.get("ExecStart")
    start = shlex.split(starts[-1]) if starts else fresh["start"]
    main = start[start.index("-c") + 1] if "-c" in start else _first(r"--conf-path=(\S+)", built) or layout["main"]
    return {
        **fresh,
        "version": _first(r"/(\d+\.\d+\.\d+)", built),
        "start": start,
        "after_start": settings.get("ExecStartPost", []),
        **read(main, layout["folders"], _first(r"--user=(\S+)", built) or "nobody"),
    }


def read(main: str, folders: Sequence[str], usual_user: str) -> Record:
    if not os.path.isfile(main):
        raise HostError(f"nginx has no configuration file {main}.")
    home, written = os.path.dirname(main), tree.parsed(main)
    patterns = [each for http in tree.blocks(written, "http") for each in named(http, "include")]
    places = [os.path.join(folder, OUR_FILE) for folder in folders]
    ours = next((path for path in places for each in patterns if tree.takes_in(each, home, path)), "")
    includes: List[Include] = []
    top = list(tree.expanded(written, home, ours, includes))
    http = [each for block in tree.blocks(top, "http") for each in block]
    position = next((number for number, each in enumerate(http) if each.name == OUR_FILE), len(http))
    servers = [(number, each, list(tree.listens(each))) for number, each in enumerate(http) if each.name == "server"]
    with_tls = tree.tls_servers(http)
    hosts = [adoptable.host(server, own, http, home) for server, own in with_tls]
    virtual_hosts.fix_shared_lines(hosts, [server for server, _own in with_tls], top)
    return {
        "main": main,
        "config": ours or None,
        "user": value(top, "user") or usual_user,
        "daemon": value(top, "daemon"),
        "virtual_hosts": [{**each, "before_ours": number < position} for number, _s, own in servers for each in own],
        "includes": includes,
        "tls_hosts": hosts,
        "inherited": [],  # a server's own key lines replace all of the http block's
        "key_lines": adoptable.key_lines(top, home),
        "key_uses": adoptable.key_uses(top),
    }


def challenge_texts(server: Record, answers: Sequence[Answer], port: int) -> Texts:
    """Our own file counts here, since a user's template can have a server for plain HTTP."""
    top = tree.whole(server["main"])
    servers = [each for http in tree.blocks(top, "http") for each in http if each.name == "server"]
    return challenges.texts(server, [(each, list(tree.listens(each))) for each in servers], answers, port)


def _first(pattern: str, text: str) -> Optional[str]:
    return next(iter(re.findall(pattern, text)), None)
