# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeping runs apart: a lock for the length of a module call, and an expiring lease across a run's calls."""

import contextlib
import fcntl
import os
import signal
import time
from typing import Iterator, List, NamedTuple, Optional

from .._base.errors import HostError
from .._base.shapes import Record
from .._system import disk
from . import records

# A reboot ends every run, so both may vanish with it.
FOLDER = "/run/zlinux-crypto"
LOCK_WAIT_SECONDS = 900
DRAIN_SECONDS = 20
# For the monitor to let go of the tokens' libraries, which takes it milliseconds.
GIVE_WAY_SECONDS = 3


class Run(NamedTuple):
    """The playbook run that a module call belongs to."""

    id: str
    controller: Optional[str] = None
    pid: Optional[int] = None
    lease_seconds: int = 0
    replaces: Optional[str] = None
    allow: Optional[List[str]] = None
    drain_seconds: int = DRAIN_SECONDS
    exclude_ports: Optional[List[int]] = None  # never connected to


def new_run_id() -> str:
    return time.strftime("%Y%m%dT%H%M%SZ-", time.gmtime()) + os.urandom(3).hex()


class Leased(Exception):
    """Not a HostError, so that no handler rewords it or rolls back because of it."""

    def __init__(self, holder: Record, seconds_left: float) -> None:
        super().__init__(
            f"Run {holder['id']} from {holder['controller']} is changing this host. "
            f"Its lease ends with that run, or in {seconds_left:.0f} seconds if it makes no more calls."
        )
        self.holder = holder


@contextlib.contextmanager
def host_lock(create: bool) -> Iterator[None]:
    """Readers pass create=False and so write nothing: without a lock file nobody has changed the host yet."""
    location = os.path.join(FOLDER, "lock")
    if create:
        disk.make_folder(FOLDER, 0o700)
    elif not os.access(location, os.R_OK):
        yield
        return
    descriptor = os.open(location, os.O_RDONLY | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while not _try_lock(descriptor):
            if time.monotonic() > deadline:
                raise HostError(
                    f"Another process has held {location} for {LOCK_WAIT_SECONDS} seconds. "
                    f"Find it with `fuser {location}`, and run again once it has ended."
                )
            time.sleep(0.1)
        _interrupt_monitor()
        yield
    finally:
        os.close(descriptor)


class GaveWay(BaseException):
    """Not an Exception, so that no handler takes it for a reader's failure."""


@contextlib.contextmanager
def between_runs() -> Iterator[None]:
    """For the monitor, which no run waits for: it raises GaveWay if one is under way, or as soon as one begins."""

    def give_way(_number: int, _frame: object) -> None:
        signal.signal(signal.SIGURG, signal.SIG_DFL)
        raise GaveWay

    disk.make_folder(FOLDER, 0o700)
    with contextlib.ExitStack() as cleanup:
        own, host = (os.open(os.path.join(FOLDER, name), os.O_RDWR | os.O_CREAT, 0o600) for name in ("monitor", "lock"))
        cleanup.callback(os.close, own)
        try:
            fcntl.flock(own, fcntl.LOCK_EX)
            cleanup.callback(signal.signal, signal.SIGURG, signal.signal(signal.SIGURG, give_way))
            os.write(own, f"{os.getpid():<10}".encode())
            is_free, holder = _try_lock(host), records.load(_location())
        finally:
            os.close(host)
        if not is_free or (holder and holder["expires"] > time.monotonic()):
            raise GaveWay
        yield


def _interrupt_monitor() -> None:
    """Uses SIGURG, which is harmless if another process has taken over the monitor's pid."""
    deadline = time.monotonic() + GIVE_WAY_SECONDS
    with contextlib.suppress(FileNotFoundError), open(os.path.join(FOLDER, "monitor"), "rb") as stream:
        while not _try_lock(stream.fileno()) and time.monotonic() < deadline:
            with contextlib.suppress(ValueError, ProcessLookupError):
                os.kill(int(os.pread(stream.fileno(), 10, 0)), signal.SIGURG)
            time.sleep(0.01)


def acquire(run: Run) -> None:
    holder = records.load(_location())
    if holder and holder["id"] not in (run.id, run.replaces) and holder["expires"] > time.monotonic():
        raise Leased(holder, holder["expires"] - time.monotonic())
    _write(run)


def renew(run: Run) -> None:
    if is_held_by(run):
        _write(run)


def release(run: Run) -> None:
    if is_held_by(run):
        disk.remove(_location())


def _location() -> str:
    return os.path.join(FOLDER, "lease.json")


def is_held_by(run: Run) -> bool:
    holder = records.load(_location())
    return holder is not None and holder["id"] == run.id


def _write(run: Run) -> None:
    # The monotonic clock is shared by all processes until the next boot, and no time correction moves it.
    holder = {"id": run.id, "controller": run.controller, "pid": run.pid}
    disk.write_state(_location(), records.as_file({**holder, "expires": time.monotonic() + run.lease_seconds}))


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
