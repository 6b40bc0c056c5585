# SPDX-License-Identifier: GPL-3.0-or-later
"""The cards, domains and pinned master keys of the CCA and EP11 tokens, as the files that should hold them."""

import os
import re
from typing import Dict, List, NamedTuple, Optional

from .._base import master_keys, token_types
from .._base.errors import HostError
from .._base.facts import KeyedQueue
from .._base.parsers import token_conf
from .._base.shapes import Record
from .._engine.transaction import Files
from .._hardware import ap
from .._keys.pkcs11 import secure_keys
from .._keys.pkcs11.configured_slot import Slot
from .._system import commands, disk
from .._system.disk import FileState

ANY = "any"
MOST_APQNS = 256
OPTIONS = {
    "type": {"type": "str", "choices": list(token_types.SECURE), "required": True},
    "slot": {"type": "int"},
    # "raw", because conversion to text would hide that YAML read 02.0011 as a number.
    "apqns": {"type": "list", "elements": "raw"},
    "master_keys": {"type": "dict", "no_log": False},
}


class Settings(NamedTuple):
    """Null leaves one alone."""

    apqns: Optional[List[str]]
    pinned: Optional[Dict[str, str]]


class Planned(NamedTuple):
    choices: Files  # of cards and domains, which a running service has to be restarted for
    patterns: Files  # which only a process that starts compares
    slots: List[int]  # whose tokens must start with them


def parse(declared: Record) -> Settings:
    kind, pinned = token_types.of(declared["type"]), declared.get("master_keys")
    if not kind.secure:
        raise HostError(f"`apqns` and `master_keys` are for the types {' and '.join(token_types.SECURE)}.")
    if pinned is not None:
        given = {str(name).lower(): pattern for name, pattern in pinned.items() if pattern is not None}
        for unknown in set(given) - set(kind.master_keys):
            raise HostError(f"master_keys has {unknown!r}. The {kind.title} has: {', '.join(kind.master_keys)}.")
        pinned = {name: master_keys.checked(name, given[name]) for name in kind.master_keys if name in given}
    return Settings(None if declared.get("apqns") is None else _apqns(declared["apqns"]), pinned)


def plan(declarations: List[Record], slots: List[Slot]) -> Planned:
    planned = Planned({}, {}, [])
    for declared in declarations:
        wanted, slot = parse(declared), _slot(declared, slots)
        before = after = secure_keys.read_config(slot)
        if slot.type == "cca":
            environment = commands.shared_environment() if wanted.apqns is None else _cca_choice(wanted.apqns)
            queues = secure_keys.cca_queues(environment)
            if wanted.apqns is not None:
                lines = "".join(f"{name}={value}\n" for name, value in environment.items())
                _add(
                    planned.choices,
                    commands.ENVIRONMENT_FILE,
                    disk.owned(f"# Managed by zlinux.crypto\n{lines}".encode()),
                )
        else:
            if wanted.apqns is not None:
                after = token_conf.with_apqns(before, None if wanted.apqns == [ANY] else wanted.apqns)
            queues = secure_keys.ep11_queues(after.apqns)
        moves = after != before
        if moves and not queues:
            raise HostError(f"None of the apqns of slot {slot.number} is an online EP11 queue. See lszcrypt.")
        after = after if wanted.pinned is None else token_conf.with_pinned(after, wanted.pinned)
        if after != before:
            _require_file(slot)
            require_fitting(after, queues)
            _add(
                planned.choices if moves else planned.patterns,
                os.path.realpath(after.name),
                FileState(disk.encode(after.text)),
            )
        planned.slots.append(slot.number)
    return planned


def require_fitting(config: token_conf.TokenConfig, queues: List[KeyedQueue]) -> None:
    for kind, pinned in config.pinned.items():
        others = {held: names for held, names in master_keys.holders(queues, kind).items() if held != pinned}
        if others:
            raise HostError(
                f"{config.name} would pin the {master_keys.title(kind)} {pinned}, but the current one is "
                f"{master_keys.told(others)}, so the token would not start. Pin a new master key once it is active."
            )


def _apqns(written: List[object]) -> List[str]:
    if [str(each).strip().lower() for each in written] == [ANY]:
        return [ANY]
    names = []
    for each in written:
        if not isinstance(each, str):
            raise HostError(f"apqns must be text, but YAML read one as {each!r}. Put it in quotes, as in '02.0011'.")
        names.append(each.strip().lower())
        if not re.fullmatch(r"[0-9a-f]{2}\.00[0-9a-f]{2}", names[-1]):
            raise HostError(f"apqns lists {each!r}. Write a queue as lszcrypt does, such as '02.0011', or only `any`.")
    if not 1 <= len(set(names)) <= MOST_APQNS:
        raise HostError(f"apqns must list 1 to {MOST_APQNS} queues, or be `any`.")
    return sorted(set(names))


def _slot(declared: Record, slots: List[Slot]) -> Slot:
    found = [each for each in slots if each.type == declared["type"] and declared["slot"] in (None, each.number)]
    if len(found) != 1:
        raise HostError(f"{len(found)} slots match the {declared['type']} token. Say which one is meant with `slot`.")
    return found[0]


def _cca_choice(apqns: List[str]) -> Dict[str, str]:
    """IBM's library takes one card or all, and one domain or all."""
    adapters = secure_keys.cca_adapters()
    cca_cards = [card for card in ap.read_cards() if card["id"] in adapters]
    present = [ap.queue_name(card["id"], queue["domain"]) for card in cca_cards for queue in card["queues"]]
    chosen = present if apqns == [ANY] else apqns
    cards, domains = {each[:2] for each in chosen}, {each[3:] for each in chosen}
    if not set(chosen) & set(present):
        raise HostError(f"apqns names no CCA queue of this host, which has: {', '.join(present) or 'none'}.")
    any_card, any_domain = len(cards) > 1 or apqns == [ANY], len(domains) > 1
    reached = [each for each in present if (any_card or each[:2] in cards) and (any_domain or each[3:] in domains)]
    if not set(reached) <= set(chosen):
        raise HostError(
            "The CCA token uses one card or all, and one domain or all, so with these apqns it would also use "
            f"{', '.join(sorted(set(reached) - set(chosen)))}. List those too, or fewer."
        )
    return {
        secure_keys.ADAPTER: secure_keys.ANY_ADAPTER if any_card else adapters[chosen[0][:2]],
        secure_keys.DOMAIN: secure_keys.ANY_DOMAIN if any_domain else str(int(chosen[0][3:], 16)),
    }


def _require_file(slot: Slot) -> None:
    if not os.path.exists(str(slot.config_path)):
        raise HostError(f"{slot.config_path} is missing. openCryptoki ships ep11tok.conf, and from 3.19 ccatok.conf.")
    if slot.type == "cca" and not slot.confname:
        raise HostError(
            f"Slot {slot.number} has no configuration file. "
            "Give it `confname: ccatok.conf` in zlinux_opencryptoki_slots."
        )


def _add(files: Files, path: str, state: FileState) -> None:
    if files.setdefault(path, state) != state:
        raise HostError(
            f"Two tokens need different settings in {path}. All CCA tokens of a host use the same apqns. "
            "Otherwise give each slot its own `confname`."
        )
