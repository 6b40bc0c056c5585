# SPDX-License-Identifier: GPL-3.0-or-later
"""What nginx's own commands, such as `nginx -t`, get of OpenSSL's configuration, and which tools run them."""

import glob
import os
import re
from typing import List, Optional

from ..._base.parsers.openssl_conf import Sections
from ..._base.shapes import Record
from ..._hardware import openssl
from ..._stack import virtual_hosts
from ..._stack.ibmca import config as ibmca
from ..._system import disk

FIRST_WITH_OWN_SECTION = (1, 25, 2)
RUNS_NGINX = r"""(?m)^[^#\n]*\bnginx["']?\s+(-[cpeg]\s+\S+\s+|-q\s+)*-q?[stT]"""
CERTBOT_PLUGIN = r"(?m)^(authenticator|installer)\s*=\s*nginx\b"
TOOLS = {
    "certbot": ("/etc/letsencrypt/renewal/*.conf", "/etc/letsencrypt/cli.ini", "/etc/letsencrypt/renewal-hooks/*/*"),
    "logrotate": ("/etc/logrotate.d/*", "/usr/etc/logrotate.d/*"),
    "cron": ("/etc/crontab", "/etc/cron.*/*", "/var/spool/cron/*", "/var/spool/cron/*/*"),
}
# No setting that we copy is a secret: these only name other sections.
LISTS = ("engines", "providers")


def describe(version: Optional[str], described: Record) -> Record:
    """`described` is OpenSSL as the unit has it. `obstacle` says why the commands cannot be given a token."""
    path = openssl.config_path() and os.path.realpath(openssl.config_path())
    text = disk.read_text(path) if path else None
    sections = _as_nginx_reads(text or "")
    init = sections.get(sections["default"].get("openssl_conf", ""), {})
    names = openssl.section_names(sections)
    has_section = not version or tuple(map(int, version.split("."))) >= FIRST_WITH_OWN_SECTION
    if not has_section:
        obstacle: Optional[str] = f"nginx {version} reads no section of its own in openssl.cnf, as 1.25.2 and later do"
    else:
        why = "it does not exist" if text is None else virtual_hosts.why_fixed(path)
        obstacle = why and path and f"{path} cannot be edited, because {why}"
    own = _as_nginx_reads(disk.read_text(described["unit_config"]) or "") if described["unit_config"] else sections
    return {
        "has_section": has_section,
        "obstacle": obstacle or None,
        "tools": tools() if obstacle else [],
        "path": path,
        "block": disk.block_in(text or ""),
        "init": list(init.items()),
        **{kind: list(sections.get(init.get(kind, ""), {}).items()) for kind in LISTS},
        "default_provider": list(sections.get(names["default_provider"] or "", {}).items()),
        "instead_of_default": names["instead_of_default"],
        "last_section": _last_section(ibmca.with_block(text or "", None).partition(disk.BLOCK_BEGIN)[0]),
        "unit_sections": openssl.section_names(own) if has_section else described["sections"],
    }


def tools() -> List[str]:
    files = ((tool, path) for tool, patterns in TOOLS.items() for each in patterns for path in sorted(glob.glob(each)))
    texts = ((tool, path, disk.read_text(path) or "") for tool, path in files if os.path.isfile(path))
    return [
        f"{tool} ({path})"
        for tool, path, text in texts
        if re.search(RUNS_NGINX, text) or (tool == "certbot" and re.search(CERTBOT_PLUGIN, text))
    ]


def _as_nginx_reads(text: str) -> Sections:
    """Without our block. A section that the owner has made for nginx replaces the one for all programs."""
    sections = openssl.sections_of(disk.with_block(text, None))
    theirs = sections["default"].get("nginx", "")
    if theirs and not theirs.startswith("zlinux_"):
        sections["default"]["openssl_conf"] = theirs
    return sections


def _last_section(text: str) -> str:
    """The one that a line which is appended to the text belongs to."""
    sections = openssl.sections_of(text + "\nzlinux_last = 1\n")
    return next((name for name, settings in sections.items() if "zlinux_last" in settings), "default")
