# SPDX-License-Identifier: GPL-3.0-or-later
"""The generations of IBM Z, and what each added to CPACF. LinuxONE shares their type numbers."""

from typing import List, Optional

# Oldest first, since type numbers do not sort by age. ECC is ECDSA and ECDH on P-256, P-384 and P-521, and X25519.
GENERATIONS = (
    ("z990", ("2084", "2086"), ("DES", "3DES", "SHA-1")),
    ("z9", ("2094", "2096"), ("AES-128", "SHA-256")),
    ("z10", ("2097", "2098"), ("AES-192", "AES-256", "SHA-224", "SHA-384", "SHA-512")),
    ("z196", ("2817", "2818"), ("GHASH",)),
    ("zEC12", ("2827", "2828"), ()),
    ("z13", ("2964", "2965"), ()),
    ("z14", ("3906", "3907"), ("SHA-3",)),
    ("z15", ("8561", "8562"), ("ECC",)),
    ("z16", ("3931", "3932"), ()),
    ("z17", ("9175", "9176"), ()),
)


def generation(machine_type: Optional[str]) -> Optional[str]:
    return next((name for name, types, _added in GENERATIONS if machine_type in types), None)


def cpacf_of(machine_type: Optional[str]) -> Optional[List[str]]:
    """The functions that the machine has when CPACF is enabled. None for a type that is not known."""
    functions: List[str] = []
    for _name, types, added in GENERATIONS:
        functions += added
        if machine_type in types:
            return functions
    return None
