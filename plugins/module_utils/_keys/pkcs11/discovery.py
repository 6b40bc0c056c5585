# SPDX-License-Identifier: GPL-3.0-or-later
"""From a declared token to its library, slot and URI."""

from typing import Any, Dict, List, Optional, Tuple

from ..._base.cache import cached
from ..._base.errors import HostError, NotSetUp
from ..._base.facts import TokenWithKeys
from ..._base.shapes import Record
from ..._base.token_types import TYPES
from ..._system.access import Fault
from . import folders, key_records, opencryptoki, read_only, softhsm
from .token import Token

REFERENCE_OPTIONS: Dict[str, Any] = {
    "name": {"type": "str", "required": True},
    "type": {"type": "str", "choices": list(TYPES)},
    "label": {"type": "str"},
    "slot": {"type": "int"},
}
REFERENCE_LIST_OPTIONS = {
    "tokens": {"type": "list", "elements": "dict", "default": [], "no_log": False, "options": REFERENCE_OPTIONS}
}
# "raw", because conversion to text would hide that YAML read 01234567 as a number.
PIN_OPTION = {"type": "raw", "no_log": True}
LOGIN_OPTIONS: Dict[str, Any] = {**REFERENCE_OPTIONS, "user_pin": {**PIN_OPTION, "required": True}}
ROTATION_OPTIONS: Dict[str, Any] = {
    **LOGIN_OPTIONS,
    **dict.fromkeys(("so_pin", "previous_user_pin", "previous_so_pin"), PIN_OPTION),
    "prove_pin": {"type": "bool", "default": False},
}
LIST_OPTIONS: Dict[str, Any] = {
    "tokens": {"type": "list", "elements": "dict", "required": True, "no_log": False, "options": ROTATION_OPTIONS}
}


def label_of(declared: Record) -> str:
    return str(declared.get("label") or declared["name"])


def locate(declared: Record, create_files: bool = False) -> Token:
    """Without `label`, the one token of an openCryptoki type is accepted whatever its label."""
    label, kind = label_of(declared), declared.get("type")
    if kind == "softhsm":
        return softhsm.locate(label)
    if kind is None:
        matches = [token for token in all_tokens() if token.info.label == label and token.has("TOKEN_INITIALIZED")]
        if len(matches) != 1:
            raise HostError(f"{len(matches)} tokens on this host have the label {label!r}. Give the token's `type`.")
        return matches[0]
    token = opencryptoki.locate(kind, label, declared.get("slot"), create_files)
    if not token.has("TOKEN_INITIALIZED"):
        return token._replace(info=token.info._replace(label=label))
    if declared.get("label") not in (None, token.info.label):
        raise HostError(
            f"Slot {token.info.slot} holds the {token}, not {label!r}, and a new label would erase its keys. "
            f"Set `label: {token.info.label}` to use it, or add a slot in zlinux_opencryptoki_slots."
        )
    return token


def locate_ready(declared: Record) -> Token:
    token = locate(declared)
    if token.condition in ("new", "partial"):
        raise NotSetUp(f"The {token} is not set up. Run the role zlinux.crypto.pkcs11_token.")
    return token


def predict(declared: Record) -> Token:
    """The token as an earlier role would leave it."""
    if declared.get("type") == "softhsm":
        return softhsm.predict(label_of(declared))
    return opencryptoki.predict(declared.get("type") or "soft", label_of(declared))


def locate_or_predict(declared: Record, check_mode: bool) -> Token:
    try:
        return locate_ready(declared)
    except NotSetUp:
        if check_mode:
            return predict(declared)
        raise


def all_tokens(problems: Optional[List[str]] = None) -> List[Token]:
    """The tokens of every installed library. One that fails is an error, unless `problems` is there to take it."""
    found: List[Token] = []
    for kind in (opencryptoki, softhsm):
        try:
            found += [token for token in kind.tokens() if token.folder] if kind.library() else []
        except HostError as error:
            if problems is None:
                raise
            problems.append(str(error))
    return found


@cached
def present() -> Tuple[List[Token], List[str]]:
    """The tokens, and the errors of the libraries that failed."""
    problems: List[str] = []
    return all_tokens(problems), problems


def faults(token: Token) -> List[Fault]:
    outer_group = opencryptoki.GROUP if token.uses_pkcsslotd else None
    if not token.folder:
        return []
    return folders.faults(token.folder, token.group, outer_group, read_only.restricted(token.folder))


def describe_all() -> Record:
    found, problems = present()
    tokens: List[TokenWithKeys] = [
        {
            **each.describe(),
            "keys": key_records.describe(each),
            "wrong_permissions": list(map(str, faults(each))),
        }
        for each in found
    ]
    return {"tokens": tokens, "problems": problems}


def describe(declared: Record) -> Record:
    try:
        return dict(locate(declared).describe())
    except HostError as error:
        return {"condition": "damaged" if isinstance(error, folders.Damaged) else "absent", "problem": str(error)}
