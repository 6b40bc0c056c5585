# SPDX-License-Identifier: GPL-3.0-or-later
"""httpd as it would be without our file: what our configuration has to fit in with."""

import os

from ..._base.errors import HostError
from ..._base.parsers import httpd_dump
from ..._base.shapes import Record
from ..._hardware import openssl
from ..._keys.certificates import installed
from ..._ledger import registry
from ..._stack import abilities
from ..._stack.ibmca import state as ibmca
from ..._system import commands, distributions, systemd

# Our file is empty while this is defined, so httpd can be asked about the rest, or about a candidate in its place.
WITHOUT_OUR_FILE = "ZLINUX_CRYPTO_SKIP"


def describe_for_role(options: Record) -> Record:
    return {
        "httpd": describe(),
        "certificates": installed.describe_all(options["certificates"]),
        "ibmca": ibmca.describe(**options["ibmca"]) if options.get("ibmca") else None,
        "offload": abilities.describe(),
    }


def describe() -> Record:
    family = distributions.family()
    layout = family.httpd
    is_installed = commands.which(layout.command) is not None
    modules = {
        name[4:-3]: os.path.join(folder, name)
        for folder in layout.module_folders
        if os.path.isdir(folder)
        for name in os.listdir(folder)
        if name.startswith("mod_") and name.endswith(".so")
    }
    others = _dump(layout, modules["info"]) if is_installed and "info" in modules else httpd_dump.parse("")
    entry = registry.service(layout.unit)
    return {
        **others,
        "installed": is_installed,
        "active": systemd.status(layout.unit).active,
        "family": family.name,
        "unit": layout.unit,
        "user": others["user"] or layout.user,
        "mpm": others["mpm"] or layout.mpm,
        "config": layout.config,
        "error_log": layout.error_log,
        "module_folder": layout.module_folders[0],
        "module_files": modules,
        "skip_define": WITHOUT_OUR_FILE,
        "validate": [
            *(layout.command, "-t", "-D", WITHOUT_OUR_FILE),
            *("-c", f"UnDefine{layout.blank}{WITHOUT_OUR_FILE}", "-c", f"Include{layout.blank}{layout.config}"),
        ],
        "sites": [endpoint["name"] for endpoint in entry["endpoints"]] if entry else [],
        "openssl": openssl.describe(),
    }


def _dump(layout: distributions.HttpdLayout, info_module: str) -> Record:
    defines = [
        word for name in (WITHOUT_OUR_FILE, "DUMP_CONFIG", "DUMP_MODULES", "DUMP_RUN_CFG") for word in ("-D", name)
    ]
    load = layout.blank.join(["LoadModule", "info_module", info_module])
    dumped = commands.run([layout.command, "-t", *defines, "-C", load], check=False)
    if dumped.status != 0:
        raise HostError(f"httpd's own configuration is not valid, so it must be mended first: {dumped.complaint}")
    return httpd_dump.parse(dumped.stdout)
