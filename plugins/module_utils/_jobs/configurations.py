# SPDX-License-Identifier: GPL-3.0-or-later
"""Which reader fits a running server. The program decides, since any role or task can change any server."""

import os
import re
from typing import Optional
from xml.etree import ElementTree

from .._base.cache import cached
from .._base.configuration import Configuration
from .._base.shapes import Record
from .._engine import control
from .._ledger import registry
from .._services.apache import startup as httpd
from .._services.ihs import startup as ihs
from .._services.liberty import startup as liberty
from .._services.nginx import startup as nginx
from .._services.websphere import startup as websphere
from .._system import commands, listeners, systemd

HTTPD = re.compile(r"(start_)?apache2?(ctl)?|httpd([-.]\w+)?")


@cached
def read(unit: str, scripts: Record) -> Configuration:
    start = systemd.Start(scripts["start"], {}) if scripts else systemd.start_of(unit)
    if not start.words:
        return Configuration()
    if not commands.which(start.words[0]):
        return Configuration(fault=f"its start command, {start.words[0]}, does not exist")
    program, home = os.path.basename(start.words[0]), os.path.dirname(os.path.dirname(start.words[0]))
    if program.startswith("nginx"):
        return nginx.read(start)
    if HTTPD.fullmatch(program) and _is_ibm(start.words[0]):
        return ihs.read(start, home)
    if HTTPD.fullmatch(program):
        oldest = frozenset(each.pid for each in control.find(unit, scripts).processes()[:1])
        return httpd.read(start, listeners.mapped_files(oldest))
    entry = registry.service(unit)
    documents = [*liberty.documents(entry or {}), *websphere.documents(entry or {})]
    documents += entry.get("documents", []) if entry else []
    check = entry.get("check", []) if entry else []
    return Configuration(next(filter(None, map(_why_malformed, documents)), None), check, start.environment)


def _is_ibm(program: str) -> bool:
    return not program.startswith("/usr/sbin/") and "IBM_HTTP" in commands.run([program, "-v"], check=False).stdout


def _why_malformed(path: str) -> Optional[str]:
    try:
        ElementTree.parse(path)
    except (ElementTree.ParseError, OSError) as error:
        return f"{path}: {error}"
    return None
