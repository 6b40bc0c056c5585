# SPDX-License-Identifier: GPL-3.0-or-later
"""IBM HTTP Server as it would be without our file, and what its error log says."""

import os
import re
from typing import List, Optional

from ..._base.errors import HostError, NotSetUp
from ..._base.facts import LoggedError
from ..._base.parsers import httpd_conf
from ..._base.parsers.directives import named, value
from ..._base.shapes import Record
from ..._base.virtual_hosts import TlsHost
from ..._engine import control
from ..._keys.certificates import installed
from ..._ledger import registry
from ..._stack import virtual_hosts
from ..._system import commands, disk
from . import configuration, gskit, trial

DEFAULT_HOME = "/opt/IBM/HTTPServer"
INCLUDED = "/etc/zlinux-crypto/ihs/ssl.conf"
FIRST_WITH_TLS13, FIRST_WITH_SNI = (9, 0, 5, 2), (9,)
LOG_BYTES = 256 * 1024
OPTIONS = {
    "home": {"type": "str", "default": DEFAULT_HOME},
    "config": {"type": "str"},
    "unit": {"type": "str"},
    **installed.OPTIONS,
}


def query(options: Record) -> Record:
    found = describe(options["home"], options["config"], options["unit"])
    return {
        "ihs": {**found, "logged_errors": logged_errors(found["error_log"] or "")},
        "certificates": installed.describe_all(options["certificates"]),
    }


def version_of(home: str) -> str:
    command = os.path.join(home, "bin/apachectl")
    banner = commands.run([command, "-v"], check=False).stdout if os.path.exists(command) else ""
    version = re.search(r"IBM_HTTP_Server/([\d.]*\d)", banner)
    if version is None:
        raise NotSetUp(f"IBM HTTP Server is not installed in {home}: {command} does not say that it is.")
    return version.group(1)


def describe(home: str, config: Optional[str], unit: Optional[str]) -> Record:
    home = disk.plain_path(home)
    command, version = os.path.join(home, "bin/apachectl"), version_of(home)
    config = os.path.realpath(os.path.join(home, config or "conf/httpd.conf"))
    if not os.path.isfile(config):
        raise HostError(f"IBM HTTP Server has no configuration file {config}.")
    reader = configuration.Reader(home, skipped=INCLUDED)
    top = reader.tree(config)

    def last(name: str, default: str) -> str:
        return value(top, name) or default

    scripts = {
        **{verb: [command, "-k", verb, "-f", config] for verb in ("start", "stop")},
        "pid_file": os.path.join(home, last("pidfile", "logs/httpd.pid")),
        "user": "root",
    }
    own_scripts = None if unit else scripts
    name = control.full_name(unit or "ihs", own_scripts)
    entry = registry.stored(name)
    log = last("errorlog", "logs/error_log")
    return {
        "version": version,
        "home": home,
        "config": config,
        "user": last("user", "nobody"),
        "unit": unit or "ihs",
        "scripts": own_scripts,
        "active": control.find(name, own_scripts).status().active,
        "error_log": None if log.startswith(("|", "syslog")) else os.path.join(home, log),
        "modules": [each.words[0] for each in named(top, "loadmodule")],
        "listens": [httpd_conf.address(each.words[0]) for each in named(top, "listen")],
        "virtual_hosts": [
            {
                "file": each.place,
                "addresses": list(map(httpd_conf.address, each.words)),
                "tls": configuration.serves_tls(each, top),
                **configuration.switches(each, top),
            }
            for each in configuration.sections(top)
        ],
        "global_directives": sorted({each.name for each in top if each.name.startswith("ssl")}),
        "suites": trial.listed_suites(home, top),
        "written_suites": trial.suites_in(disk.read_text(INCLUDED) or ""),
        "main": config,
        "includes": reader.includes,
        "tls_hosts": _with_default_labels(configuration.tls_hosts(top, home), home),
        "inherited": [],
        "key_lines": {},
        "adopted": entry.get("adopted", {}) if entry else {},
        "still_including": virtual_hosts.still_including(entry.get("adopted", {}) if entry else {}),
    }


def _with_default_labels(hosts: List[TlsHost], home: str) -> List[TlsHost]:
    """Without an SSLServerCert, a virtual host serves its key database's default certificate."""
    unlabelled = [pair for each in hosts for pair in each["pairs"] if not pair["label"] and not each["password"]]
    labels = {path: gskit.default_label(home, path) for path in {pair["key"] for pair in unlabelled}}
    for pair in unlabelled:
        pair["label"] = labels[pair["key"]]
    return hosts


def logged_errors(log: str) -> List[LoggedError]:
    """The newest line of each id since the server last started well."""
    since = re.split(r"resuming normal operations", disk.tail(log, LOG_BYTES))[-1]
    lines = {match.group(1): match.group().strip() for match in re.finditer(r"\b(SSL\d{4}[EWS]):.{0,200}", since)}
    return [{"id": code, "line": line} for code, line in sorted(lines.items())]
