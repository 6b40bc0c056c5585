"""A PKCS#11 library that keeps its tokens in files, laid out as openCryptoki's and SoftHSM's are."""

import contextlib
import itertools
import json
import pickle
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import constants as ck
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11 import softhsm
from ansible_collections.zlinux.crypto.plugins.module_utils._keys.pkcs11.binding import Pkcs11Error, Template, TokenInfo

PIN = "86420975"
BLANK: dict[str, Any] = {"label": "softtok", "pin": None}
HEADER_BYTES = 32
CODES = {name: code for code, name in ck.RETURN_CODES.items()}


class Store:
    """One token's folder. Like openCryptoki, it counts three wrong PINs."""

    def __init__(self, folder: Path, is_softhsm: bool) -> None:
        self.folder, self.is_softhsm = folder, is_softhsm
        self.data = folder / ("token.object" if is_softhsm else "NVTOK.DAT")
        self.logins = self.failures = 0
        self._numbers = itertools.count(1)

    def initialise(self, label: str, pin: str | None) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data.write_text(json.dumps({"label": label, "pin": pin}))

    def info(self, slot: int) -> TokenInfo:
        data = json.loads(self.data.read_text())
        flags = ["TOKEN_INITIALIZED", "USER_PIN_INITIALIZED"] if data["pin"] else []
        flags += ["USER_PIN_COUNT_LOW", "USER_PIN_FINAL_TRY", "USER_PIN_LOCKED"][: self.failures][-1:]
        serial = softhsm.serial_of(str(self.folder)) if self.is_softhsm else ""
        return TokenInfo(slot, data["label"], "lab", serial, flags, 4, 8)

    def objects(self) -> dict[int, Template]:
        files = self.folder.glob("[0-9]*.object" if self.is_softhsm else "TOK_OBJ/*")
        return {int(each.stem): pickle.loads(each.read_bytes()[HEADER_BYTES:]) for each in files}

    def add(self, template: Template) -> None:
        path = self.path_of(next(self._numbers))
        header = struct.pack(">4Q", 0, ck.CKA_CLASS, 2, template[ck.CKA_CLASS])
        header = header if self.is_softhsm else struct.pack(">I?27x", 0, template[ck.CKA_PRIVATE])
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(header + pickle.dumps(template))

    def path_of(self, handle: int) -> Path:
        return self.folder / (f"{handle}.object" if self.is_softhsm else f"TOK_OBJ/{handle:08}")

    def private_labels(self) -> list[str]:
        held = (each for each in self.objects().values() if each[ck.CKA_CLASS] == ck.CKO_PRIVATE_KEY)
        return sorted(bytes(each[ck.CKA_LABEL]).decode() for each in held)


class Session:
    def __init__(self, store: Store, may_write: bool, is_logged_in: bool = False) -> None:
        self._store, self._may_write, self._is_logged_in = store, may_write, is_logged_in
        self._objects = store.objects()

    def login(self, user_type: int, pin: bytes) -> None:
        assert user_type == ck.CKU_USER
        self._store.logins += 1
        if self._store.failures == 3:
            raise Pkcs11Error("C_Login", CODES["CKR_PIN_LOCKED"])
        if pin.decode() != json.loads(self._store.data.read_text())["pin"]:
            self._store.failures += 1
            raise Pkcs11Error("C_Login", CODES["CKR_PIN_INCORRECT"])
        self._store.failures, self._is_logged_in = 0, True

    def find(self, template: Template) -> list[int]:
        shown = {key: each for key, each in self._objects.items() if self._is_logged_in or not each[ck.CKA_PRIVATE]}
        return [handle for handle, each in shown.items() if template.items() <= each.items()]

    def read(self, handle: int, attribute: int) -> bytes | None:
        value = self._objects[handle].get(attribute)
        return bytes([value]) if isinstance(value, int) else value

    def create(self, template: Template) -> None:
        assert self._may_write
        self._store.add(template)
        self._objects = self._store.objects()

    def destroy(self, handle: int) -> None:
        assert self._may_write
        self._store.path_of(handle).unlink()
        del self._objects[handle]


class Library:
    """It stands in for `binding.Library`."""

    def __init__(self, is_softhsm: bool) -> None:
        self.is_softhsm, self.has_daemon = is_softhsm, True
        self.slots: dict[int, Store] = {}

    def __enter__(self) -> "Library":
        if not self.has_daemon:
            raise Pkcs11Error("C_Initialize", CODES["CKR_HOST_MEMORY"])
        for store in (each for each in self.slots.values() if not (self.is_softhsm or each.data.exists())):
            store.initialise(**BLANK)
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def tokens(self) -> list[TokenInfo]:
        found = [store.info(slot) for slot, store in self.slots.items() if store.data.exists()]
        return [*found, TokenInfo(99, "", "lab", "", [], 4, 255)] if self.is_softhsm else found

    def token(self, slot: int) -> TokenInfo:
        return self.slots[slot].info(slot)

    @contextlib.contextmanager
    def session(self, slot: int, write: bool = False) -> Iterator[Session]:
        yield Session(self.slots[slot], write)
