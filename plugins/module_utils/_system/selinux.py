# SPDX-License-Identifier: GPL-3.0-or-later
"""SELinux's mode, and its recent denials of cards, counters and tokens, which programs ignore or misreport."""

import os
import re
from typing import Optional

from .._base.facts import Selinux
from .._base.parsers import audit_log
from . import disk, sysfs

CONFIG = "/etc/selinux/config"
AUDIT_LOG = "/var/log/audit/audit.log"
RECENT_BYTES = 4 * 1024 * 1024


def _mode() -> Optional[str]:
    return {"1": "enforcing", "0": "permissive"}.get(sysfs.read(sysfs.path("fs/selinux/enforce")) or "")


def is_in_use() -> bool:
    """Now, or from the next boot on, when our services have to start as well."""
    configured = dict(re.findall(r"(?m)^\s*(SELINUX\w*)=\W?(\w+)", disk.read_text(CONFIG) or ""))
    policy = os.path.join(os.path.dirname(CONFIG), configured.get("SELINUXTYPE", "targeted"), "policy")
    planned = configured.get("SELINUX", "").lower() in ("enforcing", "permissive") and os.path.isdir(policy)
    return planned or _mode() is not None


def describe() -> Selinux:
    mode = _mode()
    # auditd may be in the middle of the last line.
    recent = disk.tail(AUDIT_LOG, RECENT_BYTES).rpartition("\n")[0] if mode else ""
    return {"mode": mode or "disabled", "denials": audit_log.denials(recent)}
