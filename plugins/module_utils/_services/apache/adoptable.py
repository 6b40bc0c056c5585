# SPDX-License-Identifier: GPL-3.0-or-later
"""httpd's TLS virtual hosts as httpd itself has parsed them, with the place of each line in the files."""

import itertools
import os
import re
import socket
from typing import Dict, Iterator, List, Optional, Tuple

from ..._base import site_files
from ..._base.cache import cached
from ..._base.parsers import httpd_conf, httpd_dump
from ..._base.parsers.directives import Directive, everywhere, named, value
from ..._base.shapes import Record
from ..._base.virtual_hosts import CLIENT_KEY, Line, Pair, TlsHost
from ..._stack import virtual_hosts
from ..._system import disk

KEY_KINDS = ("sslcertificatefile", "sslcertificatekeyfile", "sslcertificatechainfile")
KINDS = (*KEY_KINDS, "sslprotocol", "sslciphersuite", "sslhonorcipherorder")
# The distributions' programs that ask a person.
PROMPTS = re.compile(r"ask-for-passphrase|httpd-ssl-pass-dialog|systemd-ask-pass")
# What httpd calls a site's first keys when it asks for their passwords, whatever their real kinds.
ASKED_AS = ("RSA", "DSA", "ECC")
CLIENT_KEY_KINDS = ("sslproxymachinecertificatefile", "sslproxymachinecertificatepath")


def describe(dump: str) -> Record:
    top, root = httpd_dump.tree(dump), httpd_dump.server_root(dump)
    main, included = httpd_dump.includes(dump)
    including = [(_written(path).get(number), files) for (path, number), files in included.items()]
    every = list(everywhere(top))
    client_keys = named(every, *CLIENT_KEY_KINDS)
    keys = [*named(every, "sslcertificatekeyfile"), *client_keys]
    sections, hosts = _tls_sections(top), tls_hosts(dump)
    own, whole_server = hosts[: len(sections)], hosts[len(sections) :]
    for host, section in zip(own, sections):
        host["lines"] += _hidden_lines(section, list(_written_in(section.path, section.line, included)))
    virtual_hosts.fix_shared_lines(own, sections, top)
    for each in whole_server:
        each["lines"] += virtual_hosts.lines(list(_written_in(main or "", 0, included)), lambda _other: None)
        virtual_hosts.fix_inherited_lines(each, own)
    return {
        "main": main,
        "includes": [
            virtual_hosts.include(each, list(map(os.path.realpath, files))) for each, files in including if each
        ],
        "tls_hosts": hosts,
        "inherited": _lines(top),
        "key_lines": {each.place: _location(root, each.words[0]) for each in keys},
        "key_uses": {each.place: CLIENT_KEY for each in client_keys},
    }


def tls_hosts(dump: str) -> List[TlsHost]:
    """The virtual hosts, and last the whole server if it serves TLS itself."""
    top, root, taken = httpd_dump.tree(dump), httpd_dump.server_root(dump), httpd_dump.names_taken(dump)
    engine = [each for each in named(top, "sslengine")[-1:] if each.words[0].lower() != "off"]
    return [
        *(_host(each, top, root, taken.get(each.place)) for each in _tls_sections(top)),
        *(_host(each, [], root, None) for each in httpd_conf.main_server(top, engine)),
    ]


def _tls_sections(top: List[Directive]) -> List[Directive]:
    return [each for each in named(top, "<virtualhost") if httpd_dump.serves_tls(each, top)]


def _host(section: Directive, top: List[Directive], root: str, taken_name: Optional[str]) -> TlsHost:
    written = _written(section.path)
    following = written.get(min((number for number in written if number > section.line), default=0))
    pairs, command = _pairs(section.block, top, root), _password_command(section, top, taken_name)
    for number, pair in enumerate(pairs if command else []):
        pair["password"] = {"command": [*command, ASKED_AS[number] if number < len(ASKED_AS) else str(number)]}
    return {
        "place": section.place,
        "addresses": [virtual_hosts.resolved(httpd_conf.address(each)) for each in section.words],
        "names": httpd_conf.names(section),
        "machine_name": None if named(section.block, "servername") else taken_name,
        "lines": _lines(section.block),
        "inherited": _lines(top),
        "first_line": virtual_hosts.line(following or section),
        "pairs": virtual_hosts.with_overridden(pairs),
        "password": pairs[0].get("password", {}) if pairs else {},
        "trusts_others": False,
    }


def _lines(directives: List[Directive]) -> List[Line]:
    return virtual_hosts.lines([_located(each) for each in directives if _kind(each)], _kind)


def _hidden_lines(section: Directive, written: List[Directive]) -> List[Line]:
    """The dump has neither includes nor comments. Those in a macro show only by the lines that they bring."""
    files = {each.path for each in section.block if site_files.is_one(each.path)}
    files -= {word for each in written for word in each.words}
    unwritten = [section._replace(name="include", words=[each], text="") for each in sorted(files)]
    return virtual_hosts.lines([*written, *unwritten], lambda _other: None)


def _written_in(path: str, after: int, included: Dict[Tuple[str, int], List[str]]) -> Iterator[Directive]:
    """The placeholders and the includes in force, from a line to the end of its virtual host or file."""
    is_in_other = False
    for each in (it for number, it in sorted(_written(path).items()) if number > after):
        if each.name == "</virtualhost" and not is_in_other:
            return
        is_in_other = each.name == "<virtualhost" or (is_in_other and each.name != "</virtualhost")
        yield from [each] if each.name == site_files.COMMENT and not is_in_other else []
        for file in [] if is_in_other else included.get((path, each.line), []):
            yield each._replace(words=[file])
            yield from _written_in(file, 0, included)


def _password_command(section: Directive, top: List[Directive], taken_name: Optional[str]) -> List[str]:
    """httpd tells the program the site's ServerName, and the port in that rather than the one it listens on."""
    program = re.fullmatch(r"exec:(.*)", value([*top, *section.block], "sslpassphrasedialog") or "")
    if not program or PROMPTS.search(program.group(1)):
        return []
    name, _colon, port = re.sub(r"^\w+://", "", value([*top, *section.block], "servername") or "").partition(":")
    if not named(section.block, "servername"):
        name = name if name.lower() == taken_name else taken_name or name or socket.getfqdn()
        port = str(httpd_conf.address(section.words[0])["port"] or port) if section.name == "<virtualhost" else port
    return [*program.group(1).split(), f"{name}:{port or 443}"]


def _kind(directive: Directive) -> Optional[str]:
    if directive.name == "sslciphersuite" and len(directive.words) > 1 and directive.words[0].lower() == "tlsv1.3":
        return "sslciphersuite tlsv1.3"
    if directive.name == "sslopensslconfcmd" and "".join(directive.words[:1]).lower() in ("groups", "curves"):
        return "sslopensslconfcmd groups"
    if directive.name == "sslopensslconfcmd":
        return virtual_hosts.command_kind(directive)
    return directive.name if directive.name in KINDS else None


def _pairs(own: List[Directive], top: List[Directive], root: str) -> List[Pair]:
    """A virtual host's own lines replace as many of the whole server's."""
    certificates, keys = (
        [_location(root, each.words[0]) for each in (*named(own, kind), *named(top, kind)[len(named(own, kind)) :])]
        for kind in KEY_KINDS[:2]
    )
    chain = value([*top, *own], KEY_KINDS[2])
    return [
        {
            "certificate": certificate,
            "key": key or certificate,
            "chain": chain and _location(root, chain),
            "label": None,
        }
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
