# SPDX-License-Identifier: GPL-3.0-or-later
"""The few lines of a log that say why a service failed."""

import os
import re
from typing import List, Optional

from . import commands, disk

MOST_LINES, LONGEST_LINE, MOST_BYTES = 4, 400, 32768
# The ids of IBM's errors, the levels of web servers, httpd's errno before it has a log, and any server's taken port.
ERROR = re.compile(r"\b[A-Z]{3,5}\d{4}E\b|[\[:](emerg|alert|crit|error)\]|^\(\d+\)[A-Z]|Address already in use")
# openCryptoki complains of every slot, so its lines are the first to go where there are too many.
ASIDE = re.compile(r"usr/lib/\S+\.c\b")
NOISE = re.compile(
    "|".join(
        (
            # openCryptoki tries the library of every slot, also of those without hardware.
            r"dlopen\(|DL_Load|Error loading (shared )?library:? 'lib(csulcca|ep11|ica)",
            r"^(Starting|Started|Stopping|Stopped|Reloading|Reloaded|Failed to start) ",
            r": (Deactivated successfully|Succeeded|Consumed |Failed with result|Scheduled restart)",
            r"Picked up \w+_OPTIONS:",  # a JVM repeats them, with any password
            r"AH00558|[\[:](notice|info|debug)\]|^Action '|error log may have more information",
        )
    )
)


def telling(text: str) -> List[str]:
    """The first error is usually the cause, and the last line what ended the program."""
    lines = [line for line in dict.fromkeys(map(str.strip, text.splitlines())) if line and not NOISE.search(line)]
    lines = [line for line in lines if ERROR.search(line)] or lines
    if len(lines) > MOST_LINES:
        lines = [line for line in lines if not ASIDE.match(line)] or lines
    few = lines if len(lines) <= MOST_LINES else [*lines[: MOST_LINES // 2], *lines[-MOST_LINES // 2 :]]
    return [commands.without_secrets(line)[:LONGEST_LINE] for line in few]


def indented(lines: List[str]) -> str:
    return "".join("\n  " + line for line in lines)


class File:
    """The lines that are added to a log file after this object is created."""

    def __init__(self, path: Optional[str]) -> None:
        self._path = path or ""
        self._size = self._present_size()

    def added_to(self, message: str) -> str:
        size = self._present_size()
        written = size - self._size if size >= self._size else size  # it may have been rotated
        lines = [line for line in telling(disk.tail(self._path, min(written, MOST_BYTES))) if line not in message]
        return f"{message}\nFrom {self._path}:{indented(lines)}" if lines else message

    def _present_size(self) -> int:
        return os.path.getsize(self._path) if os.path.isfile(self._path) else 0
