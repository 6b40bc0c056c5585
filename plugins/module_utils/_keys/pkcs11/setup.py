# SPDX-License-Identifier: GPL-3.0-or-later
"""Bringing a token from any half-done state to ready: label, SO PIN, user PIN, and one login to verify it."""

import contextlib
import functools
import os
from typing import Callable, Dict, List, NamedTuple, Optional

from ..._base import effects
from ..._base.errors import HostError, NotSetUp
from ..._base.shapes import Record
from ..._base.token_types import TYPES
from ..._ledger import records, registry
from ..._ledger.changes import Change
from . import backup, discovery, folders, pins, read_only
from .binding import LABEL_BYTES, Library, Pkcs11Error
from .pins import SO, USER
from .token import Token

FACTORY_SO_PIN = b"87654321"

INITIALISE = "initialise"
REPLACE_SO_PIN = "replace the factory SO PIN"
PROVE_SO_PIN = "verify the SO PIN"
SET_USER_PIN = "set the user PIN"
PROVE_USER_PIN = "verify the user PIN"
TOKEN_OPTIONS = {key: option for key, option in discovery.ROTATION_OPTIONS.items() if not key.startswith("previous")}
OPTIONS = {"tokens": {**discovery.LIST_OPTIONS["tokens"], "options": TOKEN_OPTIONS}}


class Wanted(NamedTuple):
    declared: Record
    user_pin: bytes
    so_pin: Optional[bytes]


def converge(change: Change, options: Record) -> Record:
    everything = [check_declaration(declared) for declared in options["tokens"]]
    backup.recover(change)
    if change.check_mode and backup.is_recovery_due():
        return {"tokens": {}}
    tokens = {wanted.declared["name"]: _converge(change, wanted).describe() for wanted in everything}
    read_only.repair(change)
    return {"tokens": tokens}


def check_declaration(declared: Record) -> Wanted:
    label = discovery.label_of(declared)
    if len(label.encode()) > LABEL_BYTES or not label.isprintable() or label != label.strip():
        raise HostError(
            f"The token label {label!r} must be at most {LABEL_BYTES} printable bytes, with no blank at either end."
        )
    so_pin = None if declared.get("so_pin") is None else pins.as_bytes(declared, "so_pin")
    wanted = Wanted(declared, pins.as_bytes(declared, "user_pin"), so_pin)
    if so_pin == FACTORY_SO_PIN:
        raise HostError(f"The so_pin of token {declared['name']!r} is the published factory PIN. Choose another.")
    if declared.get("type") in TYPES:
        check_lengths(wanted, *TYPES[declared["type"]].pin_lengths)
    return wanted


def plan(token: Token, so_standing: Optional[str], user_standing: str, prove_pin: bool) -> List[str]:
    """The steps that remain, from flags and remembered PINs alone. `so_standing` is None without an SO PIN."""
    if not token.has("TOKEN_INITIALIZED"):
        factory_so_pin = token.uses_pkcsslotd and (token.has("SO_PIN_TO_BE_CHANGED") or not token.info.flags)
        return [INITIALISE, *([REPLACE_SO_PIN] if factory_so_pin else []), SET_USER_PIN, PROVE_USER_PIN]
    steps = []
    # openCryptoki 3.8 also raises this flag over a PIN that was changed before the token was initialised.
    if token.has("SO_PIN_TO_BE_CHANGED") and so_standing in ("unknown", "changed"):
        steps.append(REPLACE_SO_PIN)
    if not token.has("USER_PIN_INITIALIZED") or token.has("USER_PIN_TO_BE_CHANGED"):
        return [*steps, SET_USER_PIN, PROVE_USER_PIN]
    if so_standing == "changed" and not steps:
        steps.append(PROVE_SO_PIN)
    if user_standing != "proved" or (prove_pin and token.failures):
        steps.append(PROVE_USER_PIN)
    return steps


def check_lengths(wanted: Wanted, shortest: int, longest: int) -> None:
    for role, pin in ((USER, wanted.user_pin), (SO, wanted.so_pin)):
        if pin is not None:
            pins.check_length(pin, role, f"token {wanted.declared['name']!r}", shortest, longest)


def _converge(change: Change, wanted: Wanted) -> Token:
    try:
        token = discovery.locate(wanted.declared, create_files=not change.check_mode)
        check_lengths(wanted, token.info.min_pin, token.info.max_pin)
    except NotSetUp:
        if not change.check_mode:
            raise
        token = discovery.predict(wanted.declared)
    change.repair(discovery.faults(token))
    steps = _remaining_steps(token, wanted)
    if INITIALISE in steps:
        _require_no_user_left_without_keys(token)
    if not steps:
        return token

    change.show(str(token), token.condition + "\n", "ready\n" + "".join(f"  {step}\n" for step in steps))
    if not change.begin(f"{token}: {', '.join(steps)}", effects.LASTING):
        return token
    earlier = folders.latest_backup(token.id) if INITIALISE in steps else None
    if earlier:
        change.warnings.append(f"The {token} is blank, but it held keys before. Their last backup is {earlier}.")
    for step in steps:
        with backup.protected(change, token, setting_up=step not in (PROVE_SO_PIN, PROVE_USER_PIN)):
            STEPS[step](token, wanted)
            token = discovery.locate(wanted.declared, create_files=True)
    if token.condition != "ready" or _remaining_steps(token, wanted):
        raise HostError(f"The {token} is still not ready. Its flags are {', '.join(token.info.flags)}.")
    return token


def _require_no_user_left_without_keys(token: Token) -> None:
    """A SoftHSM token that was made anew would have another id, which its backups do not fit."""
    for entry in registry.services():
        for used in (each for each in entry["tokens"] if each["type"] == token.type):
            same = used["id"] == token.id if token.uses_pkcsslotd else used["label"] == token.info.label
            copy = folders.latest_backup(used["id"]) if same else None
            if copy:
                backups = records.path("backups", used["id"])
                raise HostError(
                    f"The {token} is blank or gone, and {entry['unit']} needs its keys. Restore it with "
                    f"zlinux.crypto.restore_token. To give up the keys, move {backups} away."
                )


def _remaining_steps(token: Token, wanted: Wanted) -> List[str]:
    may_differ = wanted.declared["prove_pin"]
    so_standing, user_standing = None, "unknown"
    if token.has("TOKEN_INITIALIZED") and wanted.so_pin:
        so_standing = pins.require_unchanged(token, SO, wanted.so_pin, may_differ)
    if token.condition in ("ready", "locked"):
        user_standing = pins.require_unchanged(token, USER, wanted.user_pin, may_differ)
    steps = plan(token, so_standing, user_standing, may_differ)
    if set(steps) - {PROVE_USER_PIN}:
        pins.as_bytes(wanted.declared, "so_pin")
        pins.require_tries_left(token, SO)
    if steps == [PROVE_USER_PIN] or token.condition == "locked":
        pins.require_tries_left(token, USER)
    return steps


def _initialise(token: Token, wanted: Wanted) -> None:
    factory = token.uses_pkcsslotd and token.has("SO_PIN_TO_BE_CHANGED")
    so_pin = FACTORY_SO_PIN if factory else _so_pin(wanted)

    def initialise(library: Library) -> None:
        # C_InitToken erases without asking, so look again in the very process that calls it.
        if "TOKEN_INITIALIZED" in library.token(token.info.slot).flags or folders.was_used(token.folder):
            raise HostError(f"Someone else set up the {token} just now. Run again.")
        init_token = functools.partial(library.init_token, token.info.slot, so_pin, token.info.label)
        if token.uses_pkcsslotd:
            pins.attempt(library, token, SO, so_pin, init_token)
        else:
            init_token()  # sets SoftHSM's SO PIN, where openCryptoki checks it

    pins.Memory(token.id).forget_proofs()
    try:
        token.run(initialise, writes=True)
    except Pkcs11Error as error:
        if error.name != "CKR_SESSION_EXISTS":
            raise
        raise HostError(
            f"A process has a session open on the {token}, or was killed with one. Stop it, or restart pkcsslotd."
        ) from None


def _replace_so_pin(token: Token, wanted: Wanted) -> None:
    def replace(library: Library) -> None:
        with pins.logged_in(library, token, SO, FACTORY_SO_PIN, remember=False) as session:
            session.set_pin(FACTORY_SO_PIN, _so_pin(wanted))
        pins.Memory(token.id).forget_refusals(SO)

    # If the factory PIN is refused the flag was stale, and the login below tells whether the inventory is right.
    with contextlib.suppress(pins.PinRefused):
        token.run(replace, writes=True)
    _prove_so_pin(token, wanted)


def set_user_pin(token: Token, wanted: Wanted) -> None:
    def set_as_officer(pin: bytes) -> None:
        def init_pin(library: Library) -> None:
            with pins.logged_in(library, token, SO, _so_pin(wanted)) as session:
                session.init_pin(pin)

        token.run(init_pin, writes=True)

    set_as_officer(wanted.user_pin)
    if token.reread().has("USER_PIN_TO_BE_CHANGED"):
        # Older tokens want the user to change the PIN once. The flag stays until then, so a kill here is harmless.
        interim = os.urandom(token.info.max_pin).hex()[: max(token.info.min_pin, 8)].encode()
        set_as_officer(interim)

        def change_as_user(library: Library) -> None:
            with pins.logged_in(library, token, USER, interim, remember=False, just_set=True) as session:
                session.set_pin(interim, wanted.user_pin)

        token.run(change_as_user, writes=True)
    pins.Memory(token.id).forget_refusals(USER)


def _prove_so_pin(token: Token, wanted: Wanted) -> None:
    pins.prove(token, SO, _so_pin(wanted))


def _so_pin(wanted: Wanted) -> bytes:
    return pins.as_bytes(wanted.declared, "so_pin")


STEPS: Dict[str, Callable[[Token, Wanted], None]] = {
    INITIALISE: _initialise,
    REPLACE_SO_PIN: _replace_so_pin,
    PROVE_SO_PIN: _prove_so_pin,
    SET_USER_PIN: set_user_pin,
    PROVE_USER_PIN: lambda token, wanted: pins.prove(token, USER, wanted.user_pin),
}
