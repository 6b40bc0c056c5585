# SPDX-License-Identifier: GPL-3.0-or-later
"""httpd as it would be without our file: what our configuration has to fit in with."""

import contextlib
import os
import re
from typing import Iterator, List, Sequence

from ..._base import site_files
from ..._base.cache import cached_reads
from ..._base.errors import HostError
from ..._base.parsers import httpd_dump
from ..._base.shapes import Record
from ..._engine.undo import files
from ..._stack import served_files, service_openssl, service_state
from ..._system import commands, disk, stock_host
from . import adoptable, challenges, mod_ssl, placement

# Our file is empty while this is defined, so httpd can be asked about the rest, or about a candidate in its place.
WITHOUT_OUR_FILE = "ZLINUX_CRYPTO_SKIP"
OPENSSL = "/etc/zlinux-crypto/apache/openssl.cnf"
OPTIONS = service_state.OPTIONS
challenge_texts = challenges.texts


def query(options: Record) -> Record:
    state = service_state.query(options)
    with cached_reads(inherit=True):
        server = describe(state.pop("server"))
    for host in server["tls_hosts"] if state["certificates"] else ():
        host["kept"] = served_files.describe(host, takes_parameters=True)
    server["rsa_key_exchange"] = service_openssl.rsa_key_exchange(server, state["certificates"])
    server["caches_keys"] = server["route"] == "PKCS#11 provider" and "cache-keys" not in (
        disk.read_text(OPENSSL) or ""
    )
    return {"httpd": server, **state}


def describe(layout: Record) -> Record:
    """`layout` is this host's platform in the role's description."""
    is_installed, blank = commands.which(layout["command"]) is not None, layout["blank"]
    modules = {
        name[4:-3]: os.path.join(folder, name)
        for folder in filter(os.path.isdir, layout["module_folders"])
        for name in os.listdir(folder)
        if name.startswith("mod_") and name.endswith(".so")
    }
    can_tell = is_installed and "info" in modules and not stock_host.lacks_certificate(layout)
    dump = _dump(layout, modules, ["info"]) if can_tell else ""
    others = httpd_dump.parse(dump)
    config = placement.our_file(layout, others["virtual_hosts"])
    ours = disk.read_text(config) or ""
    return {
        **layout,
        **others,
        **adoptable.describe(dump),
        **mod_ssl.describe(modules.get("ssl"), layout["family"]),
        "config": config,
        "virtual_hosts": placement.ordered(others["virtual_hosts"], dump, config),
        "module_conditions": placement.module_conditions(dump, config),
        "has_our_cache": "SSLSessionCache shmcb:" in ours,
        "our_modules": re.findall(r"LoadModule (\w+)_module", ours),
        "listens_with_ssl": _listens_with_ssl(layout, modules, others["modules"]) if dump else [],
        "installed": is_installed,
        "user": others["user"] or layout["user"],
        "mpm": others["mpm"] or layout["mpm"],
        "module_folder": layout["module_folders"][0],
        "module_files": modules,
        "built_in_ciphers": "",
        "skip_define": WITHOUT_OUR_FILE,
        "validate": [
            *(layout["command"], "-t", "-D", WITHOUT_OUR_FILE),
            *("-c", f"UnDefine{blank}{WITHOUT_OUR_FILE}", "-c", f"Include{blank}{config}"),
        ],
    }


def _listens_with_ssl(layout: Record, modules: Record, loaded: List[str]) -> List[Record]:
    """Those of the others once someone enables mod_ssl, as the stock files of Debian and SUSE then open port 443."""
    flags = [layout["ssl_flag"]] if "ssl_flag" in layout else []
    if "ssl" in modules and (flags or "ssl" not in loaded):
        with contextlib.suppress(HostError):
            return list(httpd_dump.parse(_dump(layout, modules, ["info", "ssl"], flags))["listens"])
    return []


def _dump(layout: Record, modules: Record, loaded: Sequence[str], flags: Sequence[str] = ()) -> str:
    defines = [WITHOUT_OUR_FILE, *(f"DUMP_{part}" for part in ("CONFIG", "INCLUDES", "VHOSTS", "MODULES", "RUN_CFG"))]
    words = [word for name in (*defines, *flags) for word in ("-D", name)]
    for name in loaded:
        words += ["-C", layout["blank"].join(["LoadModule", f"{name}_module", modules[name]])]
    with contextlib.ExitStack() as emptied:
        while True:
            dumped = commands.run([layout["command"], "-t", *words], check=False)
            unreadable = site_files.PATH.findall(dumped.stderr)[-1:] if dumped.status != 0 else []
            if not unreadable or disk.read_text(unreadable[0]) == "":
                break
            emptied.enter_context(_empty_file(unreadable[0]))
    if dumped.status != 0:
        raise HostError(f"httpd's own configuration is not valid, so it must be fixed first: {dumped.complaint}")
    return dumped.stdout


@contextlib.contextmanager
def _empty_file(path: str) -> Iterator[None]:
    """httpd tells nothing while a file that it includes is missing or damaged, and only a run can repair ours."""
    before = disk.read_state(path)
    disk.write_state(path, disk.owned(b""))
    try:
        yield
    finally:
        if disk.read_text(path) == "":
            disk.write_state(path, before)
            files.remove_our_empty_folders([path])
