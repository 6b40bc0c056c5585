# SPDX-License-Identifier: GPL-3.0-or-later
"""The archives on the controller that zlinux_restore_backups names."""

from ...module_utils._base import archives as sealed
from ...module_utils._base.shapes import Record
from .._errors import at
from . import settings
from .resolver import Inventory


def password(inventory: Inventory) -> str | None:
    return inventory.secret("zlinux_backup_password")


def archives(inventory: Inventory) -> dict[str, str]:
    """Their text, by token. Any other value stands for a backup on the host."""
    found = {}
    for name, chosen in (settings.value("zlinux_restore_backups", inventory.variable) or {}).items():
        path = str(chosen).strip()
        with at(f"zlinux_restore_backups.{name}: {path}"):
            data = inventory.files.required(path) if path.endswith(sealed.ENDING) else inventory.files.optional(path)
        found.update({} if data is None else {name: data.decode("utf-8-sig", "replace")})
    return found


def require_openable(inventory: Inventory) -> None:
    """Checks that each archive can be decrypted, before any host is changed."""
    declared = {token["name"]: token for token in inventory.tokens_to_rotate()}
    for name, text in archives(inventory).items():
        with at(f"zlinux_restore_backups.{name}"):
            keys(text, declared[name], password(inventory))


def keys(text: str, token: Record, given_password: str | None) -> sealed.Keys:
    """The keys that open this archive of the token, and no other."""
    archive = sealed.parse(text)
    sealed.require_of(archive, token)
    return sealed.keys_of(archive, sealed.secrets_of(token, given_password))
