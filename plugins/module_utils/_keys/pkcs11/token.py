# SPDX-License-Identifier: GPL-3.0-or-later
"""A token on this host: where it is, and what its flags say."""

import os
from typing import TYPE_CHECKING, Any, Callable, List, Mapping, NamedTuple, Optional, TypeVar
from urllib.parse import quote

from ..._base import cache
from ..._base.shapes import Record
from ..._base.stored import TokenUse
from . import process
from .binding import Library, TokenInfo

if TYPE_CHECKING:  # the PIN guard's bundle has this module, and not the shapes
    from ..._base.facts import TokenState

Result = TypeVar("Result")

OPENCRYPTOKI_GROUP = "pkcs11"
FAILURE_FLAGS = ("USER_PIN_COUNT_LOW", "USER_PIN_FINAL_TRY", "USER_PIN_LOCKED")


class Token(NamedTuple):
    type: str
    library: str
    group: str  # its users must belong to it
    folder: Optional[str]  # None for a SoftHSM token that does not exist yet
    info: TokenInfo

    def __str__(self) -> str:
        return f"{self.type} token {self.info.label!r}"

    @property
    def uses_pkcsslotd(self) -> bool:
        return self.type != "softhsm"

    @property
    def groups(self) -> List[str]:
        return groups_of(self.type, self.group)

    @property
    def id(self) -> str:
        """Names the token in the host's records. Unlike a slot number or a label, it never changes."""
        if self.uses_pkcsslotd:
            return "opencryptoki-" + quote(os.path.basename(self.folder or ""), safe="")
        return "softhsm-" + (self.info.serial or "new")

    @property
    def uri(self) -> str:
        return "pkcs11:token=" + quote(self.info.label, safe="")

    @property
    def failures(self) -> List[str]:
        return [flag for flag in FAILURE_FLAGS if self.has(flag)]

    @property
    def condition(self) -> str:
        return condition_of(self.info.flags)

    def has(self, flag: str) -> bool:
        return flag in self.info.flags

    def key_uri(self, label: str) -> str:
        return f"{self.uri};object={quote(label, safe='')};type=private"

    def run(self, work: Callable[[Library], Result], writes: bool = False) -> Result:
        def with_library() -> Result:
            with Library(self.library) as library:
                return work(library)

        return process.isolated(with_library, self.groups, writes)

    def reread(self) -> "Token":
        info = self.run(lambda library: library.token(self.info.slot))
        if self.info.flags and info.flags != self.info.flags:
            cache.forget_all()  # or a later step would miss a failed login, and cause another
        return self._replace(info=info)

    def identity(self) -> Record:
        """Enough for `from_identity` to reach the token again."""
        place = {"type": self.type, "library": self.library, "group": self.group, "folder": self.folder}
        return {**place, "id": self.id, "slot": self.info.slot, "label": self.info.label}

    def describe(self) -> "TokenState":
        return {
            "type": self.type,
            "library": self.library,
            "group": self.group,
            "folder": self.folder,
            "id": self.id,
            "slot": self.info.slot,
            "label": self.info.label,
            "model": self.info.model,
            "serial": self.info.serial,
            "flags": self.info.flags,
            "uri": self.uri,
            "condition": self.condition,
        }


def condition_of(flags: List[str]) -> str:
    if "TOKEN_INITIALIZED" not in flags:
        return "new"
    if "USER_PIN_LOCKED" in flags:
        return "locked"
    return "ready" if "USER_PIN_INITIALIZED" in flags and "USER_PIN_TO_BE_CHANGED" not in flags else "partial"


def unread(slot: int, label: str) -> TokenInfo:
    """Stands for a token whose library has not been asked."""
    return TokenInfo(slot, label, model="", serial="", flags=[], min_pin=0, max_pin=0)


def unasked(identity: Mapping[str, Any]) -> Token:
    info = unread(identity["slot"], identity["label"])
    return Token(identity["type"], identity["library"], identity["group"], identity["folder"], info)


def from_identity(identity: TokenUse) -> Token:
    return unasked(identity).reread()


def groups_of(token_type: str, group: str) -> List[str]:
    """Those that a token's users need. A slot's own group comes on top of openCryptoki's."""
    return [group] if token_type == "softhsm" else list(dict.fromkeys([OPENCRYPTOKI_GROUP, group]))
