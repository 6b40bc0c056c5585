# SPDX-License-Identifier: GPL-3.0-or-later
"""Having a server check a new configuration before any of its files is replaced."""

import contextlib
import os
import re
from typing import Dict, Mapping, Optional, Sequence

from .._base.errors import HostError
from .._ledger import lease
from .._system import commands, disk
from .._system.disk import FileState


def require_valid(
    unit: str, command: Sequence[str], files: Mapping[str, Optional[FileState]], main: Optional[str]
) -> None:
    """Runs `command` on candidates that refer to one another in place of the live files."""
    regular = {path: state for path, state in files.items() if state and not state.link}
    with disk.scratch("candidate", lease.FOLDER) as stage, contextlib.ExitStack() as cleanup:
        candidates = {path: os.path.join(stage, str(number)) for number, path in enumerate(regular)}
        if main and os.path.realpath(main) in candidates:
            # Beside it, because relative paths start there.
            candidates.update(dict.fromkeys((os.path.realpath(main), main), main + ".zlinux-candidate"))
            cleanup.callback(disk.remove, candidates[main])
        for path, state in regular.items():
            text = _renamed(state.content.decode("utf-8", "surrogateescape"), candidates)
            disk.write_state(candidates[path], FileState(disk.encode(text), mode=0o600))
        checked = commands.run([_renamed(word, candidates) for word in command], check=False)
    if checked.status != 0:
        complaint = _renamed(checked.complaint, {candidate: path for path, candidate in candidates.items()})
        raise HostError(f"The new configuration of {unit} is not valid, so nothing was changed: {complaint}")


def _renamed(text: str, paths: Dict[str, str]) -> str:
    choices = "|".join(map(re.escape, sorted(paths, key=len, reverse=True)))
    return re.sub(rf"(?:{choices})(?![\w/-]|\.\w)", lambda found: paths[found.group()], text) if paths else text
