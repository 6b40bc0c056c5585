# SPDX-License-Identifier: GPL-3.0-or-later
"""Why a configured slot shows no token. openCryptoki drops it without an error, and tells only the system log."""

import ctypes
import os
import re
import syslog
from typing import Callable, List

from ..._base import token_types
from ..._hardware import ap, mainframe
from ..._system import accounts, logs
from .configured_slot import Slot

PIPE_BYTES = 65536
# Its level, its program and its source file.
PREFIX = re.compile(r"^.*?\busr/lib/\S+\.c ")


def listen() -> Callable[[], List[str]]:
    """In an isolated process: what it sends to the system log from now on, wherever the host keeps that."""
    reader, writer = os.pipe()
    for end in (reader, writer):
        os.set_blocking(end, False)
    os.dup2(writer, 2)
    ctypes.CDLL(None).openlog(None, syslog.LOG_PERROR, syslog.LOG_USER)

    def lines() -> List[str]:
        try:
            return os.read(reader, PIPE_BYTES).decode("utf-8", "replace").splitlines()
        except BlockingIOError:
            return []

    return lines


def explain(slot: Slot, logged: List[str]) -> str:
    kind = token_types.of(slot.type)
    if kind.ibm_z_only and not mainframe.is_ibm_z():
        return f"the {kind.title} exists only on IBM Z."
    # A token's own code names no slot, and the code that all share names a file.
    names = [re.escape(os.path.basename(each)) + r"\b" for each in (slot.stdll, kind.sources) if each]
    about_slot = re.compile("|".join([*names, "/" + re.escape(os.path.basename(slot.folder)) + "[/' :]"]))
    own = [PREFIX.sub("", line).strip()[: logs.LONGEST_LINE] for line in logged if about_slot.search(line)]
    said = " | ".join(list(dict.fromkeys(own))[: logs.MOST_LINES])
    if "dlopen" in said:
        return f"its library cannot be loaded ({said})."
    causes = [f'openCryptoki logged: "{said}".'] if said else []
    causes += _visible_faults(slot, kind)
    needs = f" It needs {kind.needs}." if kind.needs else ""
    if causes:
        return " ".join(causes) + needs
    return (
        f"{slot.stdll} did not start, and logged no reason.{needs} A damaged {slot.folder}, or a pkcsslotd that "
        "started before the slot was added, has the same effect."
    )


def _visible_faults(slot: Slot, kind: token_types.TokenType) -> List[str]:
    """The faults for which a token logs nothing, or not in every release."""
    faults = []
    if kind.secure and not any(ap.usable(card) and card["mode"] in kind.card_modes for card in ap.read_cards()):
        faults.append(
            f"No card in {kind.model} mode is online. z/VM's shared (APVIRT) cards do not support secure keys."
        )
    if slot.confname and not os.path.exists(slot.config_path or ""):
        faults.append(f"{slot.config_path} is missing.")
    if os.path.isdir(slot.folder) and os.stat(slot.folder).st_gid != accounts.group_id(slot.group):
        faults.append(f"{slot.folder} must have the group {slot.group}.")
    return faults
