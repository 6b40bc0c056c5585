# SPDX-License-Identifier: GPL-3.0-or-later
"""nginx's TLS servers, with the place of each line about keys and ciphers."""

import os
import re
from typing import Dict, List, Optional, Sequence

from ..._base.parsers.directives import Directive, everywhere, named, value
from ..._base.shapes import Record
from ..._base.virtual_hosts import CLIENT_KEY, Pair, TlsHost
from ..._stack import served_files, virtual_hosts

KEY_KINDS = ("ssl_certificate", "ssl_certificate_key")
KINDS = (*KEY_KINDS, "ssl_protocols", "ssl_ciphers", "ssl_prefer_server_ciphers", "ssl_ecdh_curve", "ssl_stapling_file")


def host(server: Directive, listens: List[Record], http: List[Directive], home: str) -> TlsHost:
    certificates, keys = (named(server.block, kind) or named(http, kind) for kind in KEY_KINDS)
    lines, passwords = virtual_hosts.lines(server.block, _kind), value([*http, *server.block], "ssl_password_file")
    asks_lua = any(each.name.startswith("ssl_certificate_by_lua") for each in (*http, *server.block))
    first_line = virtual_hosts.line(server.block[0])
    for line in (each for each in (*lines, first_line) if asks_lua):
        line["fixed"] = "Lua code can choose another certificate for each client"
    for line in (each for each in lines if each["kind"] in KEY_KINDS and "$" in each["words"][0]):
        line["fixed"] = "a variable in it can choose another certificate for each client"
    pairs: List[Pair] = [
        {"certificate": _location(home, certificate), "key": _location(home, key), "chain": None, "label": None}
        for certificate, key in zip(certificates, keys)
    ]
    return {
        "place": server.place,
        "addresses": list(map(_address, listens)),
        "names": listens[0]["names"],
        "lines": lines,
        "inherited": virtual_hosts.lines(http, _kind),
        "first_line": first_line,
        "pairs": virtual_hosts.with_overridden(pairs),
        "password": {"file": os.path.join(home, passwords)} if passwords else {},
        "trusts_others": False,
        "prefers_longest_name": True,
        "rejects_handshakes": value([*http, *server.block], "ssl_reject_handshake") == "on",
    }


def _address(listen: Record) -> Record:
    """Unlike httpd's, nginx's wildcard address stands for one family."""
    return {**virtual_hosts.resolved(listen), **({"address": "::"} if listen["address"] == "[::]" else {})}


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


def key_uses(top: Sequence[Directive]) -> Dict[str, str]:
    """Of those of the `key_lines` that are not for an HTTP server's own clients."""
    return {
        each.place: block.name if each.name == "ssl_certificate_key" else CLIENT_KEY
        for block in top
        for each in everywhere(block.block)
        if each.name.endswith("_certificate_key") and (block.name, each.name) != ("http", "ssl_certificate_key")
    }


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
