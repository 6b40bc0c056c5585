"""A folder that stands for a host's root, and what its kernel and systemd would say of its servers."""

import os
import socket
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

import pytest

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.x509.certificates import Certificate
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.retirement import mentions, places
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.certificates import installed, keyring
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import lease, ownership, records
from ansible_collections.zlinux.crypto.plugins.module_utils._proof import clean_client
from ansible_collections.zlinux.crypto.plugins.module_utils._system import commands, disk, listeners, processes, systemd

# Above the kernel's highest, so that /proc has no such process.
FIRST_PID = 5_000_000


@dataclass
class Server:
    name: str
    pid: int
    port: int | None
    certificate: Certificate | None
    library: str
    is_running: bool = True
    arguments: Sequence[str] = ()

    @property
    def unit(self) -> str:
        return f"{self.name}.service"


class Machine:
    def __init__(self, root: Path, patch: pytest.MonkeyPatch) -> None:
        self.root = root
        self.pids: list[int] = []  # of real processes that a test has started
        self.servers: dict[str, Server] = {}
        self.systemctl: list[str] = []  # the stops and starts so far
        self.mounts: dict[str, str] = {}  # the type of each file system beside the root's, by its folder
        self.root_type, self.search_hangs = "ext4", False
        self._run, self._read_text = commands.run, disk.read_text
        (root / "run").mkdir(parents=True)
        self._move_paths(patch)
        stand_ins: list[tuple[object, str, object]] = [
            (commands, "run", self._run_inside),
            (disk, "read_text", self._read_inside),
            (disk, "label", lambda *_paths: None),
            (os, "fsync", lambda _descriptor: None),
            (os.path, "ismount", lambda path: path in ("/", str(root), *map(self.path, self.mounts))),
            (processes, "running", lambda: filter(None, map(processes.find, [*self.pids, *self._running()]))),
            (listeners, "sockets", lambda: [each for held in self._held_by(self._running()).values() for each in held]),
            (listeners, "connections", lambda _ports: set()),
            (listeners, "held_by", self._held_by),
            (socket, "create_connection", _no_network),
            (clean_client, "for_health", self._client),
            (systemd, "status", lambda unit: systemd.Unit(True, self._is_active(unit), True)),
            (systemd, "start", lambda unit: self._switch("start", unit)),
            (systemd, "stop", lambda unit, _meanwhile: self._switch("stop", unit)),
            (systemd, "stopped_with", lambda _unit: []),
            (systemd, "reread_units", lambda: None),
        ]
        for owner, name, stand_in in stand_ins:
            patch.setattr(owner, name, stand_in)

    def path(self, name: str) -> str:
        return str(self.root / name.lstrip("/"))

    def write(self, files: Mapping[str, str]) -> None:
        """`@` stands for the root. A text that starts with -> makes a symbolic link, and one with == a hard link."""
        for name, form in files.items():
            path, text = self.root / name, form.replace("@", str(self.root))
            path.parent.mkdir(parents=True, exist_ok=True)
            if text.startswith("->"):
                path.symlink_to(text[2:])
            elif text.startswith("=="):
                os.link(text[2:], path)
            else:
                path.write_bytes(disk.encode(text))
                path.chmod(0o755 if text.startswith("#!") else 0o644)

    def files(self) -> dict[str, bytes]:
        found = (each for each in self.root.rglob("*") if each.is_file())
        return {str(each.relative_to(self.root)): each.read_bytes() for each in found}

    def start(
        self, name: str, port: int | None = None, serving: Certificate | None = None, library: str = ""
    ) -> Server:
        server = Server(name, FIRST_PID + len(self.servers), port, serving, library)
        self.servers[server.unit] = server
        return server

    def of_file(self, path: str) -> Iterator[str]:
        return mentions.of_file(path, places.Places([path]))

    def users(self, name: str) -> list[str]:
        return [each.replace(f"{self.root}/", "") for each in self.of_file(self.path(name))]

    def _move_paths(self, patch: pytest.MonkeyPatch) -> None:
        for name in ("CONFIGURATION", "UNITS", "SEARCHED", "NOT_SEARCHED"):
            patch.setattr(places, name, tuple(map(self.path, getattr(places, name))))
        moved = [(records, "ROOT"), (lease, "FOLDER"), (installed, "FOLDER"), (keyring, "INTENT_OF_1_0")]
        for owner, name in [
            *moved,
            (ownership, "CONFIGURATION"),
            (ownership, "DROP_INS"),
            (commands, "ENVIRONMENT_FILE"),
        ]:
            patch.setattr(owner, name, self.path(getattr(owner, name)))

    def _run_inside(self, argv: Sequence[str], **options: Any) -> commands.Finished:
        assert argv[0] in ("find", "cp", "openssl")
        return self._find(argv, options) if argv[0] == "find" else self._run(argv, **options)

    def _find(self, argv: Sequence[str], options: Mapping[str, Any]) -> commands.Finished:
        """Our mounts are plain folders, so they are pruned for -xdev. The machine's own root is left out."""
        assert options["timeout"]
        if self.search_hangs:
            raise HostError("`find` did not finish.")
        at, found = argv.index("-xdev"), b""
        for top in (each for each in argv[1:at] if each.startswith(str(self.root))):
            others = set(map(self.path, self.mounts)) - {top}
            pruned = [word for each in others for word in ("-path", each, "-prune", "-o")]
            found += self._run(["find", top, *pruned, *argv[at:]], **options).raw
        return commands.Finished(0, found, "")

    def _read_inside(self, path: str) -> str | None:
        if path == "/proc/mounts":
            mounts = {"/": self.root_type, **{self.path(folder): kind for folder, kind in self.mounts.items()}}
            return "".join(f"source {folder} {kind} rw 0 0\n" for folder, kind in mounts.items())
        for pid, server in self._running().items():
            if path.startswith(f"/proc/{pid}/"):
                shown = {"stat": f"{pid} ({server.name}) S 1{' 0' * 18}", "cgroup": f"0::/system.slice/{server.unit}"}
                shown.update(maps=f"0-1 r-xp 0 0:1 7 {server.library}\n", cmdline="\0".join(server.arguments))
                return shown.get(os.path.basename(path))
        is_ours = path.startswith((str(self.root.parent), *(f"/proc/{pid}/" for pid in self.pids)))
        return self._read_text(path) if is_ours else None

    def _running(self) -> dict[int, Server]:
        return {each.pid: each for each in self.servers.values() if each.is_running}

    def _held_by(self, pids: Any) -> dict[int, list[listeners.Socket]]:
        asked = filter(None, map(self._running().get, pids))
        return {each.pid: [listeners.Socket("0.0.0.0", each.port, 0, str(each.pid))] for each in asked if each.port}

    def _client(self, endpoint: Mapping[str, Any], _timeout: float) -> SimpleNamespace:
        (served,) = [each.certificate for each in self._running().values() if each.port == endpoint["port"]]
        answer = {"certificate": served.encoded.hex()} if served else {"error": "alert handshake failure", "reply": ""}
        return SimpleNamespace(handshake=lambda: answer, handshakes=lambda count, _at_once: [answer] * count)

    def _is_active(self, unit: str) -> bool:
        return unit in self.servers and self.servers[unit].is_running

    def _switch(self, verb: str, unit: str) -> None:
        self.servers[unit].is_running = verb == "start"
        self.systemctl.append(f"{verb} {unit}")


def _no_network(*address: object) -> NoReturn:
    raise AssertionError(f"A unit test connects to {address}.")
