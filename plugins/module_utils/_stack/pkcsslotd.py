# SPDX-License-Identifier: GPL-3.0-or-later
"""The openCryptoki stack as a desired state: group, file permissions, slots and a running pkcsslotd."""

import os
import re
from typing import List

from .._base import effects
from .._base.errors import HostError, NotSetUp
from .._base.parsers import opencryptoki_conf
from .._base.parsers.opencryptoki_conf import Config
from .._base.shapes import Record
from .._base.token_types import OPENCRYPTOKI as KINDS
from .._engine import control, health, transaction
from .._engine.undo import restoring
from .._keys.pkcs11 import backup, folders, opencryptoki
from .._keys.pkcs11.configured_slot import Slot
from .._keys.pkcs11.opencryptoki import CONFIG, GROUP, UNIT
from .._keys.pkcs11.slots import describe_slots
from .._ledger import registry
from .._ledger.changes import Change, differs
from .._system import accounts, commands, disk, systemd
from .._system.disk import FileState
from . import slot_groups, token_settings

SLOT_SETTINGS = ("tokname", "confname", "description", "manufacturer", "tokversion", "usergroup")
SLOT_LIMIT = 1024
SLOT_OPTIONS = {
    "number": {"type": "int", "required": True},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "type": {"type": "str", "choices": list(KINDS)},
    **{name: {"type": "str"} for name in SLOT_SETTINGS},
}
OPTIONS = {
    "token_types": {"type": "list", "elements": "str", "choices": list(KINDS), "default": [], "no_log": False},
    "members": {"type": "list", "elements": "str", "default": []},
    "statistics": {"type": "bool"},
    "slots": {"type": "list", "elements": "dict", "default": [], "options": SLOT_OPTIONS},
    "token_settings": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "no_log": False,
        "options": token_settings.OPTIONS,
    },
}


def converge(change: Change, options: Record) -> Record:
    config = opencryptoki.read_config()
    if config is None or opencryptoki.library() is None:
        if not change.check_mode:
            raise NotSetUp("openCryptoki is not installed. The role zlinux.crypto.opencryptoki installs it.")
        _edit(opencryptoki_conf.parse(""), options)
        for each in options["token_settings"]:
            token_settings.parse(each)
        change.begin(f"configure and start {UNIT}", effects.SERVICES)
        return {"slots": []}

    wanted = _edit(config, options)
    require_keys_stay_reachable(config, wanted)
    unknown = [user for user in options["members"] if not accounts.user_exists(user)]
    if unknown and not change.check_mode:
        raise HostError(f"There is no user {', '.join(unknown)} to add to the group {GROUP}.")
    slot_groups.check(opencryptoki.slots_of(config), opencryptoki.slots_of(wanted), options["members"])
    settings = token_settings.plan(options["token_settings"], opencryptoki.slots_of(wanted))
    backup.recover(change)
    _converge_group(change, options["members"])
    slot_groups.provide(change, opencryptoki.slots_of(wanted))
    for path in opencryptoki.PROTECTED_FILES:
        state = disk.read_state(os.path.realpath(path))
        if state:
            change.write_file(os.path.realpath(path), state._replace(mode=0o640, uid=0, gid=accounts.group_id(GROUP)))
    declared = [slot["number"] for slot in options["slots"]]
    for ours in opencryptoki.slots_of(wanted):
        if ours.number in declared or ours.type in options["token_types"]:
            change.repair(folders.faults(ours.folder, ours.group, GROUP))
    _converge_daemon(change, FileState(disk.encode(wanted.text)), settings)
    if change.check_mode:
        return {"slots": []}

    slots = describe_slots()
    for slot in slots:
        if slot["problem"] and (slot["slot"] in declared or slot["type"] in options["token_types"]):
            change.warnings.append(f"Slot {slot['slot']} is configured but shows no token: {slot['problem']}")
    return {"slots": slots}


def _edit(config: Config, options: Record) -> Config:
    for slot in options["slots"]:
        config = _edit_slot(config, slot)
    for kind in options["token_types"]:
        if kind not in [slot.type for slot in opencryptoki.slots_of(config)]:
            number = next(free for free in [KINDS[kind].usual_slot, *range(5, SLOT_LIMIT)] if free not in config.blocks)
            config = _edit_slot(config, {"number": number, "type": kind, "state": "present"})
    # Releases without pkcsstats do not know the keyword, and their daemon would not start.
    if options["statistics"] is not None and commands.which("pkcsstats"):
        config = opencryptoki_conf.with_statistics(config, options["statistics"])
    places = [slot.folder for slot in opencryptoki.slots_of(config)]
    for shared in sorted({folder for folder in places if places.count(folder) > 1}):
        raise HostError(f"Two slots would keep their token in {shared}. Give one of them a `tokname`.")
    return config


def _edit_slot(config: Config, slot: Record) -> Config:
    number = slot["number"]
    if not 0 <= number < SLOT_LIMIT:
        raise HostError(f"A slot number must be from 0 to {SLOT_LIMIT - 1}, not {number}.")
    if slot["state"] == "absent":
        return opencryptoki_conf.without_slot(config, number)
    if slot.get("tokname") and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", slot["tokname"]):
        raise HostError(f"The tokname of slot {number} names a folder, so {slot['tokname']!r} cannot be used.")
    settings: Record = {}
    current = {each.number: each.type for each in opencryptoki.slots_of(config)}.get(number)
    if slot["type"] and slot["type"] != current:
        kind = KINDS[slot["type"]]
        # The newer storage format came with the tool that migrates to it.
        tokversion = "3.12" if commands.which("pkcstok_migrate") else None
        settings = {"stdll": kind.stdll, "confname": kind.confname, "tokversion": tokversion}
    elif current is None:
        raise HostError(f"Slot {number} does not exist yet, so it needs a `type`.")
    settings.update({name: slot[name] for name in SLOT_SETTINGS if slot.get(name) is not None})
    for name, value in settings.items():
        if value is not None:
            config = opencryptoki_conf.with_setting(config, number, name, value)
    return config


def require_keys_stay_reachable(before: Config, after: Config) -> None:
    def storage(config: Config, slot: Slot) -> object:
        return slot.type, slot.folder, config.slots[slot.number].get("tokversion")

    remaining = [storage(after, slot) for slot in opencryptoki.slots_of(after)]
    for slot in opencryptoki.slots_of(before):
        if storage(before, slot) not in remaining and folders.was_used(slot.folder):
            raise HostError(
                f"Slot {slot.number} has a token in use in {slot.folder}. Removing the slot, or changing its type, "
                "tokname or tokversion, would cut off its keys. pkcstok_migrate changes the storage format."
            )


def _converge_group(change: Change, members: List[str]) -> None:
    change.provide_group(GROUP)
    for user in sorted(members):
        change.join(user, GROUP)


def _converge_daemon(change: Change, config: FileState, settings: token_settings.Planned) -> None:
    files = {os.path.realpath(CONFIG): config, **settings.choices}
    is_changing = any(differs(path, state) for path, state in files.items())
    consumers = registry.consumers(opencryptoki.library() or "")
    running = [unit for unit in consumers if control.find(unit).status().active] if is_changing else []
    # With a client attached, stopping pkcsslotd hangs, and the new daemon does not know of that client's sessions.
    unmanaged = control.unmanaged_users("/libopencryptoki.so", consumers) if is_changing else []
    # No service is restarted for a pattern alone, so that it can be changed in the middle of a master-key change.
    only_patterns = not is_changing and systemd.status(UNIT).active

    def prove() -> None:
        _require_tokens(settings.slots if is_changing or settings.patterns else [])
        for unit in consumers:
            if control.find(unit).status().active:
                health.require_serving(unit)

    transaction.converge(
        change,
        transaction.Service(
            unit=UNIT,
            files=files if only_patterns else {**files, **settings.patterns},
            prove=prove,
            # A daemon that is merely stopped is started without disturbing anyone.
            dependents=running,
            restart_disrupts=bool(running),
            obstacle=f"these users of openCryptoki to stop: {', '.join(unmanaged)}" if unmanaged else None,
        ),
    )
    if only_patterns and settings.patterns:
        with restoring.all_or_nothing(change):
            for path, state in settings.patterns.items():
                change.write_file(path, state)
            if not change.check_mode:
                _require_tokens(settings.slots)


def _require_tokens(numbers: List[int]) -> None:
    for slot in describe_slots():
        if slot["problem"] and slot["slot"] in numbers:
            raise HostError(f"With these settings slot {slot['slot']} shows no token: {slot['problem']}")
