# SPDX-License-Identifier: GPL-3.0-or-later
"""The step `pkcs11_token_restore`: a restore that also reaches the products which store the PIN themselves."""

from .._base.shapes import Record
from .._keys.certificates import installed
from .._keys.pkcs11 import discovery
from .._ledger.changes import Change
from .._stack import token_restore
from .products import PIN_STORES

OPTIONS: Record = {
    **discovery.LIST_OPTIONS,
    **installed.OPTIONS,
    "backups": {"type": "dict", "required": True},
    "archives": {"type": "dict", "default": {}},
    "password": {"type": "str", "no_log": True},
    "archive_keys": {"type": "dict", "no_log": True},
    "discard_newer": {"type": "bool", "default": False},
}


def converge(change: Change, options: Record) -> Record:
    return token_restore.restore(change, options, PIN_STORES)
