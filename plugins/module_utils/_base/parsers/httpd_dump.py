# SPDX-License-Identifier: GPL-3.0-or-later
"""What httpd prints about itself under DUMP_CONFIG, DUMP_INCLUDES, DUMP_VHOSTS, DUMP_MODULES and DUMP_RUN_CFG."""

import functools
import re
from typing import Dict, Iterator, List, Optional, Tuple

from ..shapes import Record
from . import httpd_conf
from .directives import Directive, named, value


def parse(text: str) -> Record:
    modules = re.findall(r"^ (\w+)_module \((?:static|shared)\)$", text, re.MULTILINE)
    user = re.search(r'^User: name="([^"]+)"', text, re.MULTILINE)
    top = tree(text)
    taken = names_taken(text)
    return {
        "modules": modules,
        "mpm": next((module[4:] for module in modules if module.startswith("mpm_")), None),
        "user": user.group(1) if user else None,
        "listens": [{**httpd_conf.address(each.words[0]), "file": each.path} for each in named(top, "listen")],
        "virtual_hosts": [_virtual_host(each, top, taken.get(each.place)) for each in named(top, "<virtualhost")],
        "session_cache": value(top, "sslsessioncache"),
        "crypto_device": value(top, "sslcryptodevice"),
    }


def names_taken(text: str) -> Dict[str, str]:
    """By the place of each virtual host. One without a name takes the machine's."""
    return {place: name.lower() for name, place in re.findall(r"(\S+) \((/.*:\d+)\)$", text, re.MULTILINE)}


@functools.lru_cache(maxsize=2)
def tree(text: str) -> List[Directive]:
    """With includes, conditions, macros and variables resolved. An empty section has no end, so indentation counts."""
    top: List[Directive] = []
    open_blocks, path, number = [(-1, top)], "", 0
    for line in text.split("\n"):
        source, counted = re.match(r"\s*# In file: (.*)", line), re.fullmatch(r"\s*# +(\d+):", line)
        if source or counted:
            path, number = _file(source.group(1).strip()) if source else path, int(counted.group(1)) if counted else 0
        elif line.strip() and not line.lstrip().startswith("#"):
            name, *words = httpd_conf.words(line) or [""]
            directive, indent = Directive(name.lower(), words, path, number, 0, "", []), len(line) - len(line.lstrip())
            open_blocks = [each for each in open_blocks if each[0] < indent]
            open_blocks[-1][1].append(directive)
            open_blocks.append((indent, directive.block))
            number = 0
    return top


def _file(source: str) -> str:
    """For the lines of a macro, the place where it is used."""
    macro = re.fullmatch(r"""macro '([^']*)'.* used on line (\d+) of "(/[^"]*)"+""", source)
    return "{2}:{1} (macro {0})".format(*macro.groups()) if macro else source


def includes(text: str) -> Tuple[Optional[str], Dict[Tuple[str, int], List[str]]]:
    """The main file, and for the file and line of each `Include` what it takes in."""
    found: Dict[Tuple[str, int], List[str]] = {}
    for parent, number, path in _included(text):
        if parent and path not in found.setdefault((parent, number), []):
            found[parent, number].append(path)
    # After an Include among its options, as on SLES, httpd gives the main file that line's number for its star.
    return next(iter(re.findall(r"^  \((?:\*|\d+)\) (/.*)$", text, re.MULTILINE)), None), found


def _included(text: str) -> Iterator[Tuple[Optional[str], int, str]]:
    """Each file after the main one in the order of reading, behind the file and line that include it.

    Those of the option -c have no such file. They are listed like the main file's, but numbered from 1 again.
    """
    parents: List[Optional[str]] = []
    previous = 0
    for indent, number, path in re.findall(r"^((?:  )+)\((\*|\d+)\) (/.*)$", text, re.MULTILINE):
        depth = len(indent) // 2 - 1
        if depth and parents and number.isdigit():
            del parents[depth:]
            if depth == 1:
                parents[0], previous = parents[0] if int(number) >= previous else None, int(number)
            yield parents[-1], int(number), path
            parents.append(path)
        elif not depth:
            parents = [path]


def files_after(text: str, line: int, path: str) -> List[str]:
    """Those that httpd reads later than `path`, which the main file includes at `line`."""
    main = includes(text)[0]
    later: List[str] = []
    for parent, number, found in _included(text):
        if later or not parent or (parent == main and (number, found) > (line, path)):
            later.append(found)
    return later


def server_root(text: str) -> str:
    return str(next(iter(re.findall(r'^ServerRoot: "(.*)"$', text, re.MULTILINE)), "/"))


def serves_tls(virtual_host: Directive, top: List[Directive]) -> bool:
    """Without an SSLEngine, a certificate and the protocol `https` switch it on. Port 443 has that by default."""
    settings = [*top, *virtual_host.block]
    engine = value(settings, "sslengine")
    if engine:
        return engine.lower() != "off"
    given = {httpd_conf.address(each.words[0])["port"]: each.words[1:] for each in named(top, "listen")}
    ports = [httpd_conf.address(each)["port"] for each in virtual_host.words]
    protocols = [(given.get(port) or ["https" if port == 443 else "http"])[0] for port in ports]
    protocol = value(settings, "protocol") or next(iter(protocols), "http")
    return protocol.lower() == "https" and bool(named(settings, "sslcertificatefile"))


def _virtual_host(section: Directive, top: List[Directive], taken_name: Optional[str]) -> Record:
    addresses = list(map(httpd_conf.address, section.words))
    return {
        "ports": [each["port"] for each in addresses if each["port"]],
        "addresses": addresses,
        "names": httpd_conf.names(section),
        "machine_name": None if named(section.block, "servername") else taken_name,
        "tls": serves_tls(section, top),
        "file": section.path,
        "line": section.line,
    }
