# SPDX-License-Identifier: GPL-3.0-or-later
"""Asks IBM HTTP Server about a throwaway configuration. Its own could name a token, and a PIN that is out of date."""

import os
import re
from typing import List, Optional, Sequence

from ..._base.parsers.directives import Directive, named
from ..._system import commands, disk

SUITE = re.compile(r"\b(?:TLS|SSL)_(?:\w+_WITH_|AES_|CHACHA20_)\w+")
NEEDED_MODULES = re.compile(r"mpm_\w+|unixd_module|ibm_ssl_module")


def ask(home: str, top: List[Directive], dump: str, lines: Sequence[str] = ()) -> commands.Finished:
    """`top` is the server's own configuration, which says where its modules are."""
    modules = [each for each in named(top, "loadmodule") if NEEDED_MODULES.fullmatch(each.words[0])]
    loading = [f'LoadFile "{path}"' for each in named(top, "loadfile") for path in each.words]
    # The reader takes every condition as met, and only one MPM can be loaded.
    paths = {each.words[0].partition("_")[0]: each.words for each in reversed(modules)}
    paths.setdefault("ibm", ["ibm_ssl_module", "modules/mod_ibm_ssl.so"])
    loading += [f'LoadModule {words[0]} "{words[-1]}"' for words in paths.values()]
    with disk.scratch("ihs") as folder:
        path = os.path.join(folder, "httpd.conf")
        text = "\n".join([f'ServerRoot "{home}"', "ServerName localhost", *loading, *lines, ""])
        disk.write_state(path, disk.FileState(disk.encode(text)))
        return commands.run([os.path.join(home, "bin/apachectl"), "-t", "-f", path, f"-D{dump}"], check=False)


def suites_in(text: str) -> List[str]:
    return sorted(set(SUITE.findall(text)))


def listed_suites(home: str, top: List[Directive]) -> Optional[List[str]]:
    """None if it does not say. No source shows the list's layout, so only the names are read."""
    answer = ask(home, top, "DUMP_SSL_CIPHERS")
    return (suites_in(answer.stdout + answer.stderr) or None) if answer.status == 0 else None
