# SPDX-License-Identifier: GPL-3.0-or-later
"""The whole configuration that httpd would start with."""

import os
import re
import time
from typing import Collection, Iterator, List, Sequence

from ..._base.configuration import Configuration, site_of
from ..._base.parsers import httpd_conf, httpd_dump
from ..._base.parsers.directives import Directive, everywhere, named, value
from ..._stack import virtual_hosts
from ..._system import commands
from ..._system.systemd import Start
from . import adoptable

TYPED = "Give httpd the password through `SSLPassPhraseDialog exec:PROGRAM`, or decrypt the key"
# SUSE's start script splits its arguments at blanks. A form feed is a blank to httpd, and not to the shell.
BLANK = "\f"
CLOCK_STEP = 0.02  # by which a file's time can lag


def read(start: Start, loaded: Collection[str]) -> Configuration:
    """`loaded` are the libraries of the running server, beside which mod_info lies."""
    check = [start.words[0], *_options(start.words[1:]), "-t"]
    folders = sorted({os.path.dirname(path) for path in loaded if os.path.basename(path).startswith("mod_")})
    info = next(filter(os.path.exists, (os.path.join(folder, "mod_info.so") for folder in folders)), None)
    if not info:
        return Configuration(check=check, environment=start.environment)
    dumping = [word for part in ("CONFIG", "VHOSTS", "RUN_CFG") for word in ("-D", f"DUMP_{part}")]
    dumping += ["-C", BLANK.join(["LoadModule", "info_module", info])]
    started = time.time() - CLOCK_STEP
    dumped = commands.run([*check, *dumping], check=False, env=start.environment)
    top = httpd_dump.tree(dumped.stdout)
    dialog = value(top, "sslpassphrasedialog") or "builtin"
    is_typed = dialog.lower() == "builtin" or adoptable.PROMPTS.search(dialog)
    hosts = adoptable.tls_hosts(dumped.stdout)
    sites = [site_of(each, {"typed": TYPED} if is_typed else each["password"]) for each in hosts]
    paths = set(filter(os.path.isfile, {each.path for each in everywhere(top)}))
    return Configuration(
        fault=dumped.complaint if dumped.status != 0 else None,
        sites=sites,
        plain_ports=sorted(set(_plain_ports(top)) - {each["port"] for site in sites for each in site["addresses"]}),
        listens=[virtual_hosts.resolved(httpd_conf.address(each.words[0])) for each in named(top, "listen")],
        # SUSE's start script writes some of them anew at each call.
        files=sorted(each for each in paths if os.path.getmtime(each) < started),
        stamp=next(iter(re.findall(r'(?m)^PidFile: "(.*)"$', dumped.stdout)), None),
    )


def _options(words: Sequence[str]) -> List[str]:
    """Those that choose the configuration."""
    chosen = re.findall(r"(?:^| )(-[dfD]) ?(\S+)", " ".join(words))
    return [word for option in chosen if option[1] not in ("FOREGROUND", "NO_DETACH") for word in option]


def _plain_ports(top: Sequence[Directive]) -> Iterator[int]:
    sections = named(top, "<virtualhost")
    return filter(None, (httpd_conf.address(word)["port"] for each in sections for word in each.words))
