# SPDX-License-Identifier: GPL-3.0-or-later
"""Logging in without ever locking a PIN. Every login of the collection goes through `attempt`."""

import contextlib
import fcntl
import functools
import hashlib
import os
from typing import Callable, Iterator, NamedTuple, Optional

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._ledger import records
from ..._system import disk
from . import constants as ck
from .binding import Library, Pkcs11Error, Session
from .token import Token

# As slow as openCryptoki's own PIN hash, which lies on the same disk.
HASH_ROUNDS = 100000


class Role(NamedTuple):
    key: str
    title: str
    flag_prefix: str
    user_type: int


USER = Role("user_pin", "user PIN", "USER_PIN_", ck.CKU_USER)
SO = Role("so_pin", "SO PIN", "SO_PIN_", ck.CKU_SO)


class PinRefused(HostError):
    """The token does not have this PIN."""


class Memory:
    """Salted hashes of the PINs that a token accepted or refused."""

    def __init__(self, token_id: str, as_of: Optional[Record] = None) -> None:
        """`as_of` is an earlier `record`, which `save` makes the current one."""
        self.location = records.path("tokens", token_id, "pins.json")
        self.record = (
            as_of
            or records.load(self.location)
            or {
                "salt": os.urandom(16).hex(),
                "rounds": HASH_ROUNDS,
                "proved": {},
                "refused": {USER.key: [], SO.key: []},
            }
        )

    def standing(self, role: Role, pin: bytes) -> str:
        """One of: proved (the token accepted it), refused, changed (it accepted another PIN), unknown."""
        proved, refused = self.record["proved"].get(role.key), self.record["refused"][role.key]
        if proved is None and not refused:
            return "unknown"
        digest = self._digest(pin)
        if digest == proved:
            return "proved"
        if digest in refused:
            return "refused"
        return "changed" if proved else "unknown"

    def note(self, role: Role, pin: bytes, accepted: bool) -> None:
        digest = self._digest(pin)
        proved, refused = self.record["proved"], self.record["refused"]
        if accepted and proved.get(role.key) == digest:
            return
        refused[role.key] = [other for other in refused[role.key] if other != digest]
        if accepted:
            proved[role.key] = digest
        else:
            refused[role.key].append(digest)
            if proved.get(role.key) == digest:
                del proved[role.key]
        self.save()

    def forget_proofs(self) -> None:
        if self.record["proved"]:
            self.record["proved"] = {}
            self.save()

    def forget_refusals(self, role: Role) -> None:
        """Once we have set the PIN ourselves, what the token refused before says nothing."""
        if self.record["refused"][role.key]:
            self.record["refused"][role.key] = []
            self.save()

    def save(self) -> None:
        records.save(self.location, self.record)

    def _digest(self, pin: bytes) -> str:
        return _slow_hash(pin, self.record["salt"], self.record["rounds"])


@functools.lru_cache(maxsize=8)
def _slow_hash(pin: bytes, salt: str, rounds: int) -> str:
    return hashlib.pbkdf2_hmac("sha512", pin, bytes.fromhex(salt), rounds).hex()


def as_bytes(declared: Record, key: str) -> bytes:
    """Checks what can be checked of a PIN without a token."""
    pin = declared.get(key)
    owner = f"The {key} of token {declared['name']!r}"
    if pin is None or pin == "":
        raise HostError(f"{owner} is needed, but is not set.")
    if not isinstance(pin, str):
        raise HostError(
            f"{owner} is not text: YAML read it as a number or another type, which can change its digits. "
            "Put it in quotes."
        )
    if not pin.isprintable() or pin != pin.strip():
        raise HostError(f"{owner} has a line break or control character in it, or a blank at one end.")
    return pin.encode()


def check_length(pin: bytes, role: Role, owner: str, shortest: int, longest: int) -> None:
    """A PIN of the wrong length costs a login attempt like any other wrong PIN."""
    if not shortest <= len(pin) <= longest:
        raise HostError(f"The {role.title} for {owner} must be {shortest} to {longest} bytes long. It was not tried.")


def require_unchanged(token: Token, role: Role, pin: bytes, may_differ: bool = False) -> str:
    """Stops at a PIN that was refused, or that is not the verified one. Returns its standing otherwise."""
    memory = Memory(token.id)
    standing = memory.standing(role, pin)
    if standing == "refused":
        raise _refusal(token, role, memory, "on an earlier login attempt, so it was not tried again")
    if standing == "changed" and not may_differ:
        raise HostError(
            f"The {role.key} in the inventory is not the one that the {token} last accepted, so it was not tried. "
            "Restore the earlier value. To change a PIN, run zlinux.crypto.rotate_pin. If the token "
            "was already given this PIN by hand, set `prove_pin: true` on it to allow one login."
        )
    return standing


def require_proved(token: Token, pin: bytes) -> None:
    """Refuses a PIN that no login has verified. Call it before a service is given the PIN."""
    if require_unchanged(token, USER, pin) != "proved":
        raise HostError(f"The user PIN of the {token} has not been verified. Run the role zlinux.crypto.pkcs11_token.")
    require_tries_left(token, USER)


def require_tries_left(token: Token, role: Role) -> None:
    slot = token.info.slot
    if token.has(role.flag_prefix + "LOCKED"):
        remedy = (
            "The keys are intact. Run zlinux.crypto.unlock_pin."
            if role is USER
            else "It cannot be unlocked. Restore a backup with zlinux.crypto.restore_token."
        )
        raise HostError(f"The {role.title} of the {token} is locked. {remedy}")
    if token.has(role.flag_prefix + "FINAL_TRY"):
        raise HostError(
            f"One more wrong {role.title} would lock the {token}, so no login was tried. Stop whatever uses a wrong "
            f"PIN, then log in to slot {slot} once by hand with the right one, which resets the count."
            + (" zlinux.crypto.unlock_pin does that too." if role is USER else "")
        )


def attempt(
    library: Library, token: Token, role: Role, pin: bytes, use_pin: Callable[[], None], just_set: bool = False
) -> None:
    """Lets `use_pin` present the PIN to the token once, if that is safe, and remembers a refusal.

    A PIN that the SO has `just_set` may take the final try, which is where an unlock leaves the count.
    """
    with _one_at_a_time(token):
        memory = Memory(token.id)
        if memory.standing(role, pin) == "refused":
            raise _refusal(token, role, memory, "on an earlier login attempt, so it was not tried again")
        token = token._replace(info=library.token(token.info.slot))
        check_length(pin, role, f"the {token}", token.info.min_pin, token.info.max_pin)
        if not just_set:
            require_tries_left(token, role)
        try:
            use_pin()
        except Pkcs11Error as error:
            if error.name != "CKR_PIN_INCORRECT":
                raise
            memory.note(role, pin, accepted=False)
            raise _refusal(token, role, memory, "just now, and it will not be tried again") from None


@contextlib.contextmanager
def logged_in(
    library: Library, token: Token, role: Role, pin: bytes, remember: bool = True, just_set: bool = False
) -> Iterator[Session]:
    """`remember` is off for a PIN that is about to be replaced."""
    with library.session(token.info.slot, write=True) as session:

        def login() -> None:
            session.login(role.user_type, pin)
            if remember:
                Memory(token.id).note(role, pin, accepted=True)

        attempt(library, token, role, pin, login, just_set)
        yield session


def prove(token: Token, role: Role, pin: bytes, just_set: bool = False) -> None:
    """One login from a new process."""

    def login(library: Library) -> None:
        with logged_in(library, token, role, pin, just_set=just_set):
            pass

    token.run(login, writes=True)


def _refusal(token: Token, role: Role, memory: Memory, when: str) -> PinRefused:
    return PinRefused(
        f"The {token} refused this {role.title} {when}. Set {role.key} in the inventory to the PIN that the token "
        f"has, and run zlinux.crypto.site. If the token has since been given this PIN, delete {memory.location}."
    )


@contextlib.contextmanager
def _one_at_a_time(token: Token) -> Iterator[None]:
    """Not the host lock: the guard logs in while a module that holds it waits for the service to start."""
    folder = records.path("tokens", token.id)
    records.prepare()
    disk.make_folder(folder)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
