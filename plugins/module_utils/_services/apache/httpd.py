# SPDX-License-Identifier: GPL-3.0-or-later
"""httpd as it would be without our file: what our configuration has to fit in with."""

import os

from ..._base.errors import HostError
from ..._base.parsers import httpd_dump
from ..._base.shapes import Record
from ..._stack import service_state
from ..._system import commands

# Our file is empty while this is defined, so httpd can be asked about the rest, or about a candidate in its place.
WITHOUT_OUR_FILE = "ZLINUX_CRYPTO_SKIP"
OPTIONS = service_state.OPTIONS


def query(options: Record) -> Record:
    state = service_state.query(options)
    return {"httpd": describe(state.pop("server")), **state}


def describe(layout: Record) -> Record:
    """`layout` is this host's platform in the role's description."""
    is_installed, blank = commands.which(layout["command"]) is not None, layout["blank"]
    modules = {
        name[4:-3]: os.path.join(folder, name)
        for folder in filter(os.path.isdir, layout["module_folders"])
        for name in os.listdir(folder)
        if name.startswith("mod_") and name.endswith(".so")
    }
    others = _dump(layout, modules["info"]) if is_installed and "info" in modules else httpd_dump.parse("")
    return {
        **layout,
        **others,
        "installed": is_installed,
        "user": others["user"] or layout["user"],
        "mpm": others["mpm"] or layout["mpm"],
        "module_folder": layout["module_folders"][0],
        "module_files": modules,
        "skip_define": WITHOUT_OUR_FILE,
        "validate": [
            *(layout["command"], "-t", "-D", WITHOUT_OUR_FILE),
            *("-c", f"UnDefine{blank}{WITHOUT_OUR_FILE}", "-c", f"Include{blank}{layout['config']}"),
        ],
    }


def _dump(layout: Record, info_module: str) -> Record:
    defines = f"-D {WITHOUT_OUR_FILE} -D DUMP_CONFIG -D DUMP_MODULES -D DUMP_RUN_CFG".split()
    load = layout["blank"].join(["LoadModule", "info_module", info_module])
    dumped = commands.run([layout["command"], "-t", *defines, "-C", load], check=False)
    if dumped.status != 0:
        raise HostError(f"httpd's own configuration is not valid, so it must be mended first: {dumped.complaint}")
    return httpd_dump.parse(dumped.stdout)
