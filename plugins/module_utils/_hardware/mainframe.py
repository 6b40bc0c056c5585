# SPDX-License-Identifier: GPL-3.0-or-later
"""The machine, and the `hardware` block that every `_info` module returns."""

import os
import platform

from .._base.cache import cached
from .._base.facts import Hardware, Mainframe
from .._base.parsers import sysinfo
from .._system import disk
from . import ap, libica

MACHINE_FIELDS = ("machine_type", "generation", "hypervisor", "lpar_name")


def is_ibm_z() -> bool:
    return platform.machine() == "s390x"


def why_not_ibm_z() -> str:
    return f"This host is {platform.machine()}, not IBM Z."


@cached
def machine() -> Mainframe:
    text = disk.read_text("/proc/sysinfo")
    found = sysinfo.parse(text) if text else {}
    kind, generation, hypervisor, lpar = map(found.get, MACHINE_FIELDS)
    return {"machine_type": kind, "generation": generation, "hypervisor": hypervisor, "lpar_name": lpar}


def memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def describe() -> Hardware:
    return {
        "architecture": platform.machine(),
        "ibm_z": is_ibm_z(),
        "cards": ap.read_cards(),
        "libica_counters": libica.used_counters(),
    }
