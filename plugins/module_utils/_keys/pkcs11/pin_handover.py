# SPDX-License-Identifier: GPL-3.0-or-later
"""The files through which a service gets its PIN."""

import os
from typing import Dict, List, Optional, Sequence, Set

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._base.stored import TokenUse
from ..._ledger import debts, registry
from ..._system import accounts, commands, disk
from ..._system.disk import FileState
from . import pin_files, pins


def files(wanted: List[Record], pin: bytes, check_mode: bool, afresh: bool = False) -> Dict[str, Optional[FileState]]:
    contents = {each["path"]: pin_files.encode(each["format"], pin) for each in wanted if each["format"] != "sslstash"}
    unchanged = all((disk.read_state(path) or FileState()).content == content for path, content in contents.items())
    for stash in (each for each in wanted if each["format"] == "sslstash"):
        if not stash.get("tool") or not contents:
            raise HostError(f"{stash['path']} needs `tool`, and a PIN file of another format beside it.")
        # A stash can be neither read back nor made again byte for byte.
        current = disk.read_state(stash["path"]) if unchanged and not afresh else None
        contents[stash["path"]] = current.content if current else b"" if check_mode else _stashed(stash["tool"], pin)
    return {each["path"]: FileState(contents[each["path"]], 0o600, *accounts.ids(each.get("owner"))) for each in wanted}


def held(used: TokenUse) -> Set[bytes]:
    """The PINs in the readable files of one token of a registry entry."""
    readable = [each for each in used["pin_files"] if each["format"] in pin_files.FORMATS]
    states = [(each["format"], disk.read_state(each["path"])) for each in readable]
    return {pin_files.decode(form, state.content) for form, state in states if state}


def proved_pin(token_id: str, declared: Sequence[bytes] = ()) -> Optional[bytes]:
    """The token's user PIN, if one of its services has it, had it before an unfinished change, or it is `declared`."""
    uses = [used for entry in registry.services() for used in entry["tokens"] if used["id"] == token_id]
    kept = [bytes.fromhex(pin) for debt in debts.load_all() for pin in debt["pins"].get(token_id, [])]
    memory, known = pins.Memory(token_id), [*(pin for used in uses for pin in held(used)), *kept, *declared]
    return next((pin for pin in known if memory.standing(pins.USER, pin) == "proved"), None)


def _stashed(tool: str, pin: bytes) -> bytes:
    with disk.scratch("stash") as folder:
        path = os.path.join(folder, "pin.sth")
        commands.run([tool, "-c", path, "crypto", pin.decode()], hidden=[pin.decode()])
        stash = disk.read_state(path)
    if not stash or not stash.content:
        raise HostError(f"{tool} reported success, and wrote no stash.")
    return stash.content
