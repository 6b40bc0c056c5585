# SPDX-License-Identifier: GPL-3.0-or-later
"""Putting a backup in the place of a token."""

import filecmp
import os
from typing import List, Optional, Tuple

from .._base import effects
from .._base.errors import HostError, NotSetUp, cause
from .._base.shapes import Record
from .._engine import control
from .._engine.outage import RUN_AS_BEFORE, Outage, failed_among
from .._engine.undo import restoring
from .._keys.pkcs11 import backup, discovery, folders, key_records, pins, secure_keys, setup
from .._keys.pkcs11.pins import SO, USER
from .._keys.pkcs11.setup import Wanted
from .._keys.pkcs11.token import Token
from .._ledger import journal, records, registry
from .._ledger.changes import Change
from . import restored_keys, rotation, token_archive, token_users
from .token_users import PinStores


def restore(change: Change, options: Record, stores: PinStores) -> Record:
    """`needs_site` if an archive has brought a token that no running service of this host uses yet."""
    declared = {each["name"]: each for each in options["tokens"]}
    unknown = sorted(set(options["backups"]) - set(declared))
    if unknown:
        raise HostError(f"There is no token {unknown[0]!r} to restore. The declared tokens are: {', '.join(declared)}.")
    everything = [setup.check_declaration(declared[name]) for name in options["backups"]]
    backup.recover(change)
    needs_site = False
    for wanted in everything:
        name = wanted.declared["name"]
        chosen = str(options["backups"][name])
        token, token_id = _token_in_place(change, wanted)
        if name in options["archives"]:
            copy = token_archive.unpack(change, token, token_id, wanted.declared, options)
        else:
            copy = _find(chosen, token_id, token)
        if copy:
            _restore(change, wanted, _whole(copy, chosen), options, stores)
        else:
            change.begin(f"restore the token {name} from {chosen}", effects.KEYS, effects.LASTING)
        needs_site = needs_site or (name in options["archives"] and not _is_in_use(token))
    return {"needs_site": needs_site}


def _is_in_use(token: Token) -> bool:
    users = [it for it in registry.services() if any(each["label"] == token.info.label for each in it["tokens"])]
    return any(control.find(each["unit"]).status().active for each in users)


def _token_in_place(change: Change, wanted: Wanted) -> Tuple[Token, Optional[str]]:
    """The token that the backup will replace, and its id if it has one yet."""
    try:
        token = discovery.locate(wanted.declared, create_files=not change.check_mode)
        return token, token.id if token.folder else None
    except folders.Damaged as damage:
        return discovery.predict(wanted.declared), damage.token_id
    except NotSetUp:
        if not change.check_mode:
            raise
        return discovery.predict(wanted.declared), None


def _restore(change: Change, wanted: Wanted, copy: str, options: Record, stores: PinStores) -> None:
    token, token_id = _token_in_place(change, wanted)
    about = backup.describe(copy)
    secure_keys.require_usable(token, about["master_keys"], about["taken"])
    arriving = {**token.identity(), "id": about["token"], "folder": about["source"]}
    # An archive can replace another SoftHSM token, which has its own id and folder.
    identity = (
        token.identity() if token.folder and token_id != about["token"] and not token.uses_pkcsslotd else arriving
    )
    folder = identity["folder"]
    if folder != about["source"] and os.path.isdir(about["source"]) and not _same_content(about["source"], copy):
        raise HostError(
            f"The backup belongs in {about['source']}, which now holds another token than the {token}. "
            "Move that folder away first."
        )
    outage = Outage(change, registry.consumers(token.library), failed_among(token_users.units(identity["id"])))
    is_sound = token.condition == "ready" and not token.has("SO_PIN_LOCKED")
    if is_sound and _same_content(folder, copy) and not outage.interrupted:
        return
    newer = folders.object_names(folder) - folders.object_names(copy)
    if newer and not options["discard_newer"]:
        raise HostError(
            f"The {token} has {len(newer)} keys or certificates that the backup of {about['taken']} lacks. Choose a "
            "later one, or set zlinux_restore_discard_newer. They would then remain only in a backup of today."
        )
    user_pin = _pin_of_backup(about, wanted)
    token_users.require_all_known(token.library)
    what = f"restore the backup of {about['taken']}{outage.summary}"
    waits_for = outage.missing_consent()
    if waits_for:
        change.report_pending(str(token), what, waits_for)
        return
    restored_keys.require_in_backup(copy, _certificates_in(wanted, options), outage.units)
    outage.prepare(keys_change=True)
    change.show(str(token), "", what + "\n")
    if not change.begin(f"{token}: {what}", effects.KEYS, effects.LASTING):
        return
    outage.drain()

    outage.stop()
    replaced = backup.take(change, identity, on_request=bool(newer)) if os.path.isdir(folder) else None
    change.journal.record("token", token=identity["id"], backup=replaced)
    first, keys = len(change.journal.recorded), key_records.of_id(identity["id"])
    try:
        backup.restore(change, arriving, copy, instead_of=folder)
        restored = _bring_into_use(change, wanted, user_pin)
        restored_keys.rename_token(change, identity["id"], restored)
        restored_keys.follow(change, restored, _certificates_in(wanted, options), keys, outage.units)
        if token_users.lacking(restored.id, wanted.user_pin):
            token_users.hand_over(restored.id, wanted.user_pin, stores)
        outage.start()
    except Exception as failure:
        if token.condition != "ready" or replaced is None:
            raise HostError(f"The backup is in place, but does not work yet: {cause(failure)}") from None
        outage.stop()
        backup.restore(change, identity, replaced, instead_of=arriving["folder"])
        key_records.replace_all(token, keys)
        problem = restoring.after_failure(change, journal.of_files(change.journal.recorded[first:]), outage, {})
        raise HostError(
            f"The restore of the {token} failed. {problem or RUN_AS_BEFORE} The cause: {cause(failure)}"
        ) from None


def _certificates_in(wanted: Wanted, options: Record) -> List[Record]:
    """The declared certificates whose keys are in the token, each with the token's PIN."""
    own = [each for each in options["certificates"] if (each["token"] or {}).get("name") == wanted.declared["name"]]
    return [{**each, "token": wanted.declared} for each in own]


def _bring_into_use(change: Change, wanted: Wanted, user_pin: bytes) -> Token:
    """A backup has the PINs of its day. Where the inventory knows those, the token moves on to today's."""
    token = discovery.locate_ready(wanted.declared)
    change.repair(discovery.faults(token))
    with backup.protected(change, token):
        pins.prove(token, USER, user_pin)
    earlier = {USER: user_pin} if user_pin != wanted.user_pin else {}
    so_pin = rotation.previous_pin(wanted, SO)
    if so_pin and wanted.so_pin not in (None, so_pin) and pins.Memory(token.id).standing(SO, so_pin) == "proved":
        earlier[SO] = so_pin
    if earlier:
        rotation.set_pins(change, token, wanted, earlier)
    return token


def _find(chosen: str, token_id: Optional[str], token: Token) -> str:
    """A SoftHSM token whose folder is gone has no id, and is known by its label."""

    def is_of_token(copy: str) -> bool:
        about = backup.describe(copy)
        return bool(
            about["token"] == token_id
            if token_id
            else about["label"] == token.info.label and about["token"].startswith("softhsm")
        )

    if os.path.isabs(chosen):
        candidates = [os.path.join(chosen, "folder")]
    elif chosen == "latest":
        candidates = [copy for copy in folders.backups() if folders.object_files(copy) and _is_whole(copy)]
    else:
        candidates = [copy for copy in folders.backups() if os.path.basename(os.path.dirname(copy)) == chosen]
    copy = next(filter(is_of_token, candidates), None)
    if copy is None:
        raise HostError(
            f"There is no backup {chosen!r} of the {token}. Those of this host are in {records.path('backups')}."
        )
    return copy


def _whole(copy: str, chosen: str) -> str:
    if not _is_whole(copy):
        raise HostError(f"The backup {chosen!r} was taken of a damaged token. Choose another.")
    return copy


def _is_whole(copy: str) -> bool:
    files = [*(os.path.join(copy, name) for name in folders.pin_data(copy)), *folders.object_files(copy)]
    return bool({"NVTOK.DAT", "token.object"} & set(folders.pin_data(copy))) and all(map(os.path.getsize, files))


def _same_content(folder: str, copy: str) -> bool:
    """Ignores the files that each login rewrites."""
    names = {os.path.relpath(path, top) for top in (folder, copy) for path in folders.all_files(top)}
    lasting = sorted(names - {"NVTOK.DAT", "token.object", "generation", "TOK_OBJ/IDX.TMP"})
    return filecmp.cmpfiles(folder, copy, lasting, shallow=False)[0] == lasting


def _pin_of_backup(about: Record, wanted: Wanted) -> bytes:
    """A backup that does not record its PIN gets one login attempt with the inventory's."""
    if not about["pins"]:
        return wanted.user_pin
    memory = pins.Memory(about["token"], about["pins"])
    for pin in filter(None, (wanted.user_pin, rotation.previous_pin(wanted, USER))):
        if memory.standing(USER, pin) in ("proved", "unknown"):
            return pin
    raise HostError(f"The backup of {about['taken']} has an earlier user PIN. Give that one as previous_user_pin.")
