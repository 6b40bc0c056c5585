# SPDX-License-Identifier: GPL-3.0-or-later
"""Network interfaces, and the way that traffic takes through them."""

import contextlib
import glob
import os
import re
from typing import Iterator, List, Optional, Sequence, Set

from . import commands, processes, sysfs


def number(interface: Optional[str], attribute: str) -> Optional[int]:
    text = sysfs.read(sysfs.path("class/net", interface, attribute)) if interface else None
    return int(text, 0) if text else None


def addresses(interface: str) -> List[str]:
    shown = commands.run(["ip", "-oneline", "address", "show", "dev", interface], check=False).stdout
    return re.findall(r"inet6? (\S+/\d+)", shown)


def towards(address: str) -> Optional[str]:
    found = re.search(r" dev (\S+)", commands.run(["ip", "route", "get", address], check=False).stdout)
    return found.group(1) if found else None


def carrying_this_session() -> Set[str]:
    """With the devices under a bond, bridge or VLAN. Where no SSH client is known, those of the default routes."""
    client = _ssh_client()
    routes = "" if client else commands.run(["ip", "route", "show", "default"], check=False).stdout
    waiting = list(filter(None, [towards(client)])) if client else re.findall(r" dev (\S+)", routes)
    found = set()
    while waiting:
        found.add(waiting[-1])
        lower = glob.glob(sysfs.path("class/net", waiting.pop(), "lower_*"))
        waiting += [os.path.basename(path)[len("lower_") :] for path in lower]
    return found


@contextlib.contextmanager
def kept_up(interface: Optional[str]) -> Iterator[None]:
    """A link that goes down loses its routes and its IPv6 addresses."""
    if interface is None or not (number(interface, "flags") or 0) & 1:
        yield
        return
    parts = [("-6", "address"), ("-4", "route"), ("-6", "route")]
    saved = [commands.run(["ip", *part, "save", "dev", interface], check=False).raw for part in parts]
    try:
        yield
    finally:
        commands.run(["ip", "link", "set", "dev", interface, "up"])
        for part, dump in zip(parts, saved):
            _restore(part, dump)


def _restore(part: Sequence[str], dump: bytes) -> None:
    # ip reads the dump more than once, which a pipe does not allow. What is still there makes it complain.
    script = 'file=$(mktemp) && cat >"$file" && ip "$@" restore <"$file"; rm -f "$file"'
    commands.run(["sh", "-c", script, "sh", *part], check=False, stdin=dump)


def _ssh_client() -> Optional[str]:
    """sudo drops the variable, so it is looked for in the processes above this one."""
    environments = "\0".join(processes.read(each.pid, "environ") for each in processes.lineage(os.getpid()))
    found = re.search(r"(?:^|\0)SSH_CONNECTION=([^ %]+)", environments)
    return found.group(1) if found else None
