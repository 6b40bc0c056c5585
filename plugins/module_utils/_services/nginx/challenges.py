# SPDX-License-Identifier: GPL-3.0-or-later
"""Answering http-01 challenges from nginx, where only a line in a server itself comes before its redirects."""

import fnmatch
import os
from typing import Dict, List, Optional, Sequence, Tuple

from ..._base.challenges import FILE, HEADING, Answer, Texts
from ..._base.errors import HostError
from ..._base.parsers.directives import Directive, named
from ..._base.shapes import Record
from ..._base.virtual_hosts import Edit
from ..._engine import foreign_files
from ..._stack import virtual_hosts

ANSWERS = "/etc/zlinux-crypto/nginx/acme-answers.conf"
LINE = f"include {ANSWERS};"
# A server, with what it listens on.
Servers = Sequence[Tuple[Directive, List[Record]]]


def texts(layout: Record, servers: Servers, answers: Sequence[Answer], port: int) -> Texts:
    own = os.path.join(os.path.dirname(layout["config"]), FILE) if layout["config"] else None
    plain = [(server, listens) for server, listens in servers if server.path != own]
    plain = [(server, [each for each in listens if each["port"] == port]) for server, listens in plain]
    asked = _asked([each for each in plain if each[1]], answers)
    edits = [edit for server, _listens in plain for edit in _edits(server, server in asked)]
    edited = foreign_files.edited(list({repr(each): each for each in edits}.values()))
    lines = [f'if ($uri = "{each.path}") {{ return 200 "{each.text}"; }}' for each in answers]
    files: Dict[str, Optional[str]] = {ANSWERS: "\n".join([HEADING, *lines, ""]) if answers else None, **edited}
    if own:
        alone = f"{HEADING}\nserver {{ listen {port}; {LINE} return 404; }}\n"
        files[own] = alone if answers and not asked else None
    elif answers and not asked:
        raise HostError(f"nginx has no server on port {port}, and {layout['main']} includes no folder to add one to.")
    return Texts(files, frozenset(edited))


def _asked(on_port: Servers, answers: Sequence[Answer]) -> List[Directive]:
    """Those that a request for one of the names can reach."""

    def may_match(pattern: str) -> bool:
        wide = "*" if pattern.startswith("~") else "*" + pattern[1:] if pattern.startswith(".") else pattern
        return any(fnmatch.fnmatchcase(each.name, wide) for each in answers)

    first = {each["address"]: server for server, listens in reversed(on_port) for each in listens}
    first.update({each["address"]: server for server, listens in on_port for each in listens if each["default"]})
    by_name = [server for server, listens in on_port if any(map(may_match, listens[0]["names"]))]
    return [*by_name, *first.values()] if answers else []


def _edits(server: Directive, is_wanted: bool) -> List[Edit]:
    ours = [each for each in named(server.block, "include") if each.words == [ANSWERS]]
    if is_wanted == bool(ours):
        return []
    line = virtual_hosts.line(ours[0] if ours else server.block[0])
    end, lines = (line["end"], []) if ours else (line["start"], [LINE])
    return [{"path": line["path"], "start": line["start"], "end": end, "digest": line["digest"], "lines": lines}]
