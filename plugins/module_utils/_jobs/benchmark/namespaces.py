# SPDX-License-Identifier: GPL-3.0-or-later
"""Mount and IPC namespaces of the benchmark's own. What is mounted in them is seen by no other process."""

import ctypes
import os
from typing import Any, Optional

from ..._base.errors import HostError
from ..._keys.pkcs11 import opencryptoki, process
from .processes import Process

CLONE_FS, CLONE_NEWNS, CLONE_NEWIPC = 0x200, 0x20000, 0x8000000
MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000


def are_allowed() -> bool:
    try:
        process.isolated(_leave_the_hosts, opencryptoki.GROUP)
    except HostError:
        return False
    return True


class Namespaces:
    """They last as long as this process, and whatever has entered them."""

    def __init__(self) -> None:
        self._hosts = os.readlink("/proc/self/ns/mnt")
        holder = Process(["sleep", "infinity"], enter=_leave_the_hosts)
        self._descriptors = [os.open(f"/proc/{holder.pid}/ns/{name}", os.O_RDONLY) for name in ("ipc", "mnt")]
        holder.stop()

    def enter(self) -> None:
        # A process that shares its folders with a thread cannot change its mount namespace.
        _call("unshare", CLONE_FS)
        for descriptor in self._descriptors:
            _call("setns", descriptor, 0)

    def cover(self, path: str, scratch: Optional[str]) -> None:
        """With a scratch file or folder, or with an empty file system. Enter first."""
        if os.readlink("/proc/self/ns/mnt") == self._hosts:
            raise HostError(f"{path} was not mounted over, because this is the host's own namespace.")
        source, kind, flags = (scratch, None, MS_BIND) if scratch else ("scratch", b"tmpfs", 0)
        _call("mount", source.encode(), path.encode(), kind, ctypes.c_ulong(flags), None)


def _leave_the_hosts() -> None:
    _call("unshare", CLONE_NEWNS | CLONE_NEWIPC)
    # Or systemd's shared mounts would carry ours back to the host.
    _call("mount", None, b"/", None, ctypes.c_ulong(MS_REC | MS_PRIVATE), None)


def _call(function: str, *arguments: Any) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) != 0:
        raise HostError(f"{function} failed for the scratch token: {os.strerror(ctypes.get_errno())}.")
