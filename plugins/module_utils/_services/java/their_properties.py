# SPDX-License-Identifier: GPL-3.0-or-later
"""The administrator's own file of security properties. A JVM reads only one, so ours has to carry it."""

import os
import re
from typing import Dict, NamedTuple, Optional
from urllib.parse import unquote

from ..._base.errors import HostError
from ..._system import commands
from . import jdks
from .own_options import SECURITY_FILE


class Theirs(NamedTuple):
    path: str
    replaces: bool  # the runtime's whole file, as after ==
    properties: Optional[Dict[str, str]]  # None if the service cannot read it, which Java ignores

    @property
    def is_private(self) -> bool:
        return os.path.exists(self.path) and not os.stat(self.path).st_mode & 0o004


def read(value: str, jdk: jdks.Jdk, user: Optional[str]) -> Theirs:
    """As the service's user, who can name any file there, and must not get a copy of one that only root reads."""

    def text_of(path: str) -> Optional[str]:
        done = commands.run(commands.as_user(user, ["cat", "--", path]), check=False)
        return done.raw.decode("latin-1") if done.status == 0 else None

    written = re.sub("^=", "", value).replace("${java.home}", jdk.home)
    path = unquote(re.sub("^file:/*", "/", written)) if written.startswith("file:") else written
    if not os.path.isabs(path) or "$" in path:
        raise HostError(
            f"The service has -D{SECURITY_FILE}={value}, whose properties would be lost. Make that an absolute path."
        )
    is_there = text_of(path) is not None
    return Theirs(path, value.startswith("="), jdks.read_properties(path, jdk.home, text_of) if is_there else None)
