# SPDX-License-Identifier: GPL-3.0-or-later
"""What httpd prints about itself under DUMP_CONFIG, DUMP_MODULES and DUMP_RUN_CFG."""

import re
from typing import List, Optional

from ..shapes import Record


def parse(text: str) -> Record:
    modules = re.findall(r"^ (\w+)_module \((?:static|shared)\)$", text, re.MULTILINE)
    user = re.search(r'^User: name="([^"]+)"', text, re.MULTILINE)
    listens: List[Record] = []
    virtual_hosts: List[Record] = []
    session_cache = source = None
    inside: Optional[Record] = None
    for line in text.splitlines():
        directive, *arguments = [word.strip("\"'") for word in line.strip().rstrip(">").split()] or [""]
        directive = directive.lower()
        if line.strip().startswith("# In file: "):
            source = line.partition(": ")[2].strip()
        elif directive == "listen":
            address, _colon, port = arguments[0].rpartition(":")
            listens.append({"address": address.strip("[]") or "*", "port": int(port), "file": source})
        elif directive == "sslsessioncache":
            session_cache = arguments[0]
        elif directive == "<virtualhost":
            ports = [argument.rpartition(":")[2] for argument in arguments]
            numbers = [int(port) for port in ports if port.isdigit()]
            inside = {"ports": numbers, "names": [], "tls": False, "file": source}
            virtual_hosts.append(inside)
        elif directive == "</virtualhost":
            inside = None
        elif inside and directive in ("servername", "serveralias"):
            inside["names"] += [re.sub(r"^\w+://|:\d+$", "", name).lower() for name in arguments]
        elif inside and directive == "sslengine":
            inside["tls"] = arguments[0].lower() != "off"
    return {
        "modules": modules,
        "mpm": next((module[4:] for module in modules if module.startswith("mpm_")), None),
        "user": user.group(1) if user else None,
        "listens": listens,
        "virtual_hosts": virtual_hosts,
        "session_cache": session_cache,
    }
