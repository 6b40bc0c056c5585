# SPDX-License-Identifier: GPL-3.0-or-later
"""What we expect of SELinux's policy and of AppArmor, and of the groups that guard a token."""

import glob
import os
import re
from typing import Dict, Iterator, List

from ..._base.errors import NotSetUp
from ..._hardware import segments
from ..._keys.pkcs11 import opencryptoki
from ..._system import accounts, commands, disk, processes, selinux, systemd

SEGMENT_TYPE = "pkcs_slotd_tmpfs_t"
LOCK_FOLDER = "/run/lock/opencryptoki"
# With the kind of file, since a pattern can be for one kind alone.
LABELS = (
    ("/dev/shm/var.lib.opencryptoki.anyname", "file", SEGMENT_TYPE),
    ("/dev/shm/var.lib.opencryptoki_stats_0", "file", SEGMENT_TYPE),
    (opencryptoki.TOKEN_ROOT, "dir", "pkcs_slotd_var_lib_t"),
    (LOCK_FOLDER, "dir", "pkcs_slotd_lock_t"),
)
BOOLEAN = "httpd_use_opencryptoki"


def policy() -> Iterator[str]:
    _require_selinux()
    for path, kind, expected in LABELS:
        label = commands.run(["matchpathcon", "-n", "-m", kind, path], check=False).stdout.strip()
        if f":{expected}:" not in label + ":":
            yield f"it labels {path} {label or 'not at all'}, and not {expected}"
    if commands.run(["getsebool", BOOLEAN], check=False).status:
        yield f"it has no boolean {BOOLEAN}"
    if not commands.which("restorecon"):
        yield "restorecon is not installed"
    if commands.which("semodule") and not re.search(r"(?m)^unconfined\b", commands.run(["semodule", "-l"]).stdout):
        yield "its module unconfined is off, so the PIN guard may not be able to correct a label"


def labels() -> Iterator[str]:
    """Reports wrong labels by kind of file only, since a path can hold a token's name."""
    _require_selinux()
    places = {
        "shared memory": glob.glob(segments.FOLDER + "/var.lib.opencryptoki*"),
        "token files": glob.glob(opencryptoki.TOKEN_ROOT),
        "lock files": glob.glob(LOCK_FOLDER),
    }
    for name, paths in places.items():
        shown = commands.run(["restorecon", "-n", "-v", "-R", *paths]).stdout if paths else ""
        # A worker's own counters are labelled so that it can use them.
        wrong = re.findall(r"(?m)^(?!.*_stats_\d+ .*:httpd_tmpfs_t).*? \w+:\w+:(\w+)", shown)
        if wrong:
            yield f"{name}: {len(wrong)} are labelled {', '.join(sorted(set(wrong)))}, against the policy"
    log = disk.tail(selinux.AUDIT_LOG, selinux.RECENT_BYTES)
    denied = [line for line in log.splitlines() if re.search("avc: +denied.*(opencryptoki|pkcs_slotd)", line)]
    for pair in sorted({tuple(re.findall(r"[st]context=\w+:\w+:(\w+)", line)) for line in denied}):
        yield f"the audit log has a denial of {' on '.join(pair)}"


def servers(web_units: List[str]) -> Iterator[str]:
    """We prepare SELinux for httpd_t, and add nothing to an AppArmor profile."""
    contexts = _contexts([*web_units, opencryptoki.UNIT])
    if not contexts:
        raise NotSetUp("No web server or pkcsslotd runs under SELinux or AppArmor.")
    for unit, context in contexts.items():
        if context.endswith("(enforce)"):
            yield f"{unit} is confined by AppArmor, which may keep it from tokens and cards"
        elif unit in web_units and context.count(":") >= 2 and context.split(":")[2] != "httpd_t":
            yield f"{unit} runs as {context.split(':')[2]}, and not as httpd_t"


def token_groups() -> Iterator[str]:
    """pkcsslotd does not start while a member of a slot's own group is not in pkcs11."""
    slots = [slot for slot in opencryptoki.slots_of(opencryptoki.read_config()) if slot.group != opencryptoki.GROUP]
    if not slots:
        raise NotSetUp("No slot has a usergroup.")
    for slot in slots:
        outside = set(accounts.members(slot.group)) - {"root", *accounts.members(opencryptoki.GROUP)}
        if outside and systemd.status(opencryptoki.UNIT).active:
            yield f"slot {slot.number}: pkcsslotd runs, with {len(outside)} of its users outside {opencryptoki.GROUP}"
        if os.path.isdir(slot.folder) and os.stat(slot.folder).st_gid != accounts.group_id(slot.group):
            yield f"slot {slot.number}: its folder does not belong to its usergroup"


def _require_selinux() -> None:
    if selinux.describe()["mode"] == "disabled":
        raise NotSetUp("SELinux is disabled.")


def _contexts(units: List[str]) -> Dict[str, str]:
    found = {}
    for unit in units:
        shown = commands.run(["systemctl", "show", "--property=MainPID", unit], check=False).stdout
        context = processes.read(int(shown.partition("=")[2] or 0), "attr/current").strip("\0\n")
        found.update({unit: context} if context and context != "kernel" else {})
    return found
