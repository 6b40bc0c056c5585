# SPDX-License-Identifier: GPL-3.0-or-later
"""The playbook run that a task belongs to: its id, its locks, and the folder that its tasks share.

Each task runs in a process of its own. The folder is inside Ansible's temporary one, which ends with the command.
"""

import contextlib
import fcntl
import hashlib
import json
import multiprocessing
import os
import shutil
import socket
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ansible import constants

from ..module_utils._base.shapes import Record
from ..module_utils._ledger.lease import new_run_id
from ._files import write


def folder() -> Path:
    location = Path(constants.DEFAULT_LOCAL_TMP) / "zlinux-crypto"
    location.mkdir(exist_ok=True)
    return location


def end() -> None:
    """Forgets the run. Another of the collection's playbooks may follow in the same command, as a run of its own."""
    shutil.rmtree(folder())


def run_id() -> str:
    return str(_start()["id"])


def identity() -> Record:
    """What a host's lease records of the run.

    Other runs take the lease over once the process `pid` is gone. So it is left out if the tasks disagree on it.
    """
    start = _start()
    return {
        "id": start["id"],
        "controller": _controller(),
        "pid": start["pid"] if start["pid"] == _main_pid() else None,
    }


def has_ended(holder: Record) -> bool:
    """Whether the run that holds a lease is known to be over, as only one on this controller can be."""
    if holder["controller"] != _controller() or not holder["pid"]:
        return False
    try:
        os.kill(holder["pid"], 0)
    except ProcessLookupError:
        return True
    except PermissionError:
        pass
    return False


@contextlib.contextmanager
def locked(name: str) -> Iterator[None]:
    """Admits one of the run's tasks at a time."""
    with (folder() / f"{_digest(name)}.lock").open("w") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)
        yield


def once(name: str, work: Callable[[], Any]) -> Any:
    """The result of `work`, which only the first task of the run that asks for it has to do."""
    location = folder() / f"{_digest(name)}.json"
    if not location.exists():
        with locked(name):
            if not location.exists():
                write(location, json.dumps(work()))
    return json.loads(location.read_text())


def _start() -> Record:
    return dict(once("start", lambda: {"id": new_run_id(), "pid": _main_pid()}))


def _main_pid() -> int | None:
    return (multiprocessing.parent_process() or multiprocessing.current_process()).pid


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()


def _controller() -> str:
    """Containers can share a host name, but a process number means something only within its namespace."""
    with contextlib.suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text()[:8]
        return f"{socket.gethostname()} ({boot}-{os.stat('/proc/self/ns/pid').st_ino})"
    return socket.gethostname()
