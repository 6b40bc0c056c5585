# SPDX-License-Identifier: GPL-3.0-or-later
"""Changing or unlocking a token's PINs, as one transaction with the services that hold the user PIN.

A kill while the PINs are being set is undone by `backup.recover`. After that the token has its new PINs, and what
remains shows in the PIN files and the pending restarts.
"""

from typing import Dict, Optional

from .._base import effects
from .._base.errors import HostError, cause
from .._base.shapes import Record
from .._engine.outage import Outage, failed_among
from .._keys.pkcs11 import backup, discovery, pin_handover, pins, setup
from .._keys.pkcs11.binding import Library
from .._keys.pkcs11.pins import SO, USER, Role
from .._keys.pkcs11.setup import Wanted
from .._keys.pkcs11.token import Token
from .._ledger.changes import Change
from .._system import systemd
from . import token_users
from .token_users import PinStores


def converge(change: Change, options: Record, stores: PinStores) -> Record:
    everything = [setup.check_declaration(declared) for declared in options["tokens"]]
    backup.recover(change)
    if change.check_mode and backup.is_recovery_due():
        return {}
    for wanted in everything:
        token = discovery.locate_ready(wanted.declared)
        setup.check_lengths(wanted, token.info.min_pin, token.info.max_pin)
        (_unlock if options["unlock"] else _rotate)(change, token, wanted, stores)
    return {}


def previous_pin(wanted: Wanted, role: Role) -> Optional[bytes]:
    key = "previous_" + role.key
    return None if wanted.declared[key] is None else pins.as_bytes(wanted.declared, key)


def set_pins(change: Change, token: Token, wanted: Wanted, current: Dict[Role, bytes]) -> Record:
    """From the `current` ones, which a login has verified. Returns what `backup.put_pins_back` takes."""
    with backup.protected(change, token, sets_pins=True) as intent:
        change.journal.record("pin", token=token.id, label=token.info.label)
        for role, old in current.items():
            _replace(token, role, old, pins.as_bytes(wanted.declared, role.key))
    return intent


def _rotate(change: Change, token: Token, wanted: Wanted, stores: PinStores) -> None:
    current = _current_pins(token, wanted)
    to_set = {role: pin for role, pin in current.items() if pin != pins.as_bytes(wanted.declared, role.key)}
    if wanted.so_pin and SO not in current and pins.Memory(token.id).standing(SO, wanted.so_pin) == "unknown":
        change.warnings.append(f"The SO PIN of the {token} is not changed. To change it, give previous_so_pin.")
    hands_over = USER in current or bool(token_users.lacking(token.id, wanted.user_pin))
    outage = Outage(change, token_users.units(token.id))
    if not (hands_over or outage.interrupted):
        outage = Outage(change, [])  # no service holds the SO PIN
        if not current:
            return
    steps = [f"{'change' if role in to_set else 'verify'} the {role.title}" for role in current]
    if not _begin(change, token, " and ".join(steps) or "give the services the user PIN", outage):
        return
    with backup.protected(change, token):
        for role, pin in current.items():
            pins.prove(token, role, pin)

    systemd.reread_units()  # now, and not while the services are stopped
    outage.drain()
    outage.stop()
    intent = None
    try:
        token_users.require_all_known(token.library)
        intent = set_pins(change, token, wanted, to_set) if to_set else None
        if hands_over:
            token_users.hand_over(token.id, wanted.user_pin, stores)
        outage.start(units_changed=False)
    except Exception as failure:
        if hands_over and USER not in to_set:  # an earlier run set the PIN, so there is none to go back to
            raise HostError(
                f"The {token} has its new PIN, but its services do not work yet: {cause(failure)}"
            ) from None
        if intent:
            outage.stop()
            if USER in to_set:
                token_users.hand_over(token.id, to_set[USER], stores)
            backup.put_pins_back(change, intent)
        raise HostError(
            f"The PIN change of the {token} failed. {outage.start_again()} The cause: {cause(failure)}"
        ) from None
    if to_set:
        _back_up(change, token)


def _back_up(change: Change, token: Token) -> None:
    """So that the newest backup opens with the new PINs, and those with a leaked one can go."""
    backup.take(change, token.identity())


def _unlock(change: Change, token: Token, wanted: Wanted, stores: PinStores) -> None:
    """Also replaces a user PIN that nobody remembers."""
    resets = bool(token.failures) or pins.Memory(token.id).standing(USER, wanted.user_pin) != "proved"
    units = token_users.units(token.id)
    outage = Outage(change, units, failed_among(units))
    if not (resets or outage.interrupted or token_users.lacking(token.id, wanted.user_pin)):
        return
    if resets:
        so_pin = pins.as_bytes(wanted.declared, "so_pin")
        pins.require_unchanged(token, SO, so_pin, wanted.declared["prove_pin"])
        pins.require_tries_left(token, SO)
    if not _begin(
        change, token, "have the SO set the user PIN" if resets else "give the services the user PIN", outage
    ):
        return
    if resets:
        with backup.protected(change, token):
            pins.prove(token, SO, so_pin)
    outage.drain()
    outage.stop()
    if resets:
        with backup.protected(change, token, sets_pins=True):
            change.journal.record("pin", token=token.id, label=token.info.label)
            setup.set_user_pin(token, wanted)
            pins.prove(token, USER, wanted.user_pin, just_set=True)
    token_users.hand_over(token.id, wanted.user_pin, stores)
    outage.start()
    if resets:
        _back_up(change, token)


def _begin(change: Change, token: Token, what: str, outage: Outage) -> bool:
    token_users.require_all_known(token.library)
    token_users.require_space(token.id)
    waits_for = outage.missing_consent()
    if waits_for:
        change.report_pending(str(token), what + outage.summary, waits_for)
        return False
    change.show(str(token), "", what + outage.summary + "\n")
    outage.prepare()
    return change.begin(f"{token}: {what}{outage.summary}", effects.LASTING)


def _current_pins(token: Token, wanted: Wanted) -> Dict[Role, bytes]:
    """For each PIN of the inventory that is not verified yet, the one PIN that may be tried. It makes no login."""
    found, by_hand = {}, wanted.declared["prove_pin"]
    for role, pin in ((SO, wanted.so_pin), (USER, wanted.user_pin)):
        memory, previous = pins.Memory(token.id), previous_pin(wanted, role)
        if pin is None or memory.standing(role, pin) == "proved":
            continue
        if previous is None and role is SO and memory.standing(role, pin) == "unknown":
            continue  # an adopted token, whose SO PIN was never needed
        previous = previous or (pin if by_hand else pin_handover.proved_pin(token.id) if role is USER else None)
        if previous is None:
            raise HostError(f"Give the {role.title} that the {token} has now as previous_{role.key}.")
        standing = memory.standing(role, previous)
        if standing == "refused" or (standing == "changed" and not by_hand):
            raise HostError(
                f"previous_{role.key} is not the {role.title} that the {token} last accepted, so it was not tried. "
                "Correct it. If the PIN was changed by hand, set `prove_pin: true` on the token to allow one login."
            )
        pins.check_length(previous, role, f"the {token}", token.info.min_pin, token.info.max_pin)
        pins.require_tries_left(token, role)
        found[role] = previous
    return found


def _replace(token: Token, role: Role, old: bytes, new: bytes) -> None:
    def replace(library: Library) -> None:
        with pins.logged_in(library, token, role, old, remember=False) as session:
            session.set_pin(old, new)

    token.run(replace, writes=True)
    pins.Memory(token.id).forget_refusals(role)
    pins.prove(token, role, new)
