# SPDX-License-Identifier: GPL-3.0-or-later
"""The playbook run that a task belongs to, and notes that its tasks share.

Each task runs in a fork, so they live in Ansible's temporary folder, which belongs to one run and ends with it.
"""

import contextlib
import fcntl
import hashlib
import json
import multiprocessing
import os
import shutil
import socket
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from ansible import constants

from ...module_utils._ledger.lease import new_run_id


def folder() -> Path:
    location = Path(constants.DEFAULT_LOCAL_TMP) / "zlinux-crypto"
    location.mkdir(exist_ok=True)
    return location


def run_id() -> str:
    location = folder() / "run-id"
    if not location.exists():
        with tempfile.NamedTemporaryFile("w", dir=location.parent) as draft:
            draft.write(new_run_id())
            draft.flush()
            with contextlib.suppress(FileExistsError):  # another host's task was first
                os.link(draft.name, location)
    return location.read_text()


def end() -> None:
    """Another of the collection's playbooks may follow in the same command, and is a run of its own."""
    shutil.rmtree(folder())


def identity() -> dict[str, Any]:
    main = multiprocessing.parent_process() or multiprocessing.current_process()
    return {"id": run_id(), "controller": _controller(), "pid": main.pid}


def has_ended(holder: dict[str, Any]) -> bool:
    """Only of a run on this controller can that be known before its lease expires."""
    if holder["controller"] != _controller() or not holder["pid"]:
        return False
    try:
        os.kill(holder["pid"], 0)
    except ProcessLookupError:
        return True
    except PermissionError:
        pass
    return False


def note(kind: str, host: str, items: Iterable[Any]) -> None:
    """Adds to the host's notes of a kind. With no items it still counts the host among `hosts_with` that kind."""
    (folder() / kind).mkdir(exist_ok=True)
    with _notes_file(kind, host).open("a") as stream:
        stream.writelines(json.dumps(item) + "\n" for item in items)


@contextlib.contextmanager
def locked(name: str) -> Iterator[None]:
    """One of the run's tasks at a time."""
    with (folder() / f"{_short(name)}.lock").open("w") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)
        yield


def once(name: str, work: Callable[[], Any]) -> Any:
    """What `work` gave the first task of the run that asked for it."""
    with locked(name):
        if not has("once", _short(name)):
            note("once", _short(name), [work()])
    return notes("once", _short(name))[0]


def note_failure(host: str, shown: str, in_full: str | None = None) -> None:
    """A message of our own needs no masking, which could only give away a PIN that resembles one of its words."""
    note("failure-message", host, [[shown, in_full or shown]])


def own_failures(host: str, message: str) -> list[str]:
    """Those of ours in what Ansible made of them."""
    return list(dict.fromkeys(in_full for shown, in_full in notes("failure-message", host) if shown in message))


def notes(kind: str, host: str) -> list[Any]:
    location = _notes_file(kind, host)
    return [json.loads(line) for line in location.read_text().splitlines()] if location.exists() else []


def forget(kind: str, host: str) -> None:
    _notes_file(kind, host).unlink(missing_ok=True)


def has(kind: str, host: str) -> bool:
    return _notes_file(kind, host).exists()


def hosts_with(kind: str) -> list[str]:
    return sorted(unquote(location.stem) for location in (folder() / kind).glob("*.notes"))


def _short(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()


def _notes_file(kind: str, host: str) -> Path:
    return folder() / kind / (quote(host, safe="") + ".notes")


def _controller() -> str:
    """Containers can share a host name, but a process number means something only within its namespace."""
    with contextlib.suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text()[:8]
        return f"{socket.gethostname()} ({boot}-{os.stat('/proc/self/ns/pid').st_ino})"
    return socket.gethostname()
