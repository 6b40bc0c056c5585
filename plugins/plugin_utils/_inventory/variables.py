# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading a host's variables and the user's files through Ansible."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible import template
from ansible.errors import AnsibleError
from ansible.parsing.vault import is_encrypted
from ansible.utils.unsafe_proxy import wrap_var

from ...module_utils._base.shapes import Record
from .._errors import InputError
from .._rollout import this_run
from . import roles
from .resolver import Inventory
from .secrets import SECRET_KEYS, SECRET_VARIABLES

TRUSTS_NOTHING = hasattr(template, "trust_as_template")
AS_TEXT = {"escape_backslashes": False, **({} if TRUSTS_NOTHING else {"convert_data": False})}
VAULTED_TYPES = ("AnsibleVaultEncryptedUnicode", "EncryptedString")


def inventory_of(variables: Mapping[str, Any], templar: Any, loader: Any) -> Inventory:
    host = str(variables.get("inventory_hostname"))

    def variable(name: str) -> Any:
        try:
            return plain(templar.template(variables.get(name)))
        except AnsibleError as error:
            if name in (*SECRET_KEYS, *SECRET_VARIABLES):
                raise InputError(*_without_quoting(name, variables.get(name), templar)) from None
            raise InputError(f"{name} cannot be templated: {error}") from None

    def read_file(path: str) -> bytes | None:
        location = find_file(variables, path)
        if location is None:
            return None
        with open(location, "rb") as stream:
            data = stream.read()
        try:
            # DataLoader's public way to decrypt leaves the plain text in a temporary file.
            return bytes(loader._vault.decrypt(data)) if is_encrypted(data) else data
        except AnsibleError:
            raise InputError(
                "it is encrypted with Ansible Vault, and no password of this run opens it. "
                "Pass its password with --ask-vault-pass or --vault-id."
            ) from None

    def render(role: str, path: str, more: Record) -> str:
        """The role's folder is searched too, so that a user's template can extend the role's."""
        folders = [Path(find_file(variables, path) or path).parent, roles.FOLDER / role / "templates"]
        # Before ansible-core 2.19, what came from a host has to be marked, or it could be taken for a template.
        given = {"ansible_managed": "Ansible managed", **variables, **(more if TRUSTS_NOTHING else wrap_var(more))}
        own = templar.copy_with_new_env(available_variables=given, searchpath=list(map(str, folders)))
        try:
            text = (read_file(path) or b"").decode("utf-8-sig")
            return str(own.template(trusted(text), **AS_TEXT) or "")
        except (AnsibleError, UnicodeDecodeError) as error:
            raise InputError(f"The template {path} cannot be rendered: {error}") from None

    return Inventory(variable, read_file, render, lambda kind: this_run.notes(kind, host))


def _without_quoting(where: str, written: Any, templar: Any) -> Iterator[str]:
    """Ansible's own message quotes the template, and a PIN with braces in it is taken for one."""
    try:
        plain(templar.template(written))
    except AnsibleError:
        if isinstance(written, Mapping):
            for key, item in written.items():
                yield from _without_quoting(f"{where}.{key}", item, templar)
            return
        vaulted = isinstance(written, str) and re.fullmatch(r"\{\{ *(vault_\w+) *\}\}", written)
        yield (
            f"{where} cannot be templated. Is {vaulted[1] if vaulted else 'what it refers to'} defined, and can it be "
            "decrypted? A secret with {{, {% or {# in it needs the tag !unsafe, or has to be encrypted by itself."
        )


def trusted(value: Any) -> Any:
    """From ansible-core 2.19 on, only text that is marked so is a template."""
    if isinstance(value, (dict, list)):
        return {key: trusted(value[key]) for key in value} if isinstance(value, dict) else list(map(trusted, value))
    return template.trust_as_template(value) if TRUSTS_NOTHING and isinstance(value, str) else value


def find_file(variables: Mapping[str, Any], path: str) -> str | None:
    # Under `ansible-playbook zlinux.crypto.site` the playbook lies in the collection, so the inventory comes first.
    folders = filter(None, [variables.get("inventory_dir"), *variables.get("ansible_search_path", []), os.getcwd()])
    theirs = [folder for folder in folders if not Path(folder).is_relative_to(roles.FOLDER)]
    places = [os.path.join(folder, part) for folder in theirs for part in ("files", "", "templates")]
    return next(filter(os.path.isfile, (os.path.join(place, os.path.expanduser(path)) for place in places)), None)


def without_nulls(value: Any) -> Any:
    """For a module's options, where null is not one of the `choices`."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def plain(value: Any) -> Any:
    """Built-in types throughout, whatever Ansible wrapped them in."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if type(value).__name__ in VAULTED_TYPES:
        return str(value)
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return value
