# SPDX-License-Identifier: GPL-3.0-or-later
"""The XML files that a running Liberty server would start with."""

import glob
import os
import re
from typing import Iterator, List

from ..._system import processes


def documents(pids: List[int]) -> Iterator[str]:
    """None if these processes are not Liberty's."""
    for pid in pids:
        server = re.search(r"/ws-server\.jar\0([^\0]+)", processes.read(pid, "cmdline"))
        users = re.search(r"(?:^|\0)WLP_USER_DIR=([^\0]+)", processes.read(pid, "environ"))
        if server and users:
            folder = os.path.join(users.group(1), "servers", server.group(1))
            yield os.path.join(folder, "server.xml")
            yield from sorted(glob.glob(glob.escape(folder) + "/configDropins/*/*.xml"))
