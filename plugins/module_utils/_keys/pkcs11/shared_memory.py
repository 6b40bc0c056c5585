# SPDX-License-Identifier: GPL-3.0-or-later
"""SELinux's labels on openCryptoki's shared memory.

Whichever process loads the library first creates a segment for each token and one for its user's counters, and they
outlive it. A policy labels them by itself only under their stock names, and not for a program that systemd starts.
A confined server may not open any others, and so could not load the library.
"""

import contextlib
import glob
from typing import Iterator, Set

from ..._base.errors import HostError
from ..._system import disk

SEGMENTS = "/dev/shm/var.lib.opencryptoki*"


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
