# SPDX-License-Identifier: GPL-3.0-or-later
"""The CCA and EP11 tokens: which queues each uses, and which master key wraps its keys."""

import glob
import os
from typing import Dict, List, Optional, Sequence

from ..._base import master_keys, token_types
from ..._base.errors import HostError
from ..._base.facts import KeyedQueue, MasterKeys, SecureToken
from ..._base.parsers import token_conf
from ..._hardware import ap
from ..._hardware.master_keys import read_queues
from ..._system import commands, disk
from . import folders, key_records, opencryptoki
from .configured_slot import Slot
from .token import Token

# CCA has no list in its file. Each process chooses by its environment.
ADAPTER, DOMAIN = "CSU_DEFAULT_ADAPTER", "CSU_DEFAULT_DOMAIN"
ANY_ADAPTER, ANY_DOMAIN = "DEV-ANY", "DOM-ANY"


def slots() -> List[Slot]:
    return [each for each in opencryptoki.slots_of(opencryptoki.read_config()) if each.type in token_types.SECURE]


def read_config(slot: Slot) -> token_conf.TokenConfig:
    path = str(slot.config_path)
    return token_conf.parse(path, disk.read_text(path) or "")


def cca_adapters() -> Dict[str, str]:
    """IBM's library numbers the CCA cards in the order of their ids. By id."""
    ids = [card["id"] for card in ap.read_cards() if card["mode"] == "cca"]
    return {card_id: f"CRP{number:02}" for number, card_id in enumerate(ids, 1)}


def queues_of(slot: Slot) -> List[KeyedQueue]:
    if slot.type == "cca":
        return cca_queues(commands.shared_environment())
    return ep11_queues(read_config(slot).apqns)


def cca_queues(environment: Dict[str, str]) -> List[KeyedQueue]:
    bus, adapters = ap.read_bus(), cca_adapters()
    adapter, domain = environment.get(ADAPTER, "CRP01"), environment.get(DOMAIN, str(bus and bus["domain"]))
    return [
        each
        for each in read_queues()
        if each["mode"] == "cca"
        and adapter in (ANY_ADAPTER, adapters[each["name"][:2]])
        and domain in (ANY_DOMAIN, str(int(each["name"][3:], 16)))
    ]


def ep11_queues(listed: Optional[List[str]]) -> List[KeyedQueue]:
    return [each for each in read_queues() if each["mode"] == "ep11" and (listed is None or each["name"] in listed)]


def open_changes() -> List[str]:
    """The ids of the master-key changes that pkcshsm_mk_change has begun and not finalised."""
    notes = glob.glob(os.path.join(opencryptoki.TOKEN_ROOT, "HSM_MK_CHANGE", "*"))
    return sorted({os.path.basename(path).partition("-")[0] for path in notes})


def current(token: Token) -> Optional[str]:
    """The pattern of the master key that wraps its keys. None for clear keys, and while that is not settled."""
    is_known = _is_secure(token) and not open_changes()
    return master_keys.agreed(_queues_of_token(token), _wrapping(token.type)) if is_known else None


def wrapping(token: Token, blob: bytes) -> Optional[str]:
    """The master key of a key that has just signed. Until the next change, a card accepts the previous one too."""
    queues = _queues_of_token(token) if _is_secure(token) else []
    earlier = master_keys.holders(queues, _wrapping(token.type), "old") if queues else {}
    return next((each for each in earlier if bytes.fromhex(each[2:]) in blob), None) or current(token)


def possible_patterns(token: Token) -> List[str]:
    """The master keys that may wrap the token's keys. After a change, only a login shows which one does."""
    recorded = key_records.master_keys(token).values() if _is_secure(token) else ()
    return sorted({*filter(None, [current(token)]), *recorded})


def require_usable(token: Token, patterns: Sequence[str], taken: str) -> None:
    """For a backup, which is of no use under another master key."""
    if _is_secure(token) and open_changes():
        raise HostError(f"Finalise or cancel the master-key change {open_changes()[0]} before restoring the {token}.")
    now = current(token)
    if now and patterns and now not in patterns:
        raise HostError(
            f"The backup of {taken} was taken under the {master_keys.title(_wrapping(token.type))} "
            f"{' or '.join(patterns)}, and the cards of the {token} have {now}. Its keys would not work, so nothing "
            "was restored. Choose a later backup, or have the security officer load that master key."
        )


def describe() -> MasterKeys:
    return {"queues": read_queues(), "tokens": [_described(slot) for slot in slots()], "open_changes": open_changes()}


def _described(slot: Slot) -> SecureToken:
    return {
        "slot": slot.number,
        "type": slot.type,
        "in_use": folders.was_used(slot.folder),
        "apqns": [each["name"] for each in queues_of(slot)],
        "pinned": read_config(slot).pinned,
        "wrapped_by": key_records.master_keys(opencryptoki.token_of(slot)),
    }


def _is_secure(token: Token) -> bool:
    return token_types.of(token.type).secure


def _wrapping(kind: str) -> str:
    return token_types.of(kind).master_keys[-1]


def _queues_of_token(token: Token) -> List[KeyedQueue]:
    own = [each for each in slots() if os.path.normpath(each.folder) == token.folder]
    return queues_of(own[0]) if own else []
