# SPDX-License-Identifier: GPL-3.0-or-later
"""The safety net under every write to a token: free space, a copy of its folder, and a note of intent."""

import contextlib
import glob
import os
import shutil
from typing import Dict, Iterator, List, Optional

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._ledger import records
from ..._ledger.changes import Change
from ..._system import access, commands, disk
from . import backup_pruning, folders, key_records, pins, read_only, secure_keys, softhsm
from .process import Crashed
from .token import Token, unasked

COPY_ATTEMPTS = 5


@contextlib.contextmanager
def protected(change: Change, token: Token, setting_up: bool = False, sets_pins: bool = False) -> Iterator[Record]:
    """The note stays if the work is cut short, for `recover` to find. Work that `sets_pins` is all or nothing."""
    disk.require_space(token.folder or softhsm.token_root())
    copy = _present_copy(change, token) if token.folder and os.path.isdir(token.folder) else None
    change.journal.record("token", token=token.id, backup=copy)
    intent: Record = {"token": token.identity(), "backup": copy, "setting_up": setting_up, "sets_pins": sets_pins}
    if token.folder is None:
        intent["siblings"] = softhsm.token_folders()
    records.save(_intent_path(), intent)
    try:
        yield intent
    except Exception as error:
        if sets_pins:
            _repair(change, intent)
        elif isinstance(error, HostError) and not isinstance(error, Crashed):
            _finish(intent)
        raise
    _finish(intent)
    # Any later login can damage the token, and a new key would then be in no backup.
    if copy and folders.object_names(token.folder) - folders.object_names(copy):
        take(change, token.identity())
    # A run with many keys must not fill the disk before its end. A change of PIN may still need its copy.
    if not sets_pins and len(_numbers_taken(change, token.id)) >= 2 * backup_pruning.KEPT:
        backup_pruning.prune(token.id)


def recover(change: Change) -> None:
    """Repairs a token after one of our own writes to it was killed."""
    intent = records.load(_intent_path())
    if intent and change.begin(f"recover token {intent['token']['label']!r} from an interrupted change"):
        _repair(change, intent)


def put_pins_back(change: Change, intent: Record) -> None:
    """`intent` is what `protected` gave to the work that set them."""
    records.save(_intent_path(), intent)
    _repair(change, intent)


def restore(change: Change, identity: Record, copy: str, instead_of: Optional[str] = None) -> None:
    """The whole folder, objects too. No process may have the token's library loaded.

    `instead_of` is the folder of another SoftHSM token with this label, which goes. It must have been backed up.
    """
    disk.require_space(identity["folder"], _size(copy))
    intent = {"token": identity, "backup": copy, "setting_up": False, "restoring": True, "instead_of": instead_of}
    records.save(_intent_path(), intent)
    _repair(change, intent)


def take(change: Change, identity: Record, on_request: bool = False) -> str:
    """Returns the copy of the folder. Those taken `on_request` are never pruned."""
    token_id, folder = identity["id"], identity["folder"]
    disk.require_space(records.ROOT, _size(folder))
    home = records.path("backups", token_id, f"{change.run.id}-{max(_numbers_taken(change, token_id), default=0) + 1}")
    about = {"token": token_id, "label": identity["label"], "source": folder, "taken": records.now()}
    keys = sorted({each["fingerprint"] for each in key_records.of_id(token_id).values() if "fingerprint" in each})
    about.update(on_request=on_request, pins=pins.Memory(token_id).record, keys=keys)
    records.save(f"{home}/backup.json", {**about, "master_keys": secure_keys.possible_patterns(unasked(identity))})
    draft, copy = os.path.join(home, "incomplete"), os.path.join(home, "folder")
    for _attempt in range(COPY_ATTEMPTS):
        commands.run(["cp", "--archive", "--no-target-directory", os.path.realpath(folder), draft])
        # A server's login empties the token's file for an instant.
        if all(os.path.getsize(os.path.join(draft, name)) for name in folders.pin_data(draft)):
            break
    for path in (*folders.all_files(draft), draft):
        disk.sync(path)
    os.rename(draft, copy)
    return copy


def describe(copy: str) -> Record:
    about = records.load(os.path.join(os.path.dirname(copy), "backup.json"))
    if about is None or not os.path.isdir(copy):
        raise HostError(f"{os.path.dirname(copy)} is not a backup: it must hold backup.json and folder.")
    return {"label": None, "on_request": False, "pins": None, "master_keys": [], "keys": [], **about}


def describe_all() -> List[Record]:
    described = ((copy, describe(copy)) for copy in folders.backups())
    return [
        {
            **{key: about[key] for key in ("token", "label", "taken", "on_request", "master_keys")},
            "name": os.path.basename(os.path.dirname(copy)),
            "path": os.path.dirname(copy),
            "objects": len(folders.object_files(copy)),
        }
        for copy, about in described
    ]


def is_recovery_due() -> bool:
    return os.path.exists(_intent_path())


def _numbers_taken(change: Change, token_id: str) -> List[int]:
    """Those of this run's backups that are still there."""
    homes = glob.glob(glob.escape(records.path("backups", token_id, change.run.id)) + "-*")
    return [int(number) for number in (each.rpartition("-")[2] for each in homes) if number.isdigit()]


def _present_copy(change: Change, token: Token) -> str:
    """The run's last backup serves again if nothing has changed, as after a login that only signed."""
    for copy in folders.backups(token.id)[:1]:
        about = describe(copy)
        is_own = os.path.basename(os.path.dirname(copy)).startswith(change.run.id + "-")
        if is_own and about["pins"] == pins.Memory(token.id).record and _contents(copy) == _contents(str(token.folder)):
            return copy
    return take(change, token.identity())


def _contents(folder: str) -> Dict[str, Optional[str]]:
    return {os.path.relpath(path, folder): disk.read_text(path) for path in folders.all_files(folder)}


def _intent_path() -> str:
    # One is enough: the host lock lets one token change at a time, and each change recovers first.
    return records.path("token-change.json")


def _touched_folders(intent: Record) -> List[str]:
    if "siblings" in intent:
        return [folder for folder in softhsm.token_folders() if folder not in intent["siblings"]]
    return [folder for folder in [intent["token"]["folder"]] if os.path.isdir(folder)]


def _finish(intent: Record) -> None:
    if intent["token"]["type"] == "softhsm":
        for folder in _touched_folders(intent):
            for fault in folders.faults(folder, intent["token"]["group"]):
                access.correct(fault)
    read_only.apply()
    disk.remove(_intent_path())


def _repair(change: Change, intent: Record) -> None:
    """Unless a restore was asked for, it never removes or replaces an object."""
    identity, copy = intent["token"], intent["backup"]
    if intent.get("restoring"):
        if intent.get("instead_of") not in (None, identity["folder"]) and os.path.isdir(intent["instead_of"]):
            shutil.rmtree(intent["instead_of"])
        _reset(identity["folder"], copy)
        disk.remove(folders.shared_memory(identity["folder"]))
        _recall_pins(identity["id"], copy)
    for folder in [] if intent.get("restoring") else _touched_folders(intent):
        if intent["setting_up"] and not folders.object_files(folder):
            # Half a PIN change leaves normal flags and no PIN that works. With no keys at stake, redo the step.
            take(change, {**identity, "folder": folder})
            _reset(folder, copy)
            pins.Memory(identity["id"]).forget_proofs()
        elif intent.get("sets_pins") and folders.object_names(folder) <= folders.object_names(copy):
            # A new PIN wraps the same master key, so the objects stay readable. Had someone added one since, the
            # token would be in working order, and its earlier files would hand out that object's name again.
            for name in folders.pin_data(copy):
                _restore_file(os.path.join(copy, name), os.path.join(folder, name))
            _recall_pins(identity["id"], copy)
        elif copy:
            _refill_emptied_files(folder, copy)
    _finish(intent)


def _recall_pins(token_id: str, copy: str) -> None:
    remembered = describe(copy)["pins"]
    if remembered:
        pins.Memory(token_id, remembered).save()
    else:
        disk.remove(pins.Memory(token_id).location)


def _size(folder: str) -> int:
    return sum(os.lstat(path).st_size + 4096 for path in folders.all_files(folder))


def _reset(folder: str, copy: Optional[str]) -> None:
    if copy is None:
        shutil.rmtree(folder)
        return
    for path in folders.all_files(folder):
        os.unlink(path)
    # A backup can have the SELinux label of our own folder, which no confined server may read.
    without_labels = ["--archive", "--no-preserve=context,xattr"]
    commands.run(["cp", *without_labels, "--no-target-directory", copy, os.path.realpath(folder)])


def _refill_emptied_files(folder: str, copy: str) -> None:
    """Both libraries truncate a file and then write it, at every login too."""
    for saved in folders.all_files(copy):
        path = os.path.join(folder, os.path.relpath(saved, copy))
        if os.path.isfile(path) and os.path.getsize(path) == 0 and os.path.getsize(saved) > 0:
            _restore_file(saved, path)


def _restore_file(saved: str, path: str) -> None:
    state = disk.read_state(saved)
    disk.write_state(path, disk.inherit(state and state._replace(context=None), disk.read_state(path)))
