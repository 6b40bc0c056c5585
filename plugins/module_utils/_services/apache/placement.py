# SPDX-License-Identifier: GPL-3.0-or-later
"""Where our file goes among httpd's others. The first virtual host of a port is its default."""

import fnmatch
import os
import re
from typing import Dict, List, Optional, Tuple

from ..._base.parsers import httpd_conf, httpd_dump
from ..._base.shapes import Record
from ..._system import disk, stock_host


def our_file(layout: Record, virtual_hosts: List[Record]) -> str:
    """Before a stock host only if that takes nothing from anyone. Once it is there, it stays where it is."""
    usual, stock = str(layout["config"]), layout.get("stock_host")
    if not stock or os.path.exists(usual):
        return usual
    theirs = [each for each in virtual_hosts if each["tls"] or 443 in each["ports"]]
    only_stock = len(theirs) <= 1 and all(each["file"] == stock["file"] and not each["names"] for each in theirs)
    goes_first = os.path.exists(stock["config_before"]) or (only_stock and stock_host.is_unused(layout))
    return str(stock["config_before"]) if goes_first else usual


def module_conditions(dump: str, ours: str) -> Dict[str, str]:
    """By module, an <IfModule> for it that httpd reads after our file, and that loading it there would switch."""
    main, line, later = _around(dump, ours)
    found: Dict[str, str] = {}
    for path in [*later, main] if line else ():
        text = disk.read_text(path) or ""
        for each in httpd_conf.lines(text, path) if "<ifmodule" in text.lower() else ():
            module = each.name == "<ifmodule" and re.fullmatch(r"!?(?:mod_(\w+)\.c|(\w+)_module)", "".join(each.words))
            if module and (path != main or each.line > (line or 0)):
                found.setdefault(module.group(1) or module.group(2), each.place)
    return found


def _around(dump: str, ours: str) -> Tuple[str, Optional[int], List[str]]:
    """The main file, its line that includes ours, and the files that httpd reads later."""
    main, root = httpd_dump.includes(dump)[0] or "", httpd_dump.server_root(dump)
    including = (
        each.line
        for each in httpd_conf.lines(disk.read_text(main) or "" if main else "", main)
        if each.name in ("include", "includeoptional")
        if any(fnmatch.fnmatchcase(ours, os.path.join(root, word)) for word in each.words)
    )
    line = next(including, None)
    return main, line, httpd_dump.files_after(dump, line, ours) if line else []


def ordered(virtual_hosts: List[Record], dump: str, ours: str) -> List[Record]:
    """Each with whether it is `before_ours`."""
    main, line, later = _around(dump, ours)

    def is_later(host: Record) -> bool:
        if line:
            return host["file"] in later or (host["file"] == main and host["line"] > line)
        return os.path.dirname(host["file"]) == os.path.dirname(ours) and str(host["file"]) > ours

    return [{**each, "before_ours": not is_later(each)} for each in virtual_hosts]
