# SPDX-License-Identifier: GPL-3.0-or-later
"""Answering http-01 challenges from every virtual host of httpd, without a change to any of them."""

import os
from typing import Sequence

from ..._base.challenges import FILE, FOLDER, HEADING, Answer, Texts
from ..._base.shapes import Record


def texts(server: Record, answers: Sequence[Answer], port: int) -> Texts:
    """An <If> is merged after every <Location>, so no access rule, redirect or proxy of a site comes before it."""
    path = os.path.join(os.path.dirname(server["config"]), FILE)
    if not answers:
        return Texts({path: None})
    lines = [HEADING, f"<IfDefine !{server['skip_define']}>"]
    for name in (each for each in ("alias", "setenvif", "authz_core") if each not in server["modules"]):
        lines += [
            f"<IfModule !{name}_module>",
            f"LoadModule {name}_module {server['module_files'][name]}",
            "</IfModule>",
        ]
    if all(each["port"] != port for each in server["listens"]):
        lines += [f"Listen {port}", f"<VirtualHost *:{port}>", "Redirect 404 /", "</VirtualHost>"]
    lines.append(f"SetEnvIf Request_URI ^{FOLDER} no-proxy")
    for each in answers:
        lines += [f"<If \"%{{REQUEST_URI}} == '{each.path}'\">", "Require all granted", "Redirect 200"]
        lines += [f'ErrorDocument 200 "{each.text}"', "</If>"]
    return Texts({path: "\n".join([*lines, "</IfDefine>", ""])})
