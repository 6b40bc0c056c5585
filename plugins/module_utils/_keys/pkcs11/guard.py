# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs before a service starts or reloads, and stops it unless the token takes the service's PIN.

A server retries a stale PIN at every start, and three tries lock a token. The guard tries it once and remembers.
"""

import contextlib
import sys
from typing import Callable

from ..._base.errors import HostError
from ..._base.stored import Service
from ..._ledger import records, registry
from ..._system import disk
from . import pin_files, pins, shared_memory, token
from .binding import Pkcs11Error
from .token import Token

# Python itself ends with 1 or 2 when it cannot run a program.
CANNOT_TELL, REFUSED = 2, 3
REHEARSAL = "--rehearse"


def check(service: Service) -> None:
    _each_pin(service, lambda held, pin: pins.prove(held, pins.USER, pin))
    if any(used["type"] != "softhsm" for used in service["tokens"]):
        shared_memory.label_all()


def admits(service: Service, by_login: bool = True) -> bool:
    """Whether the server may log in to its tokens. Without a login, only what is known already counts."""
    try:
        _each_pin(service, _require_clean)
        if by_login:
            check(service)
    except (HostError, OSError):
        return False
    return True


def _require_clean(held: Token, pin: bytes) -> None:
    pins.require_proved(held, pin)
    if held.failures:
        raise HostError(f"A login to the {held} has failed.")


def refusal_note(unit: str) -> str:
    return records.path("refused", unit + ".json")


def main() -> int:
    unit = sys.argv[1]
    if unit == REHEARSAL:
        return _rehearse()
    try:
        service = registry.service(unit)
        if service is None:
            raise HostError(f"{registry.path(unit)} is missing.")
    except HostError as error:
        sys.stderr.write(f"The PIN guard does not know the tokens of {unit}: {error}\n")
        return CANNOT_TELL
    for used in (each for each in service["tokens"] if each["type"] != "softhsm"):
        shared_memory.drop_if_stale(str(used["folder"]))
    try:
        check(service)
    except (HostError, OSError) as error:
        sys.stderr.write(f"zlinux.crypto kept {unit} from logging in to its token: {error}{_advice(service, error)}\n")
        with contextlib.suppress(OSError):
            records.save(refusal_note(unit), {})
        return REFUSED
    disk.remove(refusal_note(unit))
    return 0


def _advice(service: Service, error: Exception) -> str:
    """Without its daemon, openCryptoki says only CKR_HOST_MEMORY."""
    does_not_start = isinstance(error, Pkcs11Error) and error.function == "C_Initialize"
    if does_not_start and any(used["type"] != "softhsm" for used in service["tokens"]):
        return " Check that pkcsslotd runs: see `systemctl status pkcsslotd`."
    return ""


def _rehearse() -> int:
    """Runs everything but the login. A refusal is a fault of the host, and shows that the guard works."""
    for service in registry.services():
        with contextlib.suppress(HostError, OSError):
            _each_pin(service, pins.require_proved)
    return 0


def _each_pin(service: Service, use: Callable[[Token, bytes], None]) -> None:
    for used in service["tokens"]:
        found = set()
        for pin_file in (each for each in used["pin_files"] if each["format"] in pin_files.FORMATS):
            with open(pin_file["path"], "rb") as stream:
                found.add(pin_files.decode(pin_file["format"], stream.read()))
        for pin in found:
            use(token.from_identity(used), pin)
