# SPDX-License-Identifier: GPL-3.0-or-later
"""Starting, reloading and stopping a server: through systemd, or by its own scripts, as IBM's products often are."""

import contextlib
import os
import signal
import time
from typing import Dict, List, Optional, Sequence, Set

from .._base.errors import HostError
from .._base.shapes import Record
from .._keys.pkcs11 import guard
from .._ledger import lease, records, registry
from .._system import commands, disk, listeners, logs, processes, systemd
from .._system.processes import Process

SUFFIX = ".server"
SCRIPT_OPTIONS: Dict[str, Record] = {
    "start": {"type": "list", "elements": "str", "required": True},
    "stop": {"type": "list", "elements": "str", "required": True},
    "pid_file": {"type": "str", "required": True},
    "user": {"type": "str", "default": "root"},
}
SCRIPT_SECONDS, SETTLE_SECONDS = 1200, 30
# A reload gets a second more for each endpoint, whose key it loads.
RELOAD_SECONDS, HANDOVER_SECONDS = 15, 1
# For the requests that began while a restart waited for earlier ones.
LAST_REQUEST_SECONDS = 0.25


class NotReloaded(HostError):
    """The server goes on with the workers and the configuration that it had."""


class Server:
    """One that systemd runs."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.scripts: Record = {}

    def status(self) -> systemd.Unit:
        return systemd.status(self.name)

    def start(self) -> None:
        """Also starts the units that stopped along with it."""
        systemd.start(self.name)
        for unit in self._noted_followers():
            systemd.start(unit)
        disk.remove(self._followers_note)

    def stop(self) -> None:
        """Left to itself, httpd waits ten seconds for a slow client, with its ports closed."""
        followers = list(dict.fromkeys([*self._noted_followers(), *self.followers()]))
        if followers:
            disk.write_state(self._followers_note, records.as_file({"units": followers}))
        entry = registry.stored(self.name)
        lingering = self._workers() if entry and entry["traits"]["reloads"] else set()
        ports, open_until = self.ports() if lingering else set(), time.monotonic()

        def end_lingering_workers() -> None:
            nonlocal open_until
            if lingering and ports & {each.port for each in listeners.sockets()}:
                open_until = time.monotonic()
            while lingering and time.monotonic() > open_until + LAST_REQUEST_SECONDS:
                self._kill(lingering.pop())

        systemd.stop(self.name, end_lingering_workers)

    def followers(self) -> List[str]:
        """The units that a restart disturbs too."""
        return [] if self.scripts else systemd.stopped_with(self.name)

    @property
    def _followers_note(self) -> str:
        """It outlasts a kill, and not a reboot."""
        return os.path.join(lease.FOLDER, f"stopped-with-{self.name}.json")

    def _noted_followers(self) -> List[str]:
        return list((records.load(self._followers_note) or {"units": []})["units"])

    def can_reload(self) -> bool:
        return not self.scripts and self.status().can_reload and bool(self._workers())

    def reload(self) -> None:
        """Returns once new workers have taken over, so that a handshake tries the new configuration."""
        entry, earlier = registry.service(self.name), {pid: processes.read(pid, "cmdline") for pid in self._workers()}
        try:
            systemd.reload(self.name)
        except HostError as error:
            # A command can fail after it has given the signal. Only a reload ends most workers at once.
            time.sleep(HANDOVER_SECONDS)
            staying = [pid for pid in earlier if processes.read(pid, "cmdline") == earlier[pid]]
            raise NotReloaded(str(error)) if 2 * len(staying) > len(earlier) else error from None
        self._await_new_worker(set(earlier), RELOAD_SECONDS + (len(entry["endpoints"]) if entry else 0))
        # The old ones are told before the new ones start, or just after. One with a request to finish may not show it.
        deadline = time.monotonic() + HANDOVER_SECONDS
        while time.monotonic() < deadline and any(processes.read(pid, "cmdline") == earlier[pid] for pid in earlier):
            time.sleep(0.05)

    def _await_new_worker(self, earlier: Set[int], seconds: int) -> None:
        deadline, workers = time.monotonic() + seconds, self._workers()
        while workers <= earlier:
            if not self.status().active:
                raise HostError(f"{self.name} stopped when it was reloaded.{self.recent_log()}")
            if time.monotonic() > deadline:
                kind = NotReloaded if workers == earlier else HostError
                raise kind(f"{self.name} has started no new worker {seconds} seconds after a reload.")
            time.sleep(0.05)
            workers = self._workers()

    def _kill(self, pid: int) -> None:
        if self.runs(pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def processes(self) -> List[Process]:
        """The oldest first."""
        return sorted((each for each in processes.running() if self.runs(each.pid)), key=lambda each: each.started)

    def _workers(self) -> Set[int]:
        own = self.processes()
        return {each.pid for each in own if (each.parent, each.name) == (own[0].pid, own[0].name)}

    def ports(self) -> Set[int]:
        """A declared port may be another program's. It counts only for a server that runs and hides its sockets."""
        listening, entry = {each.port for each in self.sockets()}, registry.service(self.name)
        if listening or not entry or not self.processes():
            return listening
        return {each["port"] for each in entry["endpoints"]}

    def sockets(self) -> Set[listeners.Socket]:
        """Those on which it listens."""
        return listeners.of_server([each.pid for each in self.processes()])

    def loaded_at(self, stamp: Optional[str]) -> Optional[float]:
        """When it last read its configuration: when it wrote the `stamp`, or else started its newest process."""
        if stamp and os.path.exists(stamp):
            return os.path.getmtime(stamp)
        return next((time.time() - processes.age(each) for each in reversed(self.processes())), None)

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
        return systemd.Unit(os.path.exists(self.scripts["start"][0]), self.pid() is not None, enabled=True)

    def start(self) -> None:
        if self.pid():
            return
        entry = registry.service(self.name)
        if entry:
            guard.check(entry)
        self._script("start", running=True)

    def stop(self) -> None:
        pid = self.pid()
        if pid:
            self._script("stop", running=False)
            # A server may remove its pid file first, and has the token loaded until it has ended.
            deadline = time.monotonic() + SETTLE_SECONDS
            while processes.find(pid) and time.monotonic() < deadline:
                time.sleep(0.1)

    def started_at(self) -> float:
        return time.monotonic() - (time.time() - self._pid_written())

    def recent_log(self) -> str:
        return ""

    def runs(self, pid: int) -> bool:
        return self.pid() in [process.pid for process in processes.lineage(pid)]

    def pid(self) -> Optional[int]:
        text = (disk.read_text(self.scripts["pid_file"]) or "").strip()
        process = processes.find(int(text)) if text.isdigit() else None
        if not process:
            return None
        # After a crash or a reboot the number can belong to a process that is younger than the file.
        return process.pid if time.time() - processes.age(process) < self._pid_written() + SETTLE_SECONDS else None

    def _pid_written(self) -> float:
        try:
            return os.path.getmtime(self.scripts["pid_file"])
        except FileNotFoundError:  # the server has stopped since the file was read
            return 0

    def _script(self, verb: str, running: bool) -> None:
        command = commands.as_user(self.scripts["user"], self.scripts[verb])
        log = logs.File(self.scripts.get("log"))
        done = commands.Started(command).finish(SCRIPT_SECONDS)
        deadline = time.monotonic() + (SETTLE_SECONDS if done.status == 0 else 0)
        while bool(self.pid()) != running and time.monotonic() < deadline:
            time.sleep(0.1)
        if bool(self.pid()) != running:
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
        raise HostError(
            f"{registry.path(name)} is missing, so it is not known how to start {name}. Run zlinux.crypto.site."
        )
    return ScriptedServer(name, scripts)


def with_followers(servers: Sequence[Server]) -> List[str]:
    return list(dict.fromkeys(unit for each in servers for unit in (each.name, *each.followers())))


def drain(servers: Sequence[Server], seconds: int) -> None:
    """Waits for the connections that are open now. The servers go on serving, so the wait is no outage."""
    ports = {port for server in servers for port in server.ports()}
    deadline, waiting = time.monotonic() + seconds, listeners.connections(ports) if ports else set()
    while waiting and time.monotonic() < deadline:
        time.sleep(0.1)
        waiting &= listeners.connections(ports)


def unmanaged_users(library: str, known: Sequence[str]) -> List[str]:
    """The processes that have a library loaded and belong to none of the managed servers."""
    servers = [find(name) for name in known]
    return [
        f"{process.name} ({process.pid})"
        for process in processes.loading(library)
        if not any(server.runs(process.pid) for server in servers) and processes.find(process.pid)
    ]
