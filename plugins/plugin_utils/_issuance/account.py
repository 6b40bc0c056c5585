# SPDX-License-Identifier: GPL-3.0-or-later
"""The ACME account's key: from a variable or a file, or made on first use."""

from pathlib import Path

from .. import _throwaway
from .._declared import key_material
from .._errors import InputError, at
from .._files import write
from .._inventory import issuers
from .._inventory.resolver import Inventory

IN_VARIABLE = "zlinux_acme_account_key_pem"


def stored_key(inventory: Inventory) -> str | None:
    """None if there is none yet, and one can be made and kept."""
    if text := inventory.secret(IN_VARIABLE):
        with at(IN_VARIABLE):
            return key_material.private_key(text.encode(), None)[0]
    path = issuers.acme(inventory).account_key
    with at(f"zlinux_acme_account_key: {path}"):
        data = inventory.files.optional(path)
        if data is None and _throwaway.holds(Path(path)):
            raise InputError(
                "there is no such file, and a new one would be thrown away with this job. Make a key with `openssl "
                f"genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256`, and give its text as {IN_VARIABLE}."
            )
        return None if data is None else key_material.private_key(data, None)[0]


def provide_key(inventory: Inventory) -> str:
    """Only one host of a run may call it at a time."""
    pem = stored_key(inventory)
    if pem is None:
        pem = key_material.new_key()
        write(Path(issuers.acme(inventory).account_key).expanduser().absolute(), pem, mode=0o600)
    return pem
