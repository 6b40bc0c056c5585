# SPDX-License-Identifier: GPL-3.0-or-later
"""The step `pkcs11_pin`: a rotation that also reaches the products which store the PIN themselves."""

from .._base.shapes import Record
from .._keys.pkcs11 import discovery
from .._ledger.changes import Change
from .._stack import rotation
from .products import PIN_STORES

OPTIONS: Record = {**discovery.LIST_OPTIONS, "unlock": {"type": "bool", "default": False}}


def converge(change: Change, options: Record) -> Record:
    return rotation.converge(change, options, PIN_STORES)
