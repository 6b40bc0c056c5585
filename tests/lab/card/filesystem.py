"""python -m lab.card.filesystem FOLDER: serves the model's sysfs and /dev/z90crypt through FUSE."""

import errno
import json
import os
import stat
import sys
from typing import Any

import mfusepy

from . import cca_requests
from .channels import Subsystem
from .model import Attribute, Bus, Link, Tree

DEVICE = "/dev/z90crypt"


def compute(request: bytes) -> bytes:
    """The request that preload.c writes: the count of its numbers, then each with its length."""
    numbers, rest = [], request[1:]
    size = int.from_bytes(rest[:2], "big")
    for _position in range(request[0]):
        end = 2 + int.from_bytes(rest[:2], "big")
        numbers.append(int.from_bytes(rest[2:end], "big"))
        rest = rest[end:]
    if len(numbers) == 3:
        return pow(numbers[0], numbers[1], numbers[2]).to_bytes(size, "big")
    data, dp, dq, p, q, q_inverse = numbers
    by_p, by_q = pow(data, dp, p), pow(data, dq, q)
    return (by_q + (by_p - by_q) * q_inverse % p * q).to_bytes(size, "big")


class Machine(mfusepy.Operations):  # type: ignore[misc]
    use_ns = True

    def __init__(self) -> None:
        self.power_on()
        self._answers: dict[int, bytes] = {}

    def power_on(self, **layout: Any) -> None:
        self._channels = Subsystem(**layout) if "qeth" in layout else None
        self._bus = Bus(**({} if self._channels else layout))
        self._device = {"st_mode": stat.S_IFREG | 0o666, "st_uid": os.getuid(), "st_gid": os.getgid()}

    def _sysfs(self) -> Tree:
        return {"bus": self._channels.buses()} if self._channels else self._bus.sysfs()

    def _node(self, path: str) -> Tree | Attribute | Link:
        node: Tree | Attribute | Link = {
            "sys": self._sysfs() if path.startswith("/sys") else {},
            "dev": {"z90crypt": Attribute("")},
            "control": Attribute("", self._control),
        }
        for name in filter(None, path.split("/")):
            if not isinstance(node, dict) or name not in node:
                raise OSError(errno.ENOENT, path)
            node = node[name]
        return node

    def _control(self, text: str) -> None:
        event, details = json.loads(text)
        (self.power_on if event == "power_on" else getattr(self._bus, event))(**details)

    def getattr(self, path: str, fh: int | None = None) -> dict[str, int]:
        if path == DEVICE:
            return {**self._device, "st_nlink": 1}
        node = self._node(path)
        if isinstance(node, Attribute):
            mode = stat.S_IFREG | (0o644 if node.store else 0o444)
        else:
            mode = stat.S_IFLNK | 0o777 if isinstance(node, Link) else stat.S_IFDIR | 0o755
        return {"st_mode": mode, "st_nlink": 1, "st_size": 4096, "st_uid": os.getuid(), "st_gid": os.getgid()}

    def readdir(self, path: str, fh: int) -> list[tuple[str, dict[str, int], int]]:
        node = self._node(path)
        return [(name, self.getattr(f"{path}/{name}"), 0) for name in (node if isinstance(node, dict) else [])]

    def readlink(self, path: str) -> str:
        node = self._node(path)
        return node.target if isinstance(node, Link) else ""

    def open(self, path: str, details: Any) -> int:
        details.direct_io = True  # counters must never come from a cache
        return 0

    def truncate(self, path: str, length: int, fh: int | None = None) -> int:
        return 0

    def utimens(self, path: str, times: tuple[int, int] | None = None) -> int:
        return 0

    def read(self, path: str, size: int, offset: int, fh: int) -> bytes:
        if path == DEVICE:
            return self._answers.pop(offset, b"")
        node = self._node(path)
        if not isinstance(node, Attribute):
            return b""
        if node.asks and offset == 0:
            node.asks.requests += 1
        return f"{node.value}\n".encode()[offset : offset + size]

    def write(self, path: str, data: bytes, offset: int, fh: int) -> int:
        node = self._node(path)
        # The offset names the calling thread, since forked workers share one descriptor.
        if path == DEVICE and data.startswith(cca_requests.PREFIX):
            self._answers[offset] = cca_requests.answer(self._bus, data)
        elif path == DEVICE:
            answer = compute(data)
            self._bus.take_request()
            self._answers[offset] = answer
        elif isinstance(node, Attribute) and node.store:
            node.store(data.decode().strip())
        else:
            raise OSError(errno.EACCES, path)
        return len(data)

    def chmod(self, path: str, mode: int) -> int:
        self._device["st_mode"] = stat.S_IFREG | stat.S_IMODE(mode)
        return 0

    def chown(self, path: str, uid: int, gid: int) -> int:
        self._device.update({key: new for key, new in (("st_uid", uid), ("st_gid", gid)) if 0 <= new < 2**32 - 1})
        return 0


if __name__ == "__main__":
    uncached = {"attr_timeout": 0, "entry_timeout": 0}
    shared = {"allow_other": True, "default_permissions": True}
    mfusepy.FUSE(Machine(), sys.argv[1], raw_fi=True, foreground=True, nothreads=True, **uncached, **shared)
