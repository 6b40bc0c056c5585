# SPDX-License-Identifier: GPL-3.0-or-later
"""The whole configuration that IBM HTTP Server would start with."""

import os

from ..._base.configuration import Configuration, site_of
from ..._base.parsers.directives import everywhere, named, value
from ..._system.systemd import Start
from . import configuration

TYPED = "Stash the password, and take `/prompt` out of its KeyFile directive"


def read(start: Start, home: str) -> Configuration:
    words = start.words
    main = os.path.join(home, words[words.index("-f") + 1] if "-f" in words[:-1] else "conf/httpd.conf")
    top = configuration.Reader(home, skipped="").tree(main)
    sites = []
    for section in filter(configuration.serves_tls, named(top, "<virtualhost")):
        host = configuration.host(section, top, home)
        prompts = any("/prompt" in each.words for each in named([*top, *section.block], "keyfile")[-1:])
        sites.append(site_of(host, {"typed": TYPED}) if prompts else {**site_of(host, {}), "pairs": []})
    return Configuration(
        check=[words[0], "-t", "-f", main],
        environment=start.environment,
        sites=sites,
        files=sorted({each.path for each in everywhere(top)}),
        stamp=os.path.join(home, value(top, "pidfile") or "logs/httpd.pid"),
    )
