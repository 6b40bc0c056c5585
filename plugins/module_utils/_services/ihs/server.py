# SPDX-License-Identifier: GPL-3.0-or-later
"""IBM HTTP Server as it would be without our file, and what its error log says."""

import glob
import os
import re
import shlex
from typing import Iterator, List, NamedTuple, Optional

from ..._base.errors import HostError
from ..._base.facts import LoggedError
from ..._base.shapes import Record
from ..._engine import control
from ..._keys.certificates import installed
from ..._system import commands, disk

INCLUDED = "/etc/zlinux-crypto/ihs/ssl.conf"
DEEPEST_INCLUDE = 16
LOG_BYTES = 256 * 1024
OPTIONS = {
    "home": {"type": "str", "default": "/opt/IBM/HTTPServer"},
    "config": {"type": "str"},
    "unit": {"type": "str"},
    **installed.LIST_OPTIONS,
}


class Directive(NamedTuple):
    place: str
    name: str  # in lower case, with "<" before a section's
    words: List[str]


def query(options: Record) -> Record:
    found = describe(options["home"], options["config"], options["unit"])
    return {
        "ihs": {**found, "logged_errors": logged_errors(found["error_log"] or "")},
        "certificates": installed.describe_all(options["certificates"]),
    }


def describe(home: str, config: Optional[str], unit: Optional[str]) -> Record:
    home = disk.plain_path(home)
    command = os.path.join(home, "bin/apachectl")
    banner = commands.run([command, "-v"], check=False).stdout if os.path.exists(command) else ""
    version = re.search(r"IBM_HTTP_Server/([\d.]*\d)", banner)
    if version is None:
        raise HostError(f"IBM HTTP Server is not installed in {home}: {command} does not say that it is.")
    config = os.path.realpath(os.path.join(home, config or "conf/httpd.conf"))
    if not os.path.isfile(config):
        raise HostError(f"IBM HTTP Server has no configuration file {config}.")
    found = list(directives(config, home, DEEPEST_INCLUDE))

    def last(name: str, default: str) -> str:
        return next((each.words[0] for each in reversed(_outside_hosts(found)) if each.name == name), default)

    scripts = {
        **{verb: [command, "-k", verb, "-f", config] for verb in ("start", "stop")},
        "pid_file": os.path.join(home, last("pidfile", "logs/httpd.pid")),
        "user": "root",
    }
    own_scripts = None if unit else scripts
    log = last("errorlog", "logs/error_log")
    return {
        "version": version.group(1),
        "home": home,
        "config": config,
        "user": last("user", "nobody"),
        "unit": unit or "ihs",
        "scripts": own_scripts,
        "active": control.find(control.full_name(unit or "ihs", own_scripts), own_scripts).status().active,
        "error_log": None if log.startswith(("|", "syslog")) else os.path.join(home, log),
        "modules": [each.words[0] for each in found if each.name == "loadmodule"],
        "listens": [_address(each.words[0]) for each in found if each.name == "listen"],
        "virtual_hosts": list(_virtual_hosts(found)),
        "global_directives": sorted({each.name for each in _outside_hosts(found) if each.name.startswith("ssl")}),
    }


def directives(path: str, home: str, depth: int) -> Iterator[Directive]:
    """Conditions count as met, so that a virtual host is sooner found than doubled."""
    text = disk.with_block(disk.read_text(path) or "", None).lstrip("\ufeff")
    for number, line in enumerate(re.sub(r"\\\r?\n", " ", text).splitlines(), 1):
        if line.strip().startswith("#") or not line.strip():
            continue
        bare = line.strip().rstrip(">") if line.strip().startswith("<") else line
        try:
            name, *words = shlex.split(bare) or [""]
        except ValueError:  # httpd itself is more lenient about quotes
            name, *words = bare.split()
        if name.lower() in ("include", "includeoptional") and words and depth:
            pattern = os.path.join(home, words[0])
            for included in sorted(glob.glob(os.path.join(pattern, "*") if os.path.isdir(pattern) else pattern)):
                yield from directives(included, home, depth - 1) if os.path.isfile(included) else ()
        else:
            yield Directive(f"{path}:{number}", name.lower(), words or [""])


def logged_errors(log: str) -> List[LoggedError]:
    """The newest line of each id since the server last started well."""
    since = re.split(r"resuming normal operations", disk.tail(log, LOG_BYTES))[-1]
    lines = {match.group(1): match.group().strip() for match in re.finditer(r"\b(SSL\d{4}[EWS]):.{0,200}", since)}
    return [{"id": code, "line": line} for code, line in sorted(lines.items())]


def _address(word: str) -> Record:
    address, _colon, port = word.rpartition(":")
    return {"address": address.strip("[]") or "*", "port": int(port) if port.isdigit() else None}


def _outside_hosts(found: List[Directive]) -> List[Directive]:
    outside, inside = [], False
    for each in found:
        inside = each.name == "<virtualhost" or (inside and each.name != "</virtualhost")
        outside += [] if inside else [each]
    return outside


def _virtual_hosts(found: List[Directive]) -> Iterator[Record]:
    host: Optional[Record] = None
    for each in found:
        if each.name == "<virtualhost":
            host = {"file": each.place, "addresses": list(map(_address, each.words)), "tls": False}
        elif host and each.name == "sslenable":
            host["tls"] = True
        elif host and each.name == "</virtualhost":
            yield host
            host = None
