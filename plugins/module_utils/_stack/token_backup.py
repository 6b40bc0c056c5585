# SPDX-License-Identifier: GPL-3.0-or-later
"""Backing up tokens on request, and packing the backups for the controller."""

import os

from .._base import archives
from .._base.shapes import Record
from .._keys.pkcs11 import backup, discovery, folders
from .._ledger.changes import Change
from . import token_archive

OPTIONS: Record = {
    **discovery.LIST_OPTIONS,
    "dest": {"type": "path"},
    "password": {"type": "str", "no_log": True},
    "archive_keys": {"type": "dict", "no_log": True},
    "newest": {"type": "bool", "default": False},
}


def converge(change: Change, options: Record) -> Record:
    """With `newest`, the backup that a change of PIN has just left will do."""
    backup.recover(change)
    taken, packed = {}, {}
    for declared in options["tokens"]:
        token, name = discovery.locate_ready(declared), declared["name"]
        copy = next(iter(folders.backups(token.id)), None) if options["newest"] else None
        if not copy and change.begin(f"back up the {token}"):
            copy = backup.take(change, token.identity(), on_request=True)
            change.actions[-1] += f" in {os.path.dirname(copy)}"
            if len(backup.describe(copy)["master_keys"]) > 1:
                change.warnings.append(
                    f"The master key of the {token} has changed since its keys were last checked, so this backup "
                    "does not say which one wraps them. Run zlinux.crypto.site, and back up again."
                )
        taken.update({name: os.path.dirname(copy)} if copy else {})
        if copy and options["dest"] and not change.check_mode:
            packed[name] = token_archive.pack(token, copy, archives.keys_from(options["archive_keys"][name]))
    return {"backups": taken, "archives": packed}
