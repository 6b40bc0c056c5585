# SPDX-License-Identifier: GPL-3.0-or-later
"""The zcrypt driver as a desired state: now, after a reboot, and after a card's rediscovery."""

import functools
import os
import time

from ..._base import effects
from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._engine import health, transaction
from ..._engine.undo import restoring
from ..._engine.undo.steps import Step
from ..._hardware import ap, card_device, mainframe
from ..._ledger import lease, records
from ..._ledger.changes import Change
from ..._system import accounts, commands, disk, sysfs, systemd
from . import persistence, plan, settings, state
from .settings import Settings

BIND_SECONDS = 30
OPTIONS = settings.OPTIONS


def converge(change: Change, options: Record) -> Record:
    wanted = settings.parse(options)
    if ap.read_bus() is None and not mainframe.is_ibm_z():
        raise HostError(f"{mainframe.why_not_ibm_z()} It has no zcrypt driver to set up.")
    had_card = bool(ap.clear_key_cards(ap.read_cards()))
    _load_modules(change)
    machine = plan.Machine(
        ap.read_bus(), ap.read_cards(), ap.read_masks(), ap.guest_queues(), mainframe.machine()["hypervisor"]
    )
    planned = plan.make(wanted, machine, options["allow_last_card_offline"])
    change.warnings += planned.notes
    if not machine.cards:
        change.warnings.append(
            f"This host has no Crypto Express card, so RSA runs on the CPUs. {machine.outside_linux}"
        )

    gains_card = planned.gains_first_card or (not had_card and bool(ap.clear_key_cards(machine.cards)))
    _apply(change, planned.settings, gains_card)
    _converge_device(change, wanted)
    _persist(change, wanted.over(state.stored()))
    if planned.blocked:
        what = f"bring {', '.join(planned.blocked)} online"
        change.postpone("zcrypt", what, "the HMC or the Support Element, which alone can configure or repair a card")
    else:
        change.settle("zcrypt")
    # libica looks for cards once, when it is loaded.
    for unit in state.card_users() if gains_card and change.check_mode else state.started_before_card():
        prove = functools.partial(health.require_serving, unit)
        transaction.converge(change, transaction.Service(unit, {}, prove, renew_for="make it detect the cards"))
    return {"cards": ap.read_cards()}


def _load_modules(change: Change) -> None:
    """Without AP instructions the kernel refuses the card drivers. That is no failure, and no change."""
    for name in state.unloaded_modules():
        refusal = os.path.join(lease.FOLDER, f"refused-{name}.json")  # only trying shows it, so check mode is told
        if change.check_mode:
            loads = (name == "prng" or ap.read_bus() is not None) and not os.path.exists(refusal)
        else:
            change.try_out()
            loads = commands.run(["modprobe", name], check=False).status == 0
            disk.write_state(refusal, None if loads else records.as_file({}))
        if loads and change.begin(f"load the kernel module {name}", effects.LASTING):
            change.journal.record("module", name=name)
            _wait_for_bindings()


def _wait_for_bindings() -> None:
    deadline = time.monotonic() + BIND_SECONDS
    while (sysfs.read(ap.bus_path("bindings")) or "")[-1:].isdigit() and time.monotonic() < deadline:
        time.sleep(0.2)


def _apply(change: Change, wanted: Settings, gains_card: bool) -> None:
    notes_card = gains_card and not change.check_mode
    if notes_card:  # now too, in case this run ends before the restarts
        state.note_card_appeared()
    with restoring.all_or_nothing(change):
        for name, steps in wanted.mask_writes():
            inverse = ",".join({"+": "-", "-": "+"}[step[0]] + step[1:] for step in steps.split(","))
            change.write_attribute(ap.bus_path(name), inverse, steps)
            _wait_for_bindings()
        for attribute, value in wanted.bus.items():
            _put(change, ap.bus_path(attribute), value)
        for name in wanted.switches():
            _put(change, os.path.join(ap.device_path(name), "online"), int(wanted.online[name]))
    if notes_card:
        state.note_card_appeared()


def _put(change: Change, path: str, value: int) -> None:
    """In check mode a masked queue has no switch yet. It would start online."""
    change.write_attribute(path, sysfs.read(path) or "1", str(value))
    if not change.check_mode and sysfs.read(path) != str(value):
        raise HostError(f"{path} did not keep the value {value}.")


def _converge_device(change: Change, wanted: Settings) -> None:
    if wanted.device_mode is None:
        return
    after = {"group": wanted.device_group or "root", "mode": f"{wanted.device_mode:04o}"}
    change.provide_group(after["group"])
    before = card_device.describe()
    if before not in (None, after):
        change.show(ap.DEVICE, f"{before}\n", f"{after}\n")
        if change.begin(f"give {ap.DEVICE} the group {after['group']} and mode {after['mode']}"):
            change.journal.record("setting", name=ap.DEVICE, before=before, after=after)
            _put_device(after)


def _persist(change: Change, lasting: Settings) -> None:
    before = len(change.actions)
    for path, text in persistence.files(lasting).items():
        change.write_own(path, text)
    change.write_file(state.stored_path(), records.as_file(lasting.as_options()))
    if len(change.actions) > before and not change.check_mode:
        systemd.reread_units()
    transaction.enable(change, persistence.UNIT)


def _undo_device(entry: Record) -> Step:
    action = f"give {ap.DEVICE} the group {entry['before']['group']} and mode {entry['before']['mode']}"
    return Step(action, lambda: _put_device(entry["before"]), lambda: _put_device(entry["after"]))


def _put_device(wanted: Record) -> None:
    if card_device.describe() is not None:
        os.chown(ap.DEVICE, -1, accounts.group_id(wanted["group"]) or 0)
        os.chmod(ap.DEVICE, int(wanted["mode"], 8))


UNDOERS = {"device": _undo_device}
