# SPDX-License-Identifier: GPL-3.0-or-later
"""openCryptoki's tokens: configured slots, the tokens that they show, and why one shows none."""

import os
import stat
from typing import List, Optional, Tuple

from ..._base.cache import cached
from ..._base.errors import HostError, NotSetUp
from ..._base.parsers import opencryptoki_conf
from ..._base.token_types import OPENCRYPTOKI as KINDS
from ..._system import accounts, disk, distributions, systemd
from . import empty_slots, folders, process, shared_memory
from .binding import Library, Pkcs11Error, TokenInfo
from .configured_slot import Slot
from .token import OPENCRYPTOKI_GROUP, Token, unread

CONFIG = "/etc/opencryptoki/opencryptoki.conf"
PROTECTED_FILES = ("/etc/opencryptoki/strength.conf", "/etc/opencryptoki/policy.conf")
TOKEN_ROOT = "/var/lib/opencryptoki"
GROUP = OPENCRYPTOKI_GROUP
UNIT = "pkcsslotd.service"


def library() -> Optional[str]:
    return distributions.first_existing(distributions.family().opencryptoki_libraries)


def read_config() -> Optional[opencryptoki_conf.Config]:
    text = disk.read_text(CONFIG)
    return None if text is None else opencryptoki_conf.parse(text)


def slots_of(config: Optional[opencryptoki_conf.Config]) -> List[Slot]:
    slots = []
    for number, settings in sorted(config.slots.items()) if config else []:
        stdll = settings.get("stdll", "")
        word = os.path.basename(stdll).lower().replace("libpkcs11_", "").replace("pkcs11_", "").split(".")[0]
        kind = "soft" if word == "sw" else word
        folder = settings.get("tokname") or (KINDS[kind].folder if kind in KINDS else kind)
        group, confname = settings.get("usergroup", GROUP), settings.get("confname")
        slots.append(Slot(number, stdll, kind, os.path.join(TOKEN_ROOT, folder), group, confname))
    return slots


def predict(kind: str, label: str) -> Token:
    usual = Slot(KINDS[kind].usual_slot, "", kind, os.path.join(TOKEN_ROOT, KINDS[kind].folder), GROUP)
    slot = next((slot for slot in slots_of(read_config()) if slot.type == kind), usual)
    return token_of(slot)._replace(info=unread(slot.number, label))


def tokens() -> List[Token]:
    return _start()[0]


@cached
def _start() -> Tuple[List[Token], List[str]]:
    """The tokens, and what the library told the system log as it started them."""
    if library() is None:
        raise NotSetUp("openCryptoki is not installed. Run the role zlinux.crypto.opencryptoki.")
    slots = {slot.number: slot for slot in slots_of(read_config())}
    # Loading a token that lacks this file writes a blank one over its master key.
    for slot in slots.values():
        if slot.type in KINDS and folders.was_used(slot.folder) and not _has_data(slot):
            with shared_memory.between_writes(slot.folder):
                if not _has_data(slot):
                    raise folders.Damaged("NVTOK.DAT is missing or empty", slot.folder, token_of(slot).id)

    def start() -> Tuple[List[TokenInfo], List[str]]:
        logged = empty_slots.listen()
        with Library(library() or "") as started:
            return started.tokens(), logged()

    try:
        present, logged = process.isolated(start, [GROUP, *(slot.group for slot in slots.values())])
    except Pkcs11Error as error:
        raise _explain_start_failure(error) from None
    return [token_of(slots[info.slot])._replace(info=info) for info in present if info.slot in slots], logged


def locate(kind: str, label: str, number: Optional[int], create_files: bool) -> Token:
    """Loading a token for the first time creates its files, so only `create_files` allows that."""
    slots = [slot for slot in slots_of(read_config()) if slot.type == kind and number in (None, slot.number)]
    if not slots:
        which = f"{kind} slot" if number is None else f"{kind} token in slot {number}"
        raise NotSetUp(f"{CONFIG} has no {which}. Run the role zlinux.crypto.opencryptoki.")
    if not create_files and not any(_has_data(slot) or folders.was_used(slot.folder) for slot in slots):
        raise NotSetUp(f"The {kind} token has never been used. Run the role zlinux.crypto.pkcs11_token.")
    present = [token for token in tokens() if token.info.slot in [slot.number for slot in slots]]
    if len(slots) > 1:
        present = [token for token in present if token.info.label == label]
        if len(present) != 1:
            raise HostError(
                f"Slots {', '.join(str(slot.number) for slot in slots)} are all of type {kind}, and {len(present)} of "
                f"their tokens have the label {label!r}. Say which one is meant with `slot`."
            )
    if not present:
        raise HostError(f"Slot {slots[0].number} is configured but shows no token: {explain_empty(slots[0])}")
    token = present[0]
    if not token.has("TOKEN_INITIALIZED") and folders.was_used(token.folder):
        raise folders.Damaged("its flags say that it was never initialised", str(token.folder), token.id)
    return token


def explain_empty(slot: Slot) -> str:
    if os.path.exists(os.path.join(slot.folder, "NVTOK.DAT")) and not _has_data(slot):
        return f"{slot.folder}/NVTOK.DAT is empty. The token holds no keys, so that file can be deleted."
    return empty_slots.explain(slot, _start()[1])


def has_safe_permissions(path: str) -> bool:
    status = os.stat(path)
    return (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == (0, accounts.group_id(GROUP), 0o640)


def token_of(slot: Slot) -> Token:
    path = library() or distributions.family().opencryptoki_libraries[0]
    return Token(slot.type, path, slot.group, slot.folder, unread(slot.number, ""))


def _has_data(slot: Slot) -> bool:
    path = os.path.join(slot.folder, "NVTOK.DAT")
    return os.path.isfile(path) and os.path.getsize(path) > 0


def _explain_start_failure(error: Pkcs11Error) -> HostError:
    remedy = "Run the role zlinux.crypto.opencryptoki."
    if not systemd.status(UNIT).active:
        return NotSetUp(f"pkcsslotd is not running. {remedy}")
    for path in PROTECTED_FILES:
        if os.path.exists(path) and not has_safe_permissions(path):
            return NotSetUp(f"openCryptoki refuses to start unless {path} is root:{GROUP} with mode 0640. {remedy}")
    if not os.path.exists(PROTECTED_FILES[0]):
        return HostError(f"{error} From 3.18 on, openCryptoki needs {PROTECTED_FILES[0]}; reinstall its package.")
    return HostError(f"openCryptoki does not start: {error} The reason is in the system log.")
