# SPDX-License-Identifier: GPL-3.0-or-later
"""A host that is a folder, on which the modules' own code runs in this process.

It has no token and no card. Of programs it has OpenSSL, and the stand-ins in `programs`. Any other, and any
connection, fails the test.
"""

import functools
import importlib
import json
import os
import re
import socket
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.shapes import Record
from ansible_collections.zlinux.crypto.plugins.module_utils._jobs import discreet, entry, query, resume
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import changes
from ansible_collections.zlinux.crypto.plugins.module_utils._system import (
    bundle,
    commands,
    disk,
    distributions,
    listeners,
)

PLUGINS = bundle.PACKAGE.rpartition(".")[0]
PLACE = re.compile(r"(?<![^ =])(?=/(etc|opt|var|run|sys|dev/(shm|z\w+)|usr/local(?!/sbin))(/|$))")
Program = Callable[[list[str]], str]


class Failure(Exception):
    """A stand-in's program ends with this complaint, and status 1."""


class Exited(BaseException):
    """A module has ended with this result."""


class Systemd:
    """A unit exists once its file has been there at a daemon-reload."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.loaded: dict[str, str] = {}
        self.active: dict[str, str] = {}  # with the text that each was started from
        self.failed: set[str] = set()

    def __call__(self, words: list[str]) -> str:
        verb, *units = (word for word in words if not word.startswith("--"))
        if verb == "daemon-reload" and not units:
            self.loaded = {each.name: each.read_text() for each in self.folder.glob("*.*") if each.is_file()}
        elif verb == "show":
            return self._show(*units)
        elif verb == "cat":
            return self.loaded.get(units[0], "")
        elif verb in ("start", "stop", "reset-failed"):
            self._change(verb, units)
        else:
            pytest.fail(f"systemctl's stand-in does not know {words}.")
        return ""

    def _show(self, unit: str) -> str:
        state = "active" if unit in self.active else "failed" if unit in self.failed else "inactive"
        return f"LoadState={'loaded' if unit in self.loaded else 'not-found'}\nActiveState={state}\n"

    def _change(self, verb: str, units: list[str]) -> None:
        for unit in (each for each in units if each in self.loaded):
            if verb == "start":
                self.active.setdefault(unit, self.loaded[unit])
            elif verb == "stop":
                self.active.pop(unit, None)
            else:
                self.failed.discard(unit)
        if set(units) - set(self.loaded):
            raise Failure("Unit not loaded.")


class FolderHost:
    def __init__(self, root: Path, patch: pytest.MonkeyPatch) -> None:
        self.root, self.packages = root, {"openssl"}
        self.calls: list[tuple[str, Record]] = []  # each module with its options, as they came
        self.warnings: list[str] = []
        self.systemd = Systemd(self.path("/etc/systemd/system"))
        self.programs: dict[str, Program] = {"systemctl": self.systemd, "dpkg-query": self._dpkg_query}
        self._patch, self._really_run = patch, commands.run
        root.mkdir()
        for module, name, value in _places():
            patch.setattr(module, name, _moved(value, root))
        patch.setattr(commands, "run", self._run)
        patch.setattr(commands, "which", self._which)
        patch.setattr(commands, "SECRETS", set())
        patch.setattr(distributions, "os_release", lambda: {"ID": "debian"})
        patch.setattr(distributions, "first_existing", lambda _libraries: None)
        patch.setattr(disk, "label", lambda *_paths: None)
        patch.setattr(listeners, "_tables", list)
        patch.setattr(changes, "_boot", lambda: "this boot")
        patch.setattr(resume, "stand_by", lambda *_call: None)
        patch.setattr(entry, "is_root", lambda: True)
        patch.setattr(query, "mainframe", SimpleNamespace(describe=dict))
        patch.setattr(os, "fsync", lambda _descriptor: None)
        patch.setattr(socket.socket, "connect", lambda _self, address: pytest.fail(f"It connects to {address}."))

    def path(self, on_host: str) -> Path:
        return self.root / on_host.lstrip("/")

    def write(self, on_host: str, text: str) -> Path:
        self.path(on_host).parent.mkdir(parents=True, exist_ok=True)
        self.path(on_host).write_text(text)
        return self.path(on_host)

    def files(self, under: str = "/") -> dict[str, tuple[int, bytes]]:
        """The mode and content of each, by its path on the host."""
        found = (each for each in self.path(under).rglob("*") if each.is_file())
        return {f"/{each.relative_to(self.root)}": (each.stat().st_mode, each.read_bytes()) for each in found}

    def module(self, name: str, options: Record, check_mode: bool = False) -> Record:
        """Its result, as Ansible gives it to a task."""
        options = json.loads(json.dumps(options))
        self.calls.append((name, json.loads(json.dumps(options))))
        commands.SECRETS.clear()

        host = self

        class Module:
            """What the entry points use of AnsibleModule."""

            def __init__(self, spec: Record, **_more: Any) -> None:
                validated = ArgumentSpecValidator(spec).validate(options)
                assert not validated.error_messages
                self.params, self.check_mode, self._diff = validated.validated_parameters, check_mode, True

            def warn(self, text: str) -> None:
                host.warnings.append(text)

            def exit_json(self, **result: Any) -> NoReturn:
                raise Exited(result)

            def fail_json(self, **result: Any) -> NoReturn:
                raise Exited({**result, "failed": True})

        for user, attribute in ((entry, "DiscreetModule"), (discreet, "DiscreetModule"), (query, "AnsibleModule")):
            self._patch.setattr(user, attribute, Module)
        with pytest.raises(Exited) as end:
            importlib.import_module(f"{PLUGINS}.modules.{name}").main()
        return dict(json.loads(json.dumps(end.value.args[0])))

    @property
    def steps(self) -> list[tuple[str, Record]]:
        """Each step that it was sent, alone or in a batch, with its options."""
        found: list[tuple[str, Record]] = []
        for name, options in self.calls:
            found += [(each["name"], each["options"]) for each in options.get("steps", [])] or [(name, options)]
        return found

    def _which(self, program: str) -> str | None:
        return program if program == "openssl" or os.path.basename(program) in self.programs else None

    def _run(self, argv: Sequence[str], check: bool = True, **more: Any) -> commands.Finished:
        name = os.path.basename(argv[0])
        if name == "openssl":
            return self._really_run(argv, check, **more)
        if name not in self.programs:
            pytest.fail(f"The host has no stand-in for {argv}.")
        try:
            text = self.programs[name](list(argv[1:]))
        except Failure as failure:
            if check:
                raise HostError(f"`{' '.join(argv)}` failed with status 1: {failure}") from None
            return commands.Finished(1, b"", str(failure))
        return commands.Finished(0, text.encode(), "")

    def _dpkg_query(self, _words: list[str]) -> str:
        return "".join(f"installed {name}\n" for name in self.packages)


@functools.cache
def _places() -> list[tuple[ModuleType, str, Any]]:
    """Every constant of the host's code that names a place. A file that a test loaded first would keep its paths."""
    top = Path(entry.__file__).parents[1]
    names = (".".join([bundle.PACKAGE, *each.relative_to(top).with_suffix("").parts]) for each in top.rglob("*.py"))
    found = [(module, *pair) for module in map(importlib.import_module, names) for pair in vars(module).items()]
    return [(module, name, value) for module, name, value in found if name.isupper() and _moved(value, top) != value]


def _moved(value: Any, root: Path) -> Any:
    if isinstance(value, tuple) and not hasattr(value, "_fields"):
        return tuple(_moved(each, root) for each in value)
    return PLACE.sub(str(root), value) if isinstance(value, str) else value
