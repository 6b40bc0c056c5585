# SPDX-License-Identifier: GPL-3.0-or-later
"""CPACF: the functions that this machine runs, and the counters of their use."""

import contextlib
import os
import socket
import struct
from typing import Dict, List, Optional, Tuple

from .._base import generations
from .._base.errors import HostError
from .._base.facts import Cpacf, CpacfAbility, Cpacfstats
from .._base.parsers import cpacfstats
from .._base.shapes import Record
from .._system import commands, sysfs
from . import libica, mainframe

# Each function's instruction and function code, and the rows of icainfo that show it, in new and old releases.
FUNCTIONS = {
    "DES": ("km", 1, ("DES-CBC", "DES")),
    "3DES": ("km", 3, ("3DES-CBC", "TDES-192")),
    "AES-128": ("km", 18, ("AES-CBC", "AES-128")),
    "AES-192": ("km", 19, ("AES-CBC", "AES-192")),
    "AES-256": ("km", 20, ("AES-CBC", "AES-256")),
    "SHA-1": ("kimd", 1, ("SHA-1",)),
    "SHA-224": ("kimd", 2, ("SHA-224",)),
    "SHA-256": ("kimd", 2, ("SHA-256",)),
    "SHA-384": ("kimd", 3, ("SHA-512",)),
    "SHA-512": ("kimd", 3, ("SHA-512",)),
    "SHA-3": ("kimd", 33, ("SHA3-256",)),
    "GHASH": ("kimd", 65, ("GHASH",)),
    "ECC": ("kdsa", 9, ("ECDSA-SIGN",)),
}
DAEMON_SOCKET = "/run/cpacfstatsd_socket"
# Its messages: protocol version, kind and counter, then a command in a query, or a state and a value in an answer.
QUERY, MESSAGE = struct.Struct("=IIII"), struct.Struct("=IIIiQ")
PROTOCOL, ANSWER, PAI_USER, ENABLED = 2, 1, 6, 1
# By their number in those messages.
SIGNING_COUNTERS = dict(
    enumerate((f"KDSA-ECDSA-SIGN-P{bits}{key}" for key in ("", "-PROTECTED-KEY") for bits in (256, 384, 521)), 131)
)


def describe() -> Cpacf:
    try:
        counted = counters()
    except HostError as error:
        counted = {"counters": None, "pai": None, "hotplug": None, "problem": str(error)}
    has_pai = os.path.isdir(sysfs.path("bus/event_source/devices/pai_crypto"))
    return {**capabilities(), "cpacfstats": counted, "pai_supported": has_pai}


def counters() -> Cpacfstats:
    """The counters in their current state. Enabling them is left to the administrator."""
    shown = cpacfstats.parse(commands.run(["cpacfstats"], timeout=30).stdout)
    return {"counters": shown["counters"], "pai": shown["pai"], "hotplug": shown["hotplug"], "problem": None}


def signatures() -> Dict[str, int]:
    """The PAI counters of ECDSA in user programs, from the daemon that `cpacfstats` asks."""
    try:
        with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as stream:
            link.settimeout(30)
            link.connect(DAEMON_SOCKET)
            link.sendall(QUERY.pack(PROTOCOL, 0, PAI_USER, 0))
            answers = list(MESSAGE.iter_unpack(stream.read()))
    except (OSError, struct.error) as error:
        raise HostError(f"cpacfstatsd does not answer: {error}") from None
    # The first tells the state of them all, and the last whether a CPU was added.
    if {answer[:2] for answer in answers} != {(PROTOCOL, ANSWER)} or answers[0][2:4] != (PAI_USER, ENABLED):
        raise HostError("cpacfstatsd gives no PAI counters.")
    return {SIGNING_COUNTERS[each[2]]: each[4] for each in answers[1:-1] if each[2] in SIGNING_COUNTERS}


def capabilities() -> CpacfAbility:
    """A machine's type says what CPACF could do, and not whether its ciphers have been enabled."""
    source, functions = _functions()
    measured = source in ("sysfs", "icainfo")
    return {"functions": functions, "source": source, "enabled": "AES-128" in (functions or []) if measured else None}


def from_icainfo(rows: Dict[str, Record], machine_type: Optional[str]) -> List[str]:
    """One row stands for all AES key lengths, and before libica 3.6 a yes for ECDSA may mean a card."""
    possible = generations.cpacf_of(machine_type)

    def runs(function: str, row: Optional[Record]) -> bool:
        if row is None:
            return False
        if row["static"] is not None:
            return bool(row["static"])
        return bool(row["hardware"]) and (function != "ECC" if possible is None else function in possible)

    return [
        function
        for function, (_instruction, _code, names) in FUNCTIONS.items()
        if any(runs(function, rows.get(name)) for name in names)
    ]


def _functions() -> Tuple[Optional[str], Optional[List[str]]]:
    if _query("km") is not None:
        shown = [name for name, (query, code, _rows) in FUNCTIONS.items() if (_query(query) or 0) >> 127 - code & 1]
        return "sysfs", shown
    machine_type = mainframe.machine()["machine_type"]
    with contextlib.suppress(HostError):  # libica's own facts say why
        found = libica.capabilities()
        if not found["self_test_failed"]:
            return "icainfo", from_icainfo(found["functions"], machine_type)
    by_type = generations.cpacf_of(machine_type)
    return None if by_type is None else "machine type", by_type


def _query(instruction: str) -> Optional[int]:
    """128 bits, the leftmost for function code 0."""
    try:
        with open(sysfs.path(f"devices/system/cpu/cpacf/{instruction}_query_raw"), "rb") as stream:
            return int.from_bytes(stream.read(16).ljust(16, b"\0"), "big")
    except OSError:
        return None
