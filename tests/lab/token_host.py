"""A host in a folder, with tokens and the services that log in to them, for the host code to run on in this process.

It collects `faults`: whatever the code does that could cost a key, a PIN, a request or a secret on a real host.
"""

import os
import pwd
import shutil
import sys
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.zlinux.crypto.plugins.module_utils._base.errors import HostError
from ansible_collections.zlinux.crypto.plugins.module_utils._base.shapes import Record
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import (
    backup,
    binding,
    discovery,
    empty_slots,
    folders,
    guard,
    opencryptoki,
    pin_files,
    pins,
    process,
    setup,
    shared_memory,
    softhsm,
)
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger import lease, records, registry
from ansible_collections.zlinux.crypto.plugins.module_utils._ledger.changes import Change
from ansible_collections.zlinux.crypto.plugins.module_utils._stack import rotation, token_backup, token_restore
from ansible_collections.zlinux.crypto.plugins.module_utils._system import (
    accounts,
    commands,
    disk,
    distributions,
    listeners,
    processes,
    systemd,
)

from .examples import OTHER_PIN, OTHER_SO_PIN, SO_PIN, USER_PIN
from .token_library import WRITING, Refusal, StoredToken, TokenLibrary

OPENCRYPTOKI, SOFTHSM = "/stand-in/libopencryptoki.so.0", "/stand-in/libsofthsm2.so"
SLOTS = "slot 3\n{\nstdll = libpkcs11_sw.so\n}\nslot 1\n{\nstdll = libpkcs11_ica.so\n}\n"
STASH_TOOL = "sslstash"
ACCOUNT = pwd.getpwuid(os.geteuid())
SECRETS = (USER_PIN, SO_PIN, OTHER_PIN, OTHER_SO_PIN)


class Killed(BaseException):
    """The module's process ends here."""


class TokenHost:
    def __init__(self, root: Path, patch: pytest.MonkeyPatch) -> None:
        self.root, self._patch = root, patch
        self.soft, self.ica = StoredToken(root / "opencryptoki/swtok"), StoredToken(root / "opencryptoki/lite")
        self.softhsm = StoredToken(root / "softhsm/00000000000000aa", is_softhsm=True)
        self.units: dict[str, str] = {}  # active, inactive or failed
        self.events: list[str] = []  # the writing calls of the libraries, and what happened to units
        self.faults: list[str] = []
        self.full: set[Path] = set()  # folders with no space left
        self.unmanaged: list[str] = []  # the libraries that a stranger's process has loaded
        self.stored_pins: dict[str, bytes] = {}  # of the services that keep the PIN themselves
        self.change = Change(lease.Run("none"), True, [])
        self._hooks: list[tuple[str, int, Callable[[], object]]] = []
        self._runs, self._is_writing, self._in_module, self._drained = 0, False, False, set[int]()
        for folder in ("opencryptoki", "softhsm"):
            (root / folder).mkdir(mode=0o755)
            (root / folder).chmod(0o755)
        (root / "opencryptoki.conf").write_text(SLOTS)
        self._stand_in()

    def set_up(self, check_mode: bool = False, **declared: Any) -> Record:
        """The module pkcs11_token."""
        options = {"tokens": [{"name": "main", "type": "soft", "user_pin": USER_PIN, "so_pin": SO_PIN, **declared}]}
        return self._run(setup.converge, _validated(setup.OPTIONS, options), check_mode)

    def rotate(self, unlock: bool = False, check_mode: bool = False, consent: bool = True, **declared: Any) -> None:
        """The module pkcs11_pin."""
        options = {**self.tokens(**declared), "unlock": unlock}
        self._run(lambda change, given: rotation.converge(change, given, self._stores), options, check_mode, consent)

    def back_up(self, **declared: Any) -> str:
        options = {**self.tokens(**declared), "newest": False, "dest": None}
        return str(self._run(token_backup.converge, options, False)["backups"]["main"])

    def restore(self, chosen: str, **declared: Any) -> None:
        options = {"backups": {"main": chosen}, "archives": {}, "certificates": [], "discard_newer": False}
        options.update(self.tokens(**declared))
        self._run(lambda change, given: token_restore.restore(change, given, self._stores), options, False)

    def tokens(self, **declared: Any) -> Record:
        whole = {"name": "main", "type": "soft", "user_pin": USER_PIN, "so_pin": SO_PIN, **declared}
        return _validated(discovery.LIST_OPTIONS, {"tokens": [whole]})

    def add_service(self, name: str, kind: str = "soft", forms: Sequence[str] = ("plain",), **more: Any) -> None:
        """A running one, with USER_PIN. A second call gives it another token."""
        unit, files = f"{name}.service", []
        for form in forms:
            path = self.pin_file(name, form, kind)
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(_stash(USER_PIN) if form == "sslstash" else pin_files.encode(form, USER_PIN.encode()))
            files.append({"path": str(path), "format": form, "owner": ACCOUNT.pw_name, "tool": STASH_TOOL})
        used = {**discovery.locate({"name": "main", "type": kind}).identity(), "pin_files": files}
        earlier = registry.stored(unit)
        entry: Record = {"unit": unit, "owner": "user", "user": None, "traits": {}, "files": [], "endpoints": []}
        records.save(registry.path(unit), {**entry, "tokens": [*(earlier["tokens"] if earlier else []), used], **more})
        self.units[unit] = "active"

    def pin_file(self, name: str, form: str = "plain", kind: str = "soft") -> Path:
        return self.root / name / f"{kind}.{form}"

    def guard(self, argument: str) -> int:
        """The exit status of the PIN guard."""
        self._patch.setattr(sys, "argv", ["guard", argument])
        return guard.main()

    def before(self, event: str, do: Callable[[], object] | BaseException, skip: int = 0) -> None:
        """Once, it calls or raises `do` ahead of such an event. An empty `event` is any."""

        def fail() -> None:
            assert isinstance(do, BaseException)
            raise do

        self._hooks.append((event, skip, fail if isinstance(do, BaseException) else do))

    def forget_events(self) -> None:
        for each in (self.events, self.soft.tried, self.ica.tried, self.softhsm.tried):
            each.clear()

    def files(self) -> dict[Path, bytes]:
        return {each: each.read_bytes() for each in self.root.rglob("*") if each.is_file()}

    @property
    def _stores(self) -> Record:
        return {"own_store": lambda entry, pin: self.stored_pins.update({entry["unit"]: pin})}

    def _run(
        self, converge: Callable[[Change, Record], Record], options: Record, check_mode: bool, consent: bool = True
    ) -> Record:
        self._runs += 1
        run = lease.Run(f"run{self._runs}", exclude_ports=list(range(400, 420)))
        self.change = change = Change(run, check_mode, ["restart_services"] if consent else [])
        before, said, self._in_module = self.files() if check_mode else None, [], True
        self.forget_events()
        self._drained.clear()
        try:
            result = converge(change, options)
            said.append(result)
            assert isinstance(result, dict)
            return result
        except HostError as error:
            said.append({"msg": str(error)})
            raise
        finally:
            self._in_module = False
            shutil.rmtree(lease.FOLDER, ignore_errors=True)
            self._require_no_secret(repr([said, change.actions, change.diffs, change.warnings, change.pending]))
            if check_mode and (self.events or self.files() != before):
                self.faults.append("check mode changed something")

    def _require_no_secret(self, said: str) -> None:
        stored = "".join(each.read_text() for each in Path(records.ROOT).rglob("*.json"))
        if any(secret in said + stored for secret in SECRETS):
            self.faults.append("a PIN is in a result or a record")

    def _happen(self, event: str) -> None:
        for index, (wanted, skip, do) in enumerate(self._hooks):
            if wanted in ("", event) and skip:
                self._hooks[index] = (wanted, skip - 1, do)
            elif wanted in ("", event):
                del self._hooks[index]
                do()
                break
        self.events.append(event)

    def _library_call(self, function: str, token: StoredToken) -> None:
        if function not in WRITING:
            return
        if not self._is_writing:
            self.faults.append(f"{function} in a process that may be killed")
        if self._in_module and not (self.change.leased and backup.is_recovery_due()):
            self.faults.append(f"{function} without the lease or a note of intent")
        if token.keys and function == "C_InitToken":
            self.faults.append("keys were erased")
        if self._in_module and token.keys and not any(map(folders.object_files, folders.backups())):
            self.faults.append(f"{function} without a backup")
        self._happen(function)

    def _isolated(self, work: Callable[[], object], _groups: object, writes: bool = False) -> object:
        self._is_writing = writes
        try:
            return work()
        finally:
            self._is_writing = False

    def _status(self, unit: str) -> systemd.Unit:
        return systemd.Unit(True, self.units[unit] == "active", True, self.units[unit] == "failed")

    def _start(self, unit: str) -> None:
        """With no guard, so that a stale PIN shows."""
        if self.units[unit] == "active":
            return
        self.units[unit] = "failed"
        self._happen(f"start {unit}")
        for used in (registry.service(unit) or {"tokens": []})["tokens"]:
            for each in (each for each in used["pin_files"] if each["format"] != "sslstash"):
                token = getattr(self, used["type"])
                try:
                    token.log_in("USER", pin_files.decode(each["format"], Path(each["path"]).read_bytes()))
                except Refusal as refusal:
                    self.faults += [f"{unit} was started with a wrong PIN"] if "INCORRECT" in str(refusal) else []
                    raise HostError(f"{unit} did not start") from None
                finally:
                    token.tried.pop()
        self.units[unit] = "active"

    def _stop(self, unit: str, _meanwhile: object) -> None:
        if self.units[unit] == "active" and self._port(unit) not in self._drained:
            self.faults.append(f"{unit} was stopped with requests open")
        self._happen(f"stop {unit}")
        self.units[unit] = "inactive"

    def _port(self, unit: str) -> int:
        return 400 + list(self.units).index(unit)

    def _connections(self, ports: Collection[int]) -> set[tuple[str, str]]:
        self._drained.update(ports)
        return set()

    def _running(self) -> list[processes.Process]:
        """A unit's process has its port for a pid."""
        own = [(self._port(unit), unit) for unit, state in self.units.items() if state == "active"]
        return [processes.Process(pid, name, 1, 0) for pid, name in [*own, (7, "stranger")]]

    def _read_process(self, pid: int, entry: str) -> str:
        name = next(each.name for each in self._running() if each.pid == pid)
        tokens = (registry.service(name) or {"tokens": []})["tokens"]
        libraries = self.unmanaged if pid == 7 else [each["library"] for each in tokens]
        return {"cgroup": f"/{name}", "maps": "\n".join(libraries)}[entry]

    def _command(self, argv: Sequence[str], hidden: Sequence[str] = ()) -> commands.Finished:
        if any(secret in argv and secret not in hidden for secret in SECRETS):
            self.faults.append("a failure of this command would show a PIN")
        if argv[0] == "cp":
            shutil.copytree(argv[-2], argv[-1], dirs_exist_ok=True)
        elif argv[0] == STASH_TOOL and (argv[1], argv[3]) == ("-c", "crypto"):
            assert Path(argv[2]).parent.stat().st_mode & 0o077 == 0
            Path(argv[2]).write_bytes(_stash(argv[4]))
            self._happen("stash")
        else:
            pytest.fail(f"The host has no stand-in for {argv[0]}.")
        return commands.Finished(0, b"", "")

    def _statvfs(self, path: str) -> os.statvfs_result:
        free = 0 if Path(path) in self.full else 10**6
        return os.statvfs_result((4096, 4096, 10**6, free, free, 10**6, free or 10**6, free or 10**6, 0, 255))

    def _stand_in(self) -> None:
        libraries = {
            OPENCRYPTOKI: TokenLibrary({3: self.soft, 1: self.ica}, self._library_call),
            SOFTHSM: TokenLibrary({0: self.softhsm}, self._library_call),
        }

        def load(library: Any, path: str) -> None:
            library.call = libraries[path].call

        replaced: list[tuple[object, Record]] = [
            (records, {"ROOT": str(self.root / "records")}),
            (lease, {"FOLDER": str(self.root / "run")}),
            (pins, {"HASH_ROUNDS": 1}),
            (binding.Library, {"__init__": load}),
            (process, {"isolated": self._isolated}),
            (empty_slots, {"listen": lambda: list}),
            (opencryptoki, {"library": lambda: OPENCRYPTOKI, "CONFIG": str(self.root / "opencryptoki.conf")}),
            (opencryptoki, {"TOKEN_ROOT": str(self.root / "opencryptoki")}),
            (softhsm, {"library": lambda: SOFTHSM, "token_root": lambda: str(self.root / "softhsm")}),
            (folders, {"shared_memory": lambda folder: str(self.root / f"shm.{Path(folder).name}")}),
            (shared_memory, {"SEGMENTS": str(self.root / "shm.*"), "LOCK": str(self.root / "LCK..{0}")}),
            (distributions, {"os_release": lambda: {"ID": "debian"}}),
            (accounts, {"group_id": lambda _group: ACCOUNT.pw_gid}),
            (commands, {"run": self._command}),
            (disk, {"label": lambda *_paths: None}),
            (os, {"fsync": lambda _descriptor: None, "statvfs": self._statvfs}),
            (systemd, {"status": self._status, "start": self._start, "stop": self._stop}),
            (systemd, {"stopped_with": lambda _unit: [], "reread_units": lambda: None}),
            (processes, {"running": self._running, "read": self._read_process, "find": lambda pid: pid}),
            (listeners, {"of_server": lambda pids: {listeners.Socket("127.0.0.1", pid, 0, "") for pid in pids}}),
            (listeners, {"connections": self._connections}),
        ]
        for owner, values in replaced:
            for name, value in values.items():
                self._patch.setattr(owner, name, value)


def _stash(pin: str) -> bytes:
    return b"stash of " + pin.encode()[::-1]


def _validated(spec: Record, options: Record) -> Record:
    validated = ArgumentSpecValidator(spec).validate(options)
    assert not validated.error_messages
    return dict(validated.validated_parameters)
