"""A stand-in for the PKCS#11 libraries beneath `binding.Library`, as far as PINs go. Its tokens are files.

It counts failed logins as openCryptoki does: the third in a row locks a PIN.
"""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ansible_collections.zlinux.crypto.plugins.module_utils._base.shapes import Record
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import constants as ck
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11.binding import Pkcs11Error

FACTORY_SO_PIN = "87654321"
CODES = {name: code for code, name in ck.RETURN_CODES.items()}
WHO = {ck.CKU_USER: "USER", ck.CKU_SO: "SO"}
COUNT_FLAGS = (None, "COUNT_LOW", "FINAL_TRY", "LOCKED")
WRITING = ("C_InitToken", "C_Login", "C_InitPIN", "C_SetPIN")


class Refusal(Exception):
    """Holds the name of a return code."""


def digest(pin: str | bytes) -> str:
    return hashlib.sha256(pin.encode() if isinstance(pin, str) else pin).hexdigest()


class StoredToken:
    def __init__(self, folder: Path, is_softhsm: bool = False) -> None:
        self.folder, self.is_softhsm = folder, is_softhsm
        self.file = folder / ("token.object" if is_softhsm else "NVTOK.DAT")
        self.tried: list[str] = []  # each PIN that a login or an initialisation presented
        self.is_old = False  # the user has to change the PIN that the SO has set
        self.pin_lengths = (4, 255 if is_softhsm else 8)

    def read(self) -> Record:
        if not self.file.exists():
            flags = ["SO_PIN_TO_BE_CHANGED", "USER_PIN_TO_BE_CHANGED"]
            return {"label": "", "flags": flags, "SO": digest(FACTORY_SO_PIN), "USER": None, "SO_failures": 0}
        return dict(json.loads(self.file.read_text()))

    def write(self, add: tuple[str, ...] = (), clear: tuple[str, ...] = (), **changes: Any) -> None:
        state = {**self.read(), **changes}
        state["flags"] = sorted({*state["flags"], *add} - {*clear})
        is_new = not self.file.exists()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.file.write_text(json.dumps(state))
        if is_new:
            self.folder.chmod(0o770)
            self.file.chmod(0o600 if self.is_softhsm else 0o660)

    def set_up(self, user_pin: str | None, so_pin: str = FACTORY_SO_PIN, label: str = "main") -> None:
        """By hand."""
        self.write(add=("TOKEN_INITIALIZED",), label=label, SO=digest(so_pin))
        self.write(clear=() if so_pin == FACTORY_SO_PIN else ("SO_PIN_TO_BE_CHANGED",))
        if user_pin:
            self.write(add=("USER_PIN_INITIALIZED",), clear=("USER_PIN_TO_BE_CHANGED",), USER=digest(user_pin))

    def add_key(self, name: str) -> None:
        path = self.folder / (f"{name}.object" if self.is_softhsm else f"TOK_OBJ/{name}")
        path.parent.mkdir(exist_ok=True)
        path.parent.chmod(0o770)
        path.write_text("a key")
        path.chmod(0o660)

    @property
    def keys(self) -> list[str]:
        return sorted(each.stem for each in self.folder.rglob("*") if each.is_file() and each != self.file)

    def has_pins(self, user_pin: str, so_pin: str) -> bool:
        return (self.read()["USER"], self.read()["SO"]) == (digest(user_pin), digest(so_pin))

    def failures(self, who: str = "USER") -> int:
        return int(self.read().get(f"{who}_failures", 0))

    def fail_logins(self, count: int, who: str = "USER") -> None:
        changes: Record = {f"{who}_failures": count}
        self.write(**changes)

    def log_in(self, who: str, pin: bytes) -> None:
        self.tried.append(pin.decode())
        if self.failures(who) == 3:
            raise Refusal("CKR_PIN_LOCKED")
        if self.read()[who] is None:
            raise Refusal("CKR_USER_PIN_NOT_INITIALIZED")
        is_right = digest(pin) == self.read()[who]
        self.fail_logins(0 if is_right else self.failures(who) + 1, who)
        if not is_right:
            raise Refusal("CKR_PIN_INCORRECT")

    def flags(self) -> int:
        counts = [f"{who}_PIN_{COUNT_FLAGS[self.failures(who)]}" for who in WHO.values() if self.failures(who)]
        return sum(ck.TOKEN_FLAGS[name] for name in ("RNG", *self.read()["flags"], *counts))


class TokenLibrary:
    """`before` is told of each call, with its token, and may raise."""

    def __init__(self, slots: dict[int, StoredToken], before: Callable[[str, StoredToken], None]) -> None:
        self.slots, self._before = slots, before
        self._is_writable, self._logged_in = False, ""

    def call(self, function: str, *arguments: Any) -> None:
        """A session's handle is its slot."""
        if function == "C_GetSlotList":
            arguments[2]._obj.value = len(self.slots)
            if arguments[1] is not None:
                arguments[1][:] = list(self.slots)
        elif function not in ("C_Initialize", "C_Finalize"):
            token = self.slots[arguments[0]]
            try:
                self._before(function, token)
                getattr(self, function)(token, *arguments)
            except Refusal as refusal:
                raise Pkcs11Error(function, CODES[str(refusal)]) from None

    def C_GetTokenInfo(self, token: StoredToken, _slot: int, info: Any) -> None:
        info._obj.label, info._obj.flags = token.read()["label"].encode(), token.flags()
        info._obj.min_pin, info._obj.max_pin = token.pin_lengths
        info._obj.serial = token.folder.name.encode() if token.is_softhsm and token.file.exists() else b""

    def C_OpenSession(self, _token: StoredToken, slot: int, flags: int, _data: None, _call: None, handle: Any) -> None:
        self._is_writable, self._logged_in, handle._obj.value = bool(flags & ck.CKF_RW_SESSION), "", slot

    def C_CloseSession(self, _token: StoredToken, _handle: int) -> None:
        self._logged_in = ""

    def C_InitToken(self, token: StoredToken, _slot: int, so_pin: bytes, _length: int, label: bytes) -> None:
        if token.is_softhsm:
            token.write(clear=("SO_PIN_TO_BE_CHANGED", "USER_PIN_TO_BE_CHANGED"), SO=digest(so_pin))
        else:
            token.tried.append(so_pin.decode())
            if digest(so_pin) != token.read()["SO"]:
                raise Refusal("CKR_PIN_INCORRECT")
        for path in [each for each in token.folder.rglob("*") if each.is_file() and each != token.file]:
            path.unlink()
        token.write(add=("TOKEN_INITIALIZED",), clear=("USER_PIN_INITIALIZED",), label=label.decode(), USER=None)

    def C_Login(self, token: StoredToken, _handle: int, user_type: int, pin: bytes, _length: int) -> None:
        if WHO[user_type] == "SO" and not self._is_writable:
            raise Refusal("CKR_GENERAL_ERROR")
        token.log_in(WHO[user_type], pin)
        self._logged_in = WHO[user_type]

    def C_InitPIN(self, token: StoredToken, _handle: int, pin: bytes, _length: int) -> None:
        self._require_fit(token, pin, self._logged_in == "SO")
        token.fail_logins(2 if token.failures() >= 2 else token.failures())  # an unlock leaves the final try
        token.write(add=("USER_PIN_INITIALIZED",), clear=("USER_PIN_TO_BE_CHANGED",), USER=digest(pin))
        token.write(add=("USER_PIN_TO_BE_CHANGED",) if token.is_old else ())

    def C_SetPIN(self, token: StoredToken, _handle: int, old: bytes, _old: int, new: bytes, _new: int) -> None:
        self._require_fit(token, new, bool(self._logged_in))
        if digest(old) != token.read()[self._logged_in]:
            raise Refusal("CKR_PIN_INCORRECT")
        if old == new:
            raise Refusal("CKR_PIN_INVALID")
        changes: Record = {self._logged_in: digest(new)}
        token.write(clear=(f"{self._logged_in}_PIN_TO_BE_CHANGED",), **changes)

    def _require_fit(self, token: StoredToken, pin: bytes, is_logged_in: bool) -> None:
        if not (is_logged_in and self._is_writable):
            raise Refusal("CKR_USER_NOT_LOGGED_IN")
        if not token.pin_lengths[0] <= len(pin) <= token.pin_lengths[1]:
            raise Refusal("CKR_PIN_LEN_RANGE")
