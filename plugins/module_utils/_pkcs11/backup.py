# SPDX-License-Identifier: GPL-3.0-or-later
"""The safety net under every write to a token: free space, a copy of its folder, and a note of intent."""

import contextlib
import glob
import os
import shutil
from typing import Iterator, List, Optional

from .. import _commands, _files, _state
from .._change import Change
from .._errors import HostError
from .._state import Record
from . import folders, pins, softhsm
from .process import Crashed
from .token import Token


@contextlib.contextmanager
def protected(change: Change, token: Token, setting_up: bool = False) -> Iterator[None]:
    """The note stays if the work is cut short, for `recover` to find."""
    _files.require_space(token.folder or softhsm.token_root())
    copy = _copy(change, token.id, token.folder) if token.folder and os.path.isdir(token.folder) else None
    change.journal.record("token", token=token.id, backup=copy)
    intent: Record = {"token": token.identity(), "backup": copy, "setting_up": setting_up}
    if token.folder is None:
        intent["siblings"] = softhsm.token_folders()
    _state.save(_intent_path(), intent)
    try:
        yield
    except HostError as error:
        if not isinstance(error, Crashed):
            _finish(intent)
        raise
    _finish(intent)


def recover(change: Change) -> None:
    """Mends what a kill in the middle of one of our own writes left. It never removes or replaces an object."""
    intent = _state.load(_intent_path())
    if intent is None or not change.begin(f"recover token {intent['token']['label']!r} from an interrupted change"):
        return
    identity = intent["token"]
    for folder in _touched_folders(intent):
        if intent["setting_up"] and not folders.object_files(folder):
            # Half a PIN change leaves normal flags and no PIN that works. With no keys at stake, redo the step.
            _copy(change, identity["id"], folder)
            _reset(folder, intent["backup"])
            pins.Memory(identity["id"]).forget_proofs()
        elif intent["backup"]:
            _refill_emptied_files(folder, intent["backup"])
    _finish(intent)


def is_recovery_due() -> bool:
    return os.path.exists(_intent_path())


def _intent_path() -> str:
    # One is enough: the host lock lets one token change at a time, and each change recovers first.
    return _state.path("token-change.json")


def _touched_folders(intent: Record) -> List[str]:
    if "siblings" in intent:
        return [folder for folder in softhsm.token_folders() if folder not in intent["siblings"]]
    return [folder for folder in [intent["token"]["folder"]] if os.path.isdir(folder)]


def _finish(intent: Record) -> None:
    if intent["token"]["type"] == "softhsm":
        for folder in _touched_folders(intent):
            folders.share_with_group(folder)
    _files.remove(_intent_path())


def _copy(change: Change, token_id: str, folder: str) -> str:
    _files.require_space(_state.ROOT, sum(os.lstat(path).st_size + 4096 for path in folders.all_files(folder)))
    earlier = glob.glob(_state.path("backups", token_id, change.run.id + "-*"))
    home = _state.path("backups", token_id, f"{change.run.id}-{len(earlier) + 1}")
    _state.save(os.path.join(home, "backup.json"), {"token": token_id, "source": folder, "taken": _state.now()})
    draft, copy = os.path.join(home, "incomplete"), os.path.join(home, "folder")
    _commands.run(["cp", "--archive", "--no-target-directory", os.path.realpath(folder), draft])
    _commands.run(["sync", draft, *folders.all_files(draft)])
    os.rename(draft, copy)
    return copy


def _reset(folder: str, copy: Optional[str]) -> None:
    if copy is None:
        shutil.rmtree(folder)
        return
    for path in folders.all_files(folder):
        os.unlink(path)
    _commands.run(["cp", "--archive", "--no-target-directory", copy, os.path.realpath(folder)])


def _refill_emptied_files(folder: str, copy: str) -> None:
    """Both libraries truncate a file and then write it, at every login too."""
    for saved in folders.all_files(copy):
        path = os.path.join(folder, os.path.relpath(saved, copy))
        if os.path.isfile(path) and os.path.getsize(path) == 0 and os.path.getsize(saved) > 0:
            _files.write_state(path, _files.read_state(saved))
