# SPDX-License-Identifier: GPL-3.0-or-later
"""The archives of tokens on the controller."""

from pathlib import Path

from ...module_utils._base import archives as sealed
from ...module_utils._base.shapes import Record
from .. import _throwaway
from .._declared import settings
from .._errors import InputError, at
from .resolver import Inventory


def password(inventory: Inventory) -> str | None:
    return inventory.secret("zlinux_backup_password")


def folder(inventory: Inventory) -> Path:
    return Path(settings.value("zlinux_backup_dir", inventory.variable) or "zlinux-backups").expanduser().absolute()


def require_lasting(place: Path) -> None:
    if _throwaway.holds(place):
        raise InputError(
            f"An archive in {place} would be thrown away with this job. Set zlinux_backup_dir to a folder outside the "
            "job's own, which in an execution environment must be a mounted volume."
        )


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
