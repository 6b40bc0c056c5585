# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading a host's variables and the user's files through Ansible."""

import contextlib
import functools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.parsing.vault import is_encrypted

from ...module_utils._base.shapes import Record
from .._ansible import AS_TEXT, decrypted, plain, trusted, untrusted
from .._declared import outside_roles, roles, settings
from .._declared.roles import Role
from .._errors import InputError, at
from .resolver import Inventory
from .secrets import SECRET_VARIABLES, secret_keys


def inventory_of(given: Mapping[str, Any], templar: Any, loader: Any, calling_role: Path | None = None) -> Inventory:
    """`calling_role` is the folder of a service role that runs by itself, and so need not be in zlinux_roles."""

    @functools.cache
    def outside() -> list[Role]:
        names = settings.value("zlinux_roles", functools.partial(_templated, given, templar, ()))
        return _outside_roles(names, _own_folders(given), calling_role)

    services = list(roles.SERVICES.values())
    with contextlib.suppress(InputError):  # whoever asks for the services meets it again
        services += outside()
    variables = {**_defaults_of(services), **given}
    if len(services) > len(roles.SERVICES):  # their defaults may refer to each other
        templar = templar.copy_with_new_env(available_variables=variables)

    def read_file(path: str) -> bytes | None:
        location = find_file(variables, path)
        data = Path(location).read_bytes() if location else None
        try:
            return decrypted(loader, location) if location and is_encrypted(data) else data
        except AnsibleError:
            raise InputError(
                "it is encrypted with Ansible Vault, and no password of this run opens it. "
                "Pass its password with --ask-vault-pass or --vault-id."
            ) from None

    def render(role_folder: Path, path: str, more: Record) -> str:
        """The role's templates are searched too, so that a user's template can extend one."""
        folders = [Path(find_file(variables, path) or path).parent, role_folder / "templates"]
        available = {"ansible_managed": "Ansible managed", **variables, **untrusted(more)}
        own = templar.copy_with_new_env(available_variables=available, searchpath=list(map(str, folders)))
        try:
            text = (read_file(path) or b"").decode("utf-8-sig")
            return str(own.template(trusted(text), **AS_TEXT) or "")
        except (AnsibleError, UnicodeDecodeError) as error:
            raise InputError(f"The template {path} cannot be rendered: {error}") from None

    secret = (*secret_keys(services), *SECRET_VARIABLES)
    return Inventory(functools.partial(_templated, variables, templar, secret), read_file, render, outside)


def find_file(variables: Mapping[str, Any], path: str) -> str | None:
    places = [os.path.join(folder, part) for folder in _own_folders(variables) for part in ("files", "", "templates")]
    return next(filter(os.path.isfile, (os.path.join(place, os.path.expanduser(path)) for place in places)), None)


def _own_folders(variables: Mapping[str, Any]) -> list[str]:
    """Where the user's relative paths may start. The inventory comes first, since the playbook may be one of ours."""
    folders = filter(None, [variables.get("inventory_dir"), *variables.get("ansible_search_path", []), os.getcwd()])
    return [folder for folder in folders if not Path(folder).is_relative_to(roles.FOLDER)]


def _outside_roles(names: Sequence[str], starts: Sequence[str], calling_role: Path | None) -> list[Role]:
    found: dict[Path, Role] = {}
    for name in filter(None, map(str.strip, names)):
        with at(f"zlinux_roles lists {name}"):
            folder = outside_roles.find(name, starts)
            found[folder.resolve()] = outside_roles.load(folder)
    if calling_role and calling_role.resolve() not in found:
        with at(f"The role {calling_role.name}"):
            found[calling_role.resolve()] = outside_roles.load(calling_role)
    seen: dict[str, Path] = {}
    for role in (*roles.SERVICES.values(), *found.values()):
        places = role.description.get("platforms", {}).values()
        words = [role.name, role.variable, *(each[key] for each in places for key in ("unit", "config") if key in each)]
        for word in (each for each in words if seen.setdefault(each, role.folder) != role.folder):
            raise InputError(f"zlinux_roles: the roles in {seen[word]} and {role.folder} both use the name {word}.")
    return list(found.values())


def _defaults_of(services: Sequence[Role]) -> Record:
    """The roles' defaults, except for the variables that switch them on."""
    return {name: trusted(value) for role in services for name, value in role.defaults.items() if name != role.variable}


def _templated(variables: Mapping[str, Any], templar: Any, secret: Sequence[str], name: str) -> Any:
    value = variables.get(name)
    try:
        return None if value is None else plain(templar.template(value))
    except AnsibleError as error:
        if name in secret:
            raise InputError(*_without_quoting(name, value, templar)) from None
        raise InputError(f"{name} cannot be templated: {error}") from None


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
