# SPDX-License-Identifier: GPL-3.0-or-later
"""Slots with a `usergroup`, which pkcsslotd refuses to start with unless their group and folder are in order."""

import os
from typing import List

from .._base import token_types
from .._base.errors import HostError
from .._keys.pkcs11 import folders
from .._keys.pkcs11.configured_slot import Slot
from .._keys.pkcs11.opencryptoki import GROUP
from .._ledger.changes import Change
from .._system import accounts, commands, disk

# It came with the keyword, in 3.24.
TOOL = "pkcstok_admin"


def check(before: List[Slot], after: List[Slot], joining: List[str]) -> None:
    earlier = {slot.folder: slot.group for slot in before}
    for slot in after:
        if slot.group != earlier.get(slot.folder, GROUP):
            _require_movable(slot)
        outsiders = set(accounts.members(slot.group)) - {*accounts.members(GROUP), *joining, "root"}
        if outsiders:
            raise HostError(
                f"pkcsslotd does not start while a member of {slot.group}, the usergroup of slot {slot.number}, is "
                f"not in {GROUP}. Add {', '.join(sorted(outsiders))} to zlinux_opencryptoki_members."
            )


def provide(change: Change, slots: List[Slot]) -> None:
    """pkcsslotd makes the folder of any other slot. Ours gets its group with the repair of all token folders."""
    for slot in (each for each in slots if each.group != GROUP):
        change.provide_group(slot.group)
        if not os.path.isdir(slot.folder) and change.begin(f"create {slot.folder} for the group {slot.group}"):
            for folder in (slot.folder, os.path.join(slot.folder, "TOK_OBJ")):
                disk.make_folder(folder, 0o770)


def _require_movable(slot: Slot) -> None:
    name = os.path.basename(slot.folder)
    if not commands.which(TOOL):
        raise HostError(f"The usergroup of slot {slot.number} needs openCryptoki 3.24 or later.")
    # The package gives the lock folder of a standard token to pkcs11 at each boot.
    if slot.group != GROUP and name == token_types.of(slot.type).folder:
        raise HostError(f"Slot {slot.number} needs a `tokname` of its own for a usergroup.")
    if folders.pin_data(slot.folder) and os.stat(slot.folder).st_gid != accounts.group_id(slot.group):
        raise HostError(
            f"The token in slot {slot.number} has files of another group. Stop its users and pkcsslotd, run "
            f"`{TOOL} chown --token {name} --group {slot.group}`, and run again."
        )
