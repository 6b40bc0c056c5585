# SPDX-License-Identifier: GPL-3.0-or-later
"""Starting and stopping a server: through systemd, or by its own scripts, as IBM's products often are."""

import os
import time
from typing import Dict, List, Optional, Sequence

from .._base.errors import HostError
from .._base.shapes import Record
from .._keys.pkcs11 import guard
from .._ledger import registry
from .._system import commands, disk, logs, processes, systemd

SUFFIX = ".server"
SCRIPT_OPTIONS: Dict[str, Record] = {
    "start": {"type": "list", "elements": "str", "required": True},
    "stop": {"type": "list", "elements": "str", "required": True},
    "pid_file": {"type": "str", "required": True},
    "user": {"type": "str", "default": "root"},
}
SCRIPT_SECONDS, SETTLE_SECONDS = 1200, 30


class Server:
    """One that systemd runs."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.scripts: Record = {}

    def status(self) -> systemd.Unit:
        return systemd.status(self.name)

    def start(self) -> None:
        systemd.start(self.name)

    def stop(self) -> None:
        systemd.stop(self.name)

    def started_at(self) -> float:
        return systemd.started_at(self.name)

    def recent_log(self) -> str:
        return systemd.recent_log(self.name)

    def runs(self, pid: int) -> bool:
        return f"/{self.name}" in processes.read(pid, "cgroup")


class ScriptedServer(Server):
    def __init__(self, name: str, scripts: Record) -> None:
        super().__init__(name)
        self.scripts = scripts

    def status(self) -> systemd.Unit:
        return systemd.Unit(os.path.exists(self.scripts["start"][0]), self._pid() is not None, enabled=True)

    def start(self) -> None:
        if self._pid():
            return
        entry = registry.service(self.name)
        if entry:
            guard.check(entry)
        self._script("start", running=True)

    def stop(self) -> None:
        pid = self._pid()
        if pid:
            self._script("stop", running=False)
            # A server may remove its pid file first, and has the token loaded until it has ended.
            deadline = time.monotonic() + SETTLE_SECONDS
            while processes.find(pid) and time.monotonic() < deadline:
                time.sleep(0.1)

    def started_at(self) -> float:
        return time.monotonic() - (time.time() - os.path.getmtime(self.scripts["pid_file"]))

    def recent_log(self) -> str:
        return ""

    def runs(self, pid: int) -> bool:
        return self._pid() in [process.pid for process in processes.lineage(pid)]

    def _pid(self) -> Optional[int]:
        path = self.scripts["pid_file"]
        text = (disk.read_text(path) or "").strip()
        process = processes.find(int(text)) if text.isdigit() else None
        if not process:
            return None
        # After a crash or a reboot the number can belong to a process that is younger than the file.
        age = (processes.ticks_since_boot() - process.started) / os.sysconf("SC_CLK_TCK")
        return process.pid if time.time() - age < os.path.getmtime(path) + SETTLE_SECONDS else None

    def _script(self, verb: str, running: bool) -> None:
        command = commands.as_user(self.scripts["user"], self.scripts[verb])
        log = logs.File(self.scripts.get("log"))
        done = commands.Started(command).finish(SCRIPT_SECONDS)
        deadline = time.monotonic() + (SETTLE_SECONDS if done.status == 0 else 0)
        while bool(self._pid()) != running and time.monotonic() < deadline:
            time.sleep(0.1)
        if bool(self._pid()) != running:
            raise HostError(log.added_to(f"{self.name} did not {verb}: {done.complaint}"))


def full_name(name: str, scripts: Optional[Record]) -> str:
    unit = systemd.full_name(name)
    return unit[: -len(".service")] + SUFFIX if scripts else unit


def find(name: str, scripts: Optional[Record] = None) -> Server:
    """Without `scripts`, the registry says how it is run."""
    if not name.endswith(SUFFIX):
        return Server(name)
    entry = registry.service(name)
    scripts = scripts or (entry and {**entry["scripts"], "log": entry.get("log")})
    if not scripts:
        raise HostError(f"{registry.path(name)} is missing, so it is not known how to start {name}.")
    return ScriptedServer(name, scripts)


def strangers(library: str, known: Sequence[str]) -> List[str]:
    """The users of a library that belong to none of the known servers."""
    servers = [find(name) for name in known]
    return [
        f"{process.name} ({process.pid})"
        for process in processes.loading(library)
        if not any(server.runs(process.pid) for server in servers) and processes.find(process.pid)
    ]
