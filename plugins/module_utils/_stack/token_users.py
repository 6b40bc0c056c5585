# SPDX-License-Identifier: GPL-3.0-or-later
"""Who uses a token, and giving each of them a new PIN."""

import os
from typing import Callable, List, Mapping

from .._base.errors import HostError
from .._base.stored import Service
from .._engine import control
from .._keys.pkcs11 import pin_handover
from .._ledger import registry
from .._system import disk

# For products that keep the PIN themselves: how to set it, by the key that their registry entries have.
PinStores = Mapping[str, Callable[[Service, bytes], None]]


def require_all_known(library: str) -> None:
    """A process does not show which of a library's tokens it uses, so any that has it loaded counts."""
    name = "/" + os.path.basename(os.path.realpath(library)).partition(".so")[0] + ".so"
    unmanaged = control.unmanaged_users(name, registry.consumers(library))
    if unmanaged:
        raise HostError(
            f"These processes have {library} loaded, and the collection does not manage them: {', '.join(unmanaged)}. "
            "With a stale PIN they could lock the token. Stop them and run again."
        )


def require_space(token_id: str) -> None:
    for used in (used for entry in registry.token_users(token_id) for used in entry["tokens"]):
        for each in used["pin_files"]:
            disk.require_space(os.path.dirname(each["path"]))


def units(token_id: str) -> List[str]:
    return [entry["unit"] for entry in registry.token_users(token_id)]


def lacking(token_id: str, pin: bytes) -> List[str]:
    """The units that have another PIN."""
    return [
        entry["unit"]
        for entry in registry.token_users(token_id)
        if any(
            used["pin_files"] and pin_handover.held(used) != {pin} for used in entry["tokens"] if used["id"] == token_id
        )
    ]


def hand_over(token_id: str, pin: bytes, stores: PinStores) -> None:
    """Gives stopped services the PIN. What can be read back is written last, and so shows that the rest is done."""
    for entry in registry.token_users(token_id):
        for name in (name for name in stores if name in entry):
            stores[name](entry, pin)
        for used in (each for each in entry["tokens"] if each["id"] == token_id):
            states = pin_handover.files(used["pin_files"], pin, check_mode=False, afresh=True)
            for each in sorted(used["pin_files"], key=lambda each: each["format"] != "sslstash"):
                disk.update(each["path"], states[each["path"]])
