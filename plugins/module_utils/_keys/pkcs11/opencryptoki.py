# SPDX-License-Identifier: GPL-3.0-or-later
"""openCryptoki's tokens: configured slots, the tokens that they show, and why one shows none."""

import ctypes
import os
import stat
from typing import List, NamedTuple, Optional

from ..._base.cache import once_per_look
from ..._base.errors import HostError, NotSetUp
from ..._base.parsers import opencryptoki_conf
from ..._hardware import mainframe
from ..._system import accounts, disk, distributions, systemd
from . import folders, process
from .binding import Pkcs11Error
from .token import Token, unread

CONFIG = "/etc/opencryptoki/opencryptoki.conf"
PROTECTED_FILES = ("/etc/opencryptoki/strength.conf", "/etc/opencryptoki/policy.conf")
TOKEN_ROOT = "/var/lib/opencryptoki"
GROUP = "pkcs11"
UNIT = "pkcsslotd.service"


class Kind(NamedTuple):
    stdll: str
    folder: str
    usual_slot: int
    confname: Optional[str]
    needs: str


KINDS = {
    "ica": Kind("libpkcs11_ica.so", "lite", 1, None, "IBM Z and libica"),
    "cca": Kind("libpkcs11_cca.so", "ccatok", 2, "ccatok.conf", "IBM's CCA host library and a CCA coprocessor"),
    "soft": Kind("libpkcs11_sw.so", "swtok", 3, None, "an OpenSSL that allows its algorithms, which FIPS mode may not"),
    "ep11": Kind("libpkcs11_ep11.so", "ep11tok", 4, "ep11tok.conf", "IBM's EP11 host library and an EP11 coprocessor"),
}


class Slot(NamedTuple):
    number: int
    stdll: str
    type: str  # a key of KINDS, or the library's own word (tpm, icsf)
    folder: str
    group: str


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
        slots.append(Slot(number, stdll, kind, os.path.join(TOKEN_ROOT, folder), settings.get("usergroup", GROUP)))
    return slots


def predict(kind: str, label: str) -> Token:
    usual = Slot(KINDS[kind].usual_slot, "", kind, os.path.join(TOKEN_ROOT, KINDS[kind].folder), GROUP)
    slot = next((slot for slot in slots_of(read_config()) if slot.type == kind), usual)
    return _token(slot)._replace(info=unread(slot.number, label))


@once_per_look
def tokens() -> List[Token]:
    if library() is None:
        raise NotSetUp("openCryptoki is not installed. Run the role zlinux.crypto.opencryptoki.")
    slots = {slot.number: slot for slot in slots_of(read_config())}
    # Loading a token that lacks this file writes a blank one over its master key.
    for slot in slots.values():
        if slot.type in KINDS and folders.was_used(slot.folder) and not _has_data(slot):
            raise folders.Damaged("NVTOK.DAT is missing or empty", slot.folder, _token(slot).id)
    try:
        present = _token(Slot(0, "", "soft", "", GROUP)).run(lambda lib: lib.tokens())
    except Pkcs11Error as error:
        raise _explain_start_failure(error) from None
    return [_token(slots[info.slot])._replace(info=info) for info in present if info.slot in slots]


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
    """The library tells only syslog why it dropped a slot."""
    if slot.type in ("ica", "ep11") and not mainframe.is_ibm_z():
        return f"the {slot.type.upper()} token exists only on IBM Z."
    try:
        problem = process.isolated(lambda: _load_problem(slot.stdll), GROUP)
    except process.Crashed as crash:
        problem = str(crash)
    if problem:
        return f"its library cannot be loaded ({problem})."
    if os.path.exists(os.path.join(slot.folder, "NVTOK.DAT")) and not _has_data(slot):
        return f"{slot.folder}/NVTOK.DAT is empty. The token holds no keys, so that file can be deleted."
    needs = f" It needs {KINDS[slot.type].needs}." if slot.type in KINDS else ""
    if os.path.isdir(slot.folder) and os.stat(slot.folder).st_gid != accounts.group_id(slot.group):
        needs += f" Recent releases need {slot.folder} to have the group {slot.group}."
    return (
        f"{slot.stdll} loads but did not start.{needs} A damaged {slot.folder}, or a pkcsslotd that started before "
        "the slot was added, has the same effect. The reason is in the system log."
    )


def has_safe_permissions(path: str) -> bool:
    status = os.stat(path)
    return (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == (0, accounts.group_id(GROUP), 0o640)


def _token(slot: Slot) -> Token:
    path = library() or distributions.family().opencryptoki_libraries[0]
    return Token(slot.type, path, slot.group, slot.folder, unread(slot.number, ""))


def _has_data(slot: Slot) -> bool:
    path = os.path.join(slot.folder, "NVTOK.DAT")
    return os.path.isfile(path) and os.path.getsize(path) > 0


def _load_problem(stdll: str) -> Optional[str]:
    beside_api = os.path.join(os.path.dirname(os.path.realpath(library() or "")), "stdll", stdll)
    try:
        ctypes.CDLL(beside_api if os.path.exists(beside_api) else stdll, mode=os.RTLD_LAZY)
    except OSError as error:
        return str(error)
    return None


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
