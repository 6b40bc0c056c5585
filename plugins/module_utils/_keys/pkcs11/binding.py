# SPDX-License-Identifier: GPL-3.0-or-later
"""A small ctypes binding to PKCS#11. It serves every token and keeps PINs out of any command line.

Use it inside `process.isolated` only: these libraries hang, crash and cache.
"""

import contextlib
import ctypes
from ctypes import byref, c_char, c_ulong, c_void_p
from typing import Any, Dict, Iterator, List, NamedTuple, Optional, Tuple, Union

from ..._base.errors import HostError
from . import constants as ck

Template = Dict[int, Union[bool, int, bytes]]

LABEL_BYTES = 32
UNAVAILABLE = c_ulong(-1).value

# Positions in CK_FUNCTION_LIST.
FUNCTIONS = {
    "C_Initialize": 0,
    "C_Finalize": 1,
    "C_GetSlotList": 4,
    "C_GetTokenInfo": 6,
    "C_GetMechanismList": 7,
    "C_InitToken": 9,
    "C_InitPIN": 10,
    "C_SetPIN": 11,
    "C_OpenSession": 12,
    "C_CloseSession": 13,
    "C_Login": 18,
    "C_CreateObject": 20,
    "C_DestroyObject": 22,
    "C_GetAttributeValue": 24,
    "C_SetAttributeValue": 25,
    "C_FindObjectsInit": 26,
    "C_FindObjects": 27,
    "C_FindObjectsFinal": 28,
    "C_SignInit": 42,
    "C_Sign": 43,
    "C_GenerateKeyPair": 59,
}


class Pkcs11Error(HostError):
    def __init__(self, function: str, code: int) -> None:
        super().__init__(function, code)
        self.function = function
        self.name = ck.RETURN_CODES.get(code, f"error 0x{code:X}")

    def __str__(self) -> str:
        return f"{self.function} returned {self.name}."


class TokenInfo(NamedTuple):
    slot: int
    label: str
    model: str
    serial: str
    flags: List[str]
    min_pin: int
    max_pin: int


class _FunctionList(ctypes.Structure):
    _fields_ = [("version", c_char * 2), ("functions", c_void_p * (max(FUNCTIONS.values()) + 1))]


class _TokenInfo(ctypes.Structure):
    _fields_ = [
        ("label", c_char * LABEL_BYTES),
        ("manufacturer", c_char * 32),
        ("model", c_char * 16),
        ("serial", c_char * 16),
        ("flags", c_ulong),
        ("session_counts", c_ulong * 4),
        ("max_pin", c_ulong),
        ("min_pin", c_ulong),
        ("memory", c_ulong * 4),
        ("versions", c_char * 4),
        ("time", c_char * 16),
    ]


class _Tagged(ctypes.Structure):
    """CK_ATTRIBUTE and CK_MECHANISM have this same layout."""

    _fields_ = [("type", c_ulong), ("value", c_void_p), ("length", c_ulong)]


class Library:
    def __init__(self, path: str) -> None:
        try:
            self._shared_object = ctypes.CDLL(path)
        except OSError as error:
            raise HostError(f"The PKCS#11 library cannot be loaded: {error}") from None
        table = ctypes.POINTER(_FunctionList)()
        self._shared_object.C_GetFunctionList(byref(table))
        self._functions = table.contents.functions

    def __enter__(self) -> "Library":
        self.call("C_Initialize", None)
        return self

    def __exit__(self, *exception: object) -> None:
        with contextlib.suppress(Pkcs11Error):
            self.call("C_Finalize", None)

    def call(self, function: str, *arguments: Any) -> None:
        # A bare int would be passed as 32 bits.
        widened = [c_ulong(argument) if isinstance(argument, int) else argument for argument in arguments]
        code = ctypes.CFUNCTYPE(c_ulong)(self._functions[FUNCTIONS[function]])(*widened)
        if code != 0:
            raise Pkcs11Error(function, code)

    def tokens(self) -> List[TokenInfo]:
        count = c_ulong()
        self.call("C_GetSlotList", 1, None, byref(count))
        slots = (c_ulong * count.value)()
        self.call("C_GetSlotList", 1, slots, byref(count))
        found = []
        for slot in slots[: count.value]:
            # A token that cannot be read is left out, as pkcsconf does. Its folder tells whether it is damaged.
            with contextlib.suppress(Pkcs11Error):
                found.append(self.token(slot))
        return found

    def token(self, slot: int) -> TokenInfo:
        info = _TokenInfo()
        self.call("C_GetTokenInfo", slot, byref(info))
        label, model, serial = (
            raw.decode("utf-8", "replace").rstrip() for raw in (info.label, info.model, info.serial)
        )
        return TokenInfo(slot, label, model, serial, ck.flag_names(info.flags), info.min_pin, info.max_pin)

    def mechanisms(self, slot: int) -> List[str]:
        """Those that matter to TLS, by name."""
        count = c_ulong()
        self.call("C_GetMechanismList", slot, None, byref(count))
        codes = (c_ulong * count.value)()
        self.call("C_GetMechanismList", slot, codes, byref(count))
        return [name for code, name in ck.TLS_MECHANISMS.items() if code in codes[: count.value]]

    def init_token(self, slot: int, so_pin: bytes, label: str) -> None:
        self.call("C_InitToken", slot, so_pin, len(so_pin), label.encode().ljust(LABEL_BYTES))

    @contextlib.contextmanager
    def session(self, slot: int, write: bool = False) -> Iterator["Session"]:
        handle = c_ulong()
        flags = ck.CKF_SERIAL_SESSION | (ck.CKF_RW_SESSION if write else 0)
        self.call("C_OpenSession", slot, flags, None, None, byref(handle))
        try:
            yield Session(self, handle.value)
        finally:
            with contextlib.suppress(Pkcs11Error):
                self.call("C_CloseSession", handle.value)


class Session:
    def __init__(self, library: Library, handle: int) -> None:
        self._library = library
        self._handle = handle

    def _call(self, function: str, *arguments: Any) -> None:
        self._library.call(function, self._handle, *arguments)

    def login(self, user_type: int, pin: bytes) -> None:
        self._call("C_Login", user_type, pin, len(pin))

    def init_pin(self, pin: bytes) -> None:
        self._call("C_InitPIN", pin, len(pin))

    def set_pin(self, old: bytes, new: bytes) -> None:
        """Log in first: without a login openCryptoki reports success and hides every private key."""
        self._call("C_SetPIN", old, len(old), new, len(new))

    def find(self, template: Template) -> List[int]:
        self._call("C_FindObjectsInit", *_pack(template))
        found: List[int] = []
        batch, count = (c_ulong * 64)(), c_ulong(1)
        while count.value:
            self._call("C_FindObjects", batch, len(batch), byref(count))
            found += batch[: count.value]
        self._call("C_FindObjectsFinal")
        return found

    def read(self, handle: int, attribute: int) -> Optional[bytes]:
        """None if the object has no such attribute, or keeps it secret."""
        query = _Tagged(attribute, None, 0)
        try:
            self._call("C_GetAttributeValue", handle, byref(query), 1)
        except Pkcs11Error as error:
            if error.name in ("CKR_ATTRIBUTE_TYPE_INVALID", "CKR_ATTRIBUTE_SENSITIVE"):
                return None
            raise
        if query.length == UNAVAILABLE:
            return None
        buffer = ctypes.create_string_buffer(query.length)
        query.value = ctypes.addressof(buffer)
        self._call("C_GetAttributeValue", handle, byref(query), 1)
        return buffer.raw[: query.length]

    def read_flag(self, handle: int, attribute: int) -> Optional[bool]:
        value = self.read(handle, attribute)
        return any(value) if value else None

    def create(self, template: Template) -> None:
        self._call("C_CreateObject", *_pack(template), byref(c_ulong()))

    def change(self, handle: int, template: Template) -> None:
        self._call("C_SetAttributeValue", handle, *_pack(template))

    def destroy(self, handle: int) -> None:
        self._call("C_DestroyObject", handle)

    def generate_key_pair(self, mechanism: int, public: Template, private: Template) -> None:
        handles = byref(c_ulong()), byref(c_ulong())
        self._call("C_GenerateKeyPair", byref(_Tagged(mechanism)), *_pack(public), *_pack(private), *handles)

    def sign(self, mechanism: int, key: int, data: bytes) -> bytes:
        self._call("C_SignInit", byref(_Tagged(mechanism)), key)
        signature = ctypes.create_string_buffer(2048)
        length = c_ulong(len(signature))
        self._call("C_Sign", data, len(data), signature, byref(length))
        return signature.raw[: length.value]


def _pack(template: Template) -> Tuple[Any, int]:
    attributes: Any = (_Tagged * len(template))()
    attributes.buffers = []  # the array holds bare addresses, so it must keep their memory alive
    for attribute, (kind, value) in zip(attributes, template.items()):
        raw = bytes([value]) if isinstance(value, bool) else bytes(c_ulong(value)) if isinstance(value, int) else value
        buffer = ctypes.create_string_buffer(raw, len(raw))
        attributes.buffers.append(buffer)
        attribute.type, attribute.value, attribute.length = kind, ctypes.addressof(buffer), len(raw)
    return attributes, len(template)
