# SPDX-License-Identifier: GPL-3.0-or-later
"""openCryptoki's shared memory: its SELinux labels, and its list of a token's objects.

Whichever process loads the library first creates a segment for each token and one for its user's counters, and they
outlive it. A policy labels them by itself only under their stock names, and not for a program that systemd starts.
A confined server may not open any others, and so could not load the library.
"""

import contextlib
import fcntl
import glob
import os
import time
from typing import Iterator, Set

from ..._base.errors import HostError
from ..._system import disk, processes
from . import folders

SEGMENTS = "/dev/shm/var.lib.opencryptoki*"
LOCK = "/var/lock/opencryptoki/{0}/LCK..{0}"
LARGEST_SEGMENT = 1 << 24
LOCK_SECONDS = 10
READ_ONLY = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


def drop_if_stale(folder: str) -> None:
    """Removes a token's unused segment if it lacks an object, so that the library builds it again from the files.

    An account that cannot delete a key's file can still take the key off that list, which hides it from everyone.
    """
    segment = folders.shared_memory(folder)
    with contextlib.suppress(OSError), contextlib.ExitStack() as files:
        lock, listing = (
            files.enter_context(open(os.open(path, READ_ONLY), "rb"))
            for path in (LOCK.format(os.path.basename(folder)), segment)
        )
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # the library attaches a segment under it
        listed = listing.read(LARGEST_SEGMENT) or b""
        is_stale = any(os.fsencode(name) not in listed for name in folders.object_names(folder))
        if is_stale and not any(processes.loading(segment + "\n")):
            os.unlink(segment)


@contextlib.contextmanager
def between_writes(folder: str) -> Iterator[None]:
    """Holds the token's lock, if it comes free soon. Under it, each login empties the token's file and refills it."""
    deadline = time.monotonic() + LOCK_SECONDS
    with contextlib.ExitStack() as files:
        with contextlib.suppress(OSError):
            lock = files.enter_context(open(os.open(LOCK.format(os.path.basename(folder)), READ_ONLY), "rb"))
            while not _has_taken(lock.fileno()) and time.monotonic() < deadline:
                time.sleep(0.01)
        yield


def _has_taken(lock: int) -> bool:
    with contextlib.suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        return True
    return False


def label_all() -> None:
    """Labels every segment, whoever created it."""
    _label(_segments())


@contextlib.contextmanager
def labelling_new() -> Iterator[None]:
    """Around whatever may load the library. Those that were there are left alone, so reading changes nothing."""
    before = _segments()
    try:
        yield
    finally:
        _label(_segments() - before)


def _segments() -> Set[str]:
    return set(glob.glob(SEGMENTS))


def _label(segments: Set[str]) -> None:
    # Anyone can fill that folder, which must not keep a service down.
    with contextlib.suppress(HostError, OSError):
        disk.label(*sorted(segments))
