# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs before a service starts or reloads, and stops it unless the token takes the service's PIN.

A server retries a stale PIN at every start, and three tries lock a token. The guard tries it once and remembers.
"""

import sys

from ..._base.errors import HostError
from ..._ledger import registry
from . import pin_files, pins, token


def check(unit: str) -> None:
    service = registry.service(unit)
    if service is None:
        raise HostError(f"{registry.path(unit)} is missing. Run zlinux.crypto.site.")
    for used in service["tokens"]:
        found = set()
        for pin_file in (each for each in used["pin_files"] if each["format"] in pin_files.FORMATS):
            with open(pin_file["path"], "rb") as stream:
                found.add(pin_files.decode(pin_file["format"], stream.read()))
        for pin in found:
            pins.prove(token.from_identity(used), pins.USER, pin)


def main() -> int:
    unit = sys.argv[1]
    try:
        check(unit)
    except (HostError, OSError) as error:
        sys.stderr.write(f"zlinux.crypto kept {unit} from logging in to its token: {error}\n")
        return 1
    return 0
