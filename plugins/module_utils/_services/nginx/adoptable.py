# SPDX-License-Identifier: GPL-3.0-or-later
"""nginx's TLS servers, with the place of each line about keys and ciphers."""

import os
import re
from typing import Dict, List, Optional, Sequence

from ..._base.parsers.directives import Directive, named, value
from ..._base.shapes import Record
from ..._base.virtual_hosts import TlsHost
from ..._stack import served_files, virtual_hosts

KEY_KINDS = ("ssl_certificate", "ssl_certificate_key")
KINDS = (*KEY_KINDS, "ssl_protocols", "ssl_ciphers", "ssl_prefer_server_ciphers", "ssl_ecdh_curve", "ssl_stapling_file")


def host(server: Directive, listens: List[Record], http: List[Directive], home: str) -> TlsHost:
    certificates, keys = (named(server.block, kind) or named(http, kind) for kind in KEY_KINDS)
    lines, passwords = virtual_hosts.lines(server.block, _kind), value([*http, *server.block], "ssl_password_file")
    for line in (each for each in lines if each["kind"] in KEY_KINDS and "$" in each["words"][0]):
        line["fixed"] = "a variable in it can choose another certificate for each client"
    return {
        "place": server.place,
        "addresses": list(map(virtual_hosts.resolved, listens)),
        "names": listens[0]["names"],
        "lines": lines,
        "inherited": virtual_hosts.lines(http, _kind),
        "first_line": virtual_hosts.line(server.block[0]),
        "pairs": [
            {"certificate": _location(home, certificate), "key": _location(home, key), "chain": None, "label": None}
            for certificate, key in zip(certificates, keys)
        ],
        "password": {"file": os.path.join(home, passwords)} if passwords else {},
        "trusts_others": False,
    }


def stapled_serial(server: TlsHost, home: str) -> Optional[str]:
    files = [
        each["words"][0] for each in (*server["inherited"], *server["lines"]) if each["kind"] == "ssl_stapling_file"
    ]
    return served_files.stapled_serial(server, os.path.join(home, files[-1])) if files else None


def key_lines(directives: Sequence[Directive], home: str) -> Dict[str, str]:
    """In any block, and for proxying too."""
    found = {each.place: _location(home, each) for each in directives if each.name.endswith("_certificate_key")}
    for each in directives:
        found.update(key_lines(each.block, home))
    return found


def _kind(directive: Directive) -> Optional[str]:
    if directive.name == "ssl_conf_command" and directive.words[0].lower() == "ciphersuites":
        return "ssl_conf_command ciphersuites"
    if directive.name == "ssl_conf_command" and directive.words[0].lower() in ("groups", "curves"):
        return "ssl_conf_command groups"
    if directive.name == "ssl_conf_command":
        return virtual_hosts.command_kind(directive)
    return directive.name if directive.name in KINDS else None


def _location(home: str, directive: Directive) -> str:
    word = virtual_hosts.without_secret("".join(directive.words[:1]))
    return word if re.match(r"engine:|store:|data:|\$", word) else virtual_hosts.absolute(home, word)
