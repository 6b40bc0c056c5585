# SPDX-License-Identifier: GPL-3.0-or-later
"""An untrusted folder of collected output. An audit reads only through this class, which enforces the limits."""

import codecs
import contextlib
import io
import itertools
import os
import stat
from collections.abc import Iterator
from pathlib import Path

MIB = 2**20
LARGEST_FILE = 4 * MIB
MOST_ENTRIES = 10_000


class Absent(Exception):
    """The collection does not have it. The text says what is missing."""


class Unreadable(Exception):
    """It is there, and cannot be used. The text names it and says why."""


class Folder:
    def __init__(self, location: Path) -> None:
        self.root = Path(os.path.realpath(location))

    def has(self, name: str) -> bool:
        try:
            return os.path.lexists(self._inside(name))
        except Unreadable:
            return True  # so that reading it says why not

    def is_folder(self, name: str) -> bool:
        """A link to one is not."""
        return not os.path.islink(self.root / name) and os.path.isdir(self.root / name)

    def names(self, name: str = ".") -> list[str]:
        """Without hidden ones. Empty where there is no such folder."""
        try:
            with os.scandir(self._inside(name)) as entries:
                names = [entry.name for entry in itertools.islice(entries, MOST_ENTRIES + 1)]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise Unreadable(f"{self.root / name} cannot be listed: {error.strerror}.") from None
        if len(names) > MOST_ENTRIES:
            raise Unreadable(f"{self.root / name} is over the limit of {MOST_ENTRIES:,} entries.")
        return sorted(each for each in names if not each.startswith(".") and each != "__MACOSX")

    def text(self, name: str) -> str:
        with self.open_text(name, LARGEST_FILE) as stream:
            return stream.read(LARGEST_FILE)

    def tail(self, name: str) -> str:
        with self.open(name, None) as stream:
            encoding = _encoding(stream)
            stream.seek(max(0, os.fstat(stream.fileno()).st_size - LARGEST_FILE))
            return stream.read(LARGEST_FILE).decode(encoding, "replace")

    @contextlib.contextmanager
    def open_text(self, name: str, largest: int) -> Iterator[io.TextIOWrapper]:
        with self.open(name, largest) as stream:
            yield io.TextIOWrapper(stream, _encoding(stream), "replace")

    @contextlib.contextmanager
    def open(self, name: str, largest: int | None) -> Iterator[io.BufferedReader]:
        location = self._inside(name)
        try:
            # Before opening it, since that alone can block on a FIFO or move a tape.
            status = os.lstat(location)
            if not stat.S_ISREG(status.st_mode):
                raise Unreadable(f"{name} is not a regular file, so it was not opened.")
            if largest is not None and status.st_size > largest:
                raise Unreadable(f"{name} is over the limit of {largest // MIB} MiB.")
            with open(os.open(location, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as stream:
                if not os.path.samestat(status, os.fstat(stream.fileno())):
                    raise Unreadable(f"{name} was replaced while it was being read.")
                yield stream
        except (FileNotFoundError, NotADirectoryError):
            raise Absent(f"There is no {name}.") from None
        except OSError as error:
            raise Unreadable(f"{name} cannot be read: {error.strerror or error}.") from None

    def _inside(self, name: str) -> Path:
        try:
            location = Path(os.path.realpath(self.root / name))
        except (ValueError, RecursionError):
            raise Unreadable(f"{name[:200]!r} is not a usable path.") from None
        if not location.is_relative_to(self.root):
            raise Unreadable(f"{name} leads out of the folder, so it was not followed.")
        return location


def _encoding(stream: io.BufferedReader) -> str:
    return "utf-16" if stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
