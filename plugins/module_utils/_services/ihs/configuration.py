# SPDX-License-Identifier: GPL-3.0-or-later
"""IBM HTTP Server's files, read here because it has no dump that tells where a line is written."""

import glob
import os
import re
from typing import Dict, Iterator, List, Optional

from ..._base.parsers import httpd_conf
from ..._base.parsers.directives import Directive, named, value
from ..._base.virtual_hosts import Include, Pair, TlsHost
from ..._stack import virtual_hosts
from ..._system import disk

DEEPEST_INCLUDE = 16
KINDS = (
    *("keyfile", "sslservercert", "sslpkcsdriver", "sslstashfile"),
    *("sslprotocoldisable", "sslprotocolenable", "sslcipherspec"),
)
FIPS_ON, FIPS_OFF = "sslfipsenable", "sslfipsdisable"
TYPED = "Stash the password, and take `/prompt` out of its KeyFile directive"


class Reader:
    """Conditions count as met, so that a virtual host is sooner found than doubled."""

    def __init__(self, home: str, skipped: str) -> None:
        self._home, self._skipped = home, skipped
        self._defined: Dict[str, str] = {}
        self.includes: List[Include] = []

    def tree(self, path: str) -> List[Directive]:
        open_blocks: List[List[Directive]] = [[]]
        for each in self._lines(path, DEEPEST_INCLUDE):
            is_section = each.name.startswith("<") and not re.match(r"</?if(module|define|version|file)", each.name)
            open_blocks[-1].append(each)
            if is_section:
                open_blocks = (open_blocks[:-1] or open_blocks) if "/" in each.name else [*open_blocks, each.block]
        return open_blocks[0]

    def _lines(self, path: str, depth: int) -> Iterator[Directive]:
        for written in httpd_conf.lines(disk.read_text(path) or "", path):
            each = written._replace(words=list(map(self._with_values, written.words)))
            yield each
            if each.name == "define" and len(each.words) == 2:
                self._defined[each.words[0]] = each.words[1]
            if each.name in ("include", "includeoptional") and each.words and depth:
                pattern = os.path.join(self._home, each.words[0])
                found = sorted(glob.glob(os.path.join(pattern, "*") if os.path.isdir(pattern) else pattern))
                files = [name for name in found if os.path.isfile(name) and name != self._skipped]
                self.includes.append(virtual_hosts.include(each, list(map(os.path.realpath, files))))
                for name in files:
                    yield from self._lines(name, depth - 1)

    def _with_values(self, word: str) -> str:
        return re.sub(r"\$\{(\w+)\}", lambda found: self._defined.get(found.group(1), found.group()), word)


def sections(top: List[Directive]) -> List[Directive]:
    """The virtual hosts, and last the whole server if it serves TLS itself."""
    return [*named(top, "<virtualhost"), *httpd_conf.main_server(top, _enabling(top))]


def serves_tls(section: Directive, top: List[Directive]) -> bool:
    return bool(_enabling([*top, *section.block]))


def _enabling(settings: List[Directive]) -> List[Directive]:
    """The SSLEnable that is in force, if there is one."""
    last = [each for each in settings if each.name in ("sslenable", "ssldisable")][-1:]
    return [each for each in last if each.name == "sslenable"]


def switches(section: Directive, top: List[Directive]) -> Dict[str, Optional[bool]]:
    """`fips` is null where nothing says."""
    fips = [each for each in (*top, *section.block) if each.name in (FIPS_ON, FIPS_OFF)]
    enabling = named(section.block, "sslenable", "sslservercert")  # IBM's manuals give the word to either
    return {
        "sni": any(word.upper() == "SNI" for each in enabling for word in each.words),
        "sni_map": bool(named(section.block, "sslsnimap")),
        "fips": fips[-1].name == FIPS_ON if fips else None,
    }


def tls_hosts(top: List[Directive], home: str) -> List[TlsHost]:
    with_tls = [each for each in sections(top) if serves_tls(each, top)]
    hosts = [_host(each, top, home) for each in with_tls]
    if with_tls and with_tls[-1].block is top:
        virtual_hosts.fix_inherited_lines(hosts[-1], hosts[:-1])
    return hosts


def _host(section: Directive, top: List[Directive], home: str) -> TlsHost:
    settings = [*top, *section.block]
    key_file, certificate = (
        [word for each in named(settings, name)[-1:] for word in each.words] for name in ("keyfile", "sslservercert")
    )
    database = next(reversed(key_file), None)
    # A label takes the rest of the line, and needs no quotes.
    label = " ".join(word for word in certificate if word.upper() != "SNI") or None
    in_token = label and named(settings, "sslpkcsdriver")
    key = label if in_token else database and os.path.join(home, database)
    pairs: List[Pair] = [{"certificate": None, "chain": None, "key": key, "label": label}] if key else []
    trusting = [(value(settings, name) or "0").lower() for name in ("sslclientauth", "sslproxyengine")]
    wordless = [virtual_hosts.line(each, each.name) for each in section.block if each.name == FIPS_ON]
    return {
        "place": section.place,
        "addresses": [virtual_hosts.resolved(httpd_conf.address(each)) for each in section.words],
        "names": httpd_conf.names(section),
        "lines": [*virtual_hosts.lines(section.block, _kind), *wordless],
        "inherited": virtual_hosts.lines([] if section.block is top else top, _kind),
        "first_line": virtual_hosts.line(section if section.block is top else _first_in(section)),
        "pairs": pairs,
        "password": {"typed": TYPED} if "/prompt" in key_file else {},
        "trusts_others": any(each not in ("0", "none", "off") for each in trusting),
    }


def _first_in(section: Directive) -> Directive:
    """The line that closes it is in its block too, so there always is one unless the file ends early."""
    return next(iter(section.block), section)


def _kind(directive: Directive) -> Optional[str]:
    return directive.name if directive.name in KINDS else None
