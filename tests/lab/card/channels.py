"""qeth and DASD devices as Linux presents them, with the writes that the kernel refuses or clamps."""

import errno
from dataclasses import dataclass
from functools import partial
from typing import Any

from .model import Attribute, Tree


@dataclass
class Qeth:
    if_name: str
    card_type: str = "HiperSockets"
    inbuf_size: str = "16k"
    chpid: str = "FB"
    buffer_count: int = 64
    layer2: int = 1
    online: int = 1
    bounces: int = 0  # not in real sysfs: how often it was set offline

    def store(self, name: str, text: str) -> None:
        if name != "online" and self.online:
            raise OSError(errno.EPERM, name)
        self.bounces += name == "online" and self.online and text == "0"
        setattr(self, name, min(max(int(text), 8), 128) if name == "buffer_count" else int(text))

    def sysfs(self) -> Tree:
        writable = ("online", "buffer_count", "layer2")
        return {
            name: Attribute(value, partial(self.store, name) if name in writable else None)
            for name, value in vars(self).items()
        }


@dataclass
class Dasd:
    unit: str  # xx for a HyperPAV alias
    control_unit: str = "7100"
    online: bool = False
    ignored: bool = False

    def sysfs(self) -> Tree:
        return {
            "devtype": Attribute("3390/0c"),
            "online": Attribute(int(self.online), lambda text: setattr(self, "online", text == "1")),
            "alias": Attribute(int(self.online and self.unit == "xx")),
            "uid": Attribute(f"IBM.75000000092461.{self.control_unit}.{self.unit}" if self.online else ""),
        }


class Subsystem:
    def __init__(self, qeth: dict[str, Any], dasd: dict[str, Any]) -> None:
        self._qeth = {name: Qeth(**details) for name, details in qeth.items()}
        self._dasd = {name: Dasd(**details) for name, details in dasd.items()}

    def buses(self) -> Tree:
        """`ignored` is not in real sysfs. The stand-in for cio_ignore uses it."""
        visible: Tree = {name: each.sysfs() for name, each in self._dasd.items() if not each.ignored}
        ignored = Attribute(" ".join(name for name, each in self._dasd.items() if each.ignored), self._ignore)
        return {
            "ccwgroup": {"drivers": {"qeth": {name: each.sysfs() for name, each in self._qeth.items()}}},
            "ccw": {"devices": visible, "ignored": ignored},
        }

    def _ignore(self, text: str) -> None:
        option, listed = text.split()
        for name in listed.split(","):
            self._dasd[name].ignored = option == "--add"
