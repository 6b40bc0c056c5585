# SPDX-License-Identifier: GPL-3.0-or-later
"""Which files of a web server's configuration name a path, without asking the server, which may be stopped."""

import os
import re
from typing import Iterator

from . import disk

LARGEST_FILE = 1024 * 1024
NOT_READ = re.compile(r"-available$|(~|\.(bak|old|orig|save|dpkg-\w+|rpm\w+|disabled))$")


def naming(path: str, main: str, changed_after: float = 0) -> Iterator[str]:
    """`main` is the server's main file. The folder of its package is searched, or else the folder of that file."""
    line = re.compile(rf"(?m)^[^#\n]*{re.escape(path)}")
    root = "/".join(main.split("/")[:3]) if main.startswith("/etc/") and main.count("/") > 2 else os.path.dirname(main)
    for folder, inner, names in os.walk(root):
        inner[:] = [each for each in inner if not NOT_READ.search(each)]
        for file in (os.path.join(folder, each) for each in sorted(names) if not NOT_READ.search(each)):
            is_read = os.path.isfile(file) and os.path.getsize(file) < LARGEST_FILE
            is_new = is_read and max(os.stat(file).st_ctime, os.lstat(file).st_ctime) > changed_after
            yield from [file] if is_new and line.search(disk.read_text(file) or "") else []
