# SPDX-License-Identifier: GPL-3.0-or-later
"""httpd's TLS virtual hosts as httpd itself has parsed them, with the place of each line in the files."""

import itertools
import os
import re
from typing import Dict, List, Optional

from ..._base.cache import cached
from ..._base.parsers import httpd_conf, httpd_dump
from ..._base.parsers.directives import Directive, named, value
from ..._base.shapes import Record
from ..._base.virtual_hosts import Pair, TlsHost
from ..._stack import virtual_hosts
from ..._system import disk

KEY_KINDS = ("sslcertificatefile", "sslcertificatekeyfile", "sslcertificatechainfile")
KINDS = (*KEY_KINDS, "sslprotocol", "sslciphersuite", "sslhonorcipherorder")
# The distributions' programs that ask a person.
PROMPTS = re.compile(r"ask-for-passphrase|httpd-ssl-pass-dialog|systemd-ask-pass")


class HttpdHost(TlsHost):
    machine_name: Optional[str]  # which httpd gives to one without a name


def describe(dump: str) -> Record:
    top, root = httpd_dump.tree(dump), httpd_dump.server_root(dump)
    sections, taken = named(top, "<virtualhost"), httpd_dump.names_taken(dump)
    main, included = httpd_dump.includes(dump)
    including = [(_written(path).get(number), files) for (path, number), files in included.items()]
    keys = named([*top, *(each for section in sections for each in section.block)], "sslcertificatekeyfile")
    with_tls = [each for each in sections if httpd_dump.serves_tls(each, top)]
    hosts = [_host(each, top, root, taken) for each in with_tls]
    virtual_hosts.fix_shared_lines(hosts, with_tls, top)
    return {
        "main": main,
        "includes": [
            virtual_hosts.include(each, list(map(os.path.realpath, files))) for each, files in including if each
        ],
        "tls_hosts": hosts,
        "key_lines": {each.place: _location(root, each.words[0]) for each in keys},
    }


def every_tls_host(dump: str) -> List[HttpdHost]:
    """Also those that cannot be adopted: the main server, and those that only `Listen ... https` gives TLS."""
    top, root = httpd_dump.tree(dump), httpd_dump.server_root(dump)
    listens, sections = named(top, "listen"), named(top, "<virtualhost")
    secure = {httpd_conf.address(each.words[0])["port"] for each in listens if each.words[1:] == ["https"]} | {443}

    def serves_tls(section: Directive) -> bool:
        is_implied = any(httpd_conf.address(each)["port"] in secure for each in section.words)
        has_key = bool(named([*top, *section.block], "sslcertificatefile"))
        return httpd_dump.serves_tls(section, top) or (is_implied and has_key and not named(section.block, "sslengine"))

    taken = {httpd_conf.address(word)["port"] for each in sections for word in each.words}
    free = [each.words[0] for each in listens if httpd_conf.address(each.words[0])["port"] not in taken]
    main = [each._replace(words=free, block=top) for each in named(top, "sslcertificatefile")[:1] if free]
    main = [each for each in main if (value(top, "sslengine") or "on").lower() != "off"]
    return [_host(each, top, root, {}) for each in (*filter(serves_tls, sections), *main)]


def _host(section: Directive, top: List[Directive], root: str, taken: Dict[str, str]) -> HttpdHost:
    names, addresses = httpd_conf.names(section), list(map(httpd_conf.address, section.words))
    written = _written(section.path)
    following = written.get(min((number for number in written if number > section.line), default=0))
    program = re.fullmatch(r"exec:(.*)", value(top, "sslpassphrasedialog") or "")
    # httpd names the site and the kind of key to the program.
    asking = [f"{names[0] if names else 'localhost'}:{addresses[0]['port'] or 443}", "RSA"]
    command = [*program.group(1).split(), *asking] if program and not PROMPTS.search(program.group(1)) else None
    return {
        "place": section.place,
        "addresses": list(map(virtual_hosts.resolved, addresses)),
        "names": names,
        "machine_name": None if names else taken.get(section.place),
        "lines": virtual_hosts.lines([_located(each) for each in section.block if _kind(each)], _kind),
        "inherited": virtual_hosts.lines([_located(each) for each in top if _kind(each)], _kind),
        "first_line": virtual_hosts.line(following or section),
        "pairs": _pairs(section.block, top, root),
        "password": {"command": command} if command else {},
        "trusts_others": False,
    }


def _kind(directive: Directive) -> Optional[str]:
    if directive.name == "sslciphersuite" and len(directive.words) > 1 and directive.words[0].lower() == "tlsv1.3":
        return "sslciphersuite tlsv1.3"
    if directive.name == "sslopensslconfcmd" and "".join(directive.words[:1]).lower() in ("groups", "curves"):
        return "sslopensslconfcmd groups"
    if directive.name == "sslopensslconfcmd":
        return virtual_hosts.command_kind(directive)
    return directive.name if directive.name in KINDS else None


def _pairs(own: List[Directive], top: List[Directive], root: str) -> List[Pair]:
    certificates, keys, chains = (
        [_location(root, each.words[0]) for each in named(own, kind) or named(top, kind)] for kind in KEY_KINDS
    )
    return [
        {"certificate": certificate, "key": key or certificate, "chain": chains[-1] if chains else None, "label": None}
        for certificate, key in itertools.zip_longest(certificates, keys[: len(certificates)])
    ]


def _location(root: str, word: str) -> str:
    return virtual_hosts.without_secret(word) if word.startswith("pkcs11:") else virtual_hosts.absolute(root, word)


def _located(parsed: Directive) -> Directive:
    """With its text, if a file has that directive on that line."""
    written = _written(parsed.path).get(parsed.line)
    return written._replace(words=parsed.words) if written and written.name == parsed.name else parsed


@cached
def _written(path: str) -> Dict[int, Directive]:
    text = disk.read_text(path) if os.path.isfile(path) else None
    return {each.line: each for each in httpd_conf.lines(text or "", path)}
