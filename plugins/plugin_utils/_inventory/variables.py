# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading a host's variables and the user's files through Ansible."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ansible.parsing.vault import is_encrypted

from .resolver import Inventory

VAULTED_TYPES = ("AnsibleVaultEncryptedUnicode", "EncryptedString")


def inventory_of(variables: Mapping[str, Any], templar: Any, loader: Any) -> Inventory:
    def variable(name: str) -> Any:
        return plain(templar.template(variables.get(name)))

    def read_file(path: str) -> bytes | None:
        # Under `ansible-playbook zlinux.crypto.site` the playbook lies in the collection, so the inventory comes first.
        folders = [variables.get("inventory_dir"), *variables.get("ansible_search_path", []), os.getcwd()]
        for folder in filter(None, folders):
            for candidate in (os.path.join(folder, "files"), folder):
                location = os.path.join(candidate, os.path.expanduser(path))
                if os.path.isfile(location):
                    with open(location, "rb") as stream:
                        data = stream.read()
                    # DataLoader's public way to decrypt leaves the plain text in a temporary file.
                    return bytes(loader._vault.decrypt(data)) if is_encrypted(data) else data
        return None

    return Inventory(variable, read_file)


def plain(value: Any) -> Any:
    """Built-in types throughout, whatever Ansible wrapped them in."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if type(value).__name__ in VAULTED_TYPES:
        return str(value)
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return value
