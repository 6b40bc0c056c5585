# SPDX-License-Identifier: GPL-3.0-or-later
"""The whole configuration that IBM HTTP Server would start with."""

import os
from typing import List

from ..._base.configuration import Configuration, Site, site_of
from ..._base.parsers.directives import everywhere, value
from ..._system.systemd import Start
from . import configuration


def read(start: Start, home: str) -> Configuration:
    words = start.words
    main = os.path.join(home, words[words.index("-f") + 1] if "-f" in words[:-1] else "conf/httpd.conf")
    top = configuration.Reader(home, skipped="").tree(main)
    hosts = configuration.tls_hosts(top, home)
    sites: List[Site] = [
        site_of(each, each["password"]) if each["password"] else {**site_of(each, {}), "pairs": []} for each in hosts
    ]
    return Configuration(
        check=[words[0], "-t", "-f", main],
        environment=start.environment,
        sites=sites,
        files=sorted({each.path for each in everywhere(top)}),
        stamp=os.path.join(home, value(top, "pidfile") or "logs/httpd.pid"),
    )
