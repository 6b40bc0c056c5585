# SPDX-License-Identifier: GPL-3.0-or-later
"""Service roles from outside the collection: finding one by its name, and checking its description."""

import contextlib
import difflib
import importlib
import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import yaml
from ansible import constants
from ansible.module_utils.common.yaml import yaml_load
from ansible.parsing.dataloader import DataLoader

from ...module_utils._base.shapes import Record
from ...module_utils._ledger.changes import DISRUPTIONS
from ...module_utils._system.systemd import full_name
from .._errors import InputError, at, require_all
from . import roles, schema
from .roles import Role

TEXT, WORDS = {"type": "str"}, {"type": "list", "elements": "str"}
DESCRIPTION: schema.Spec = {
    "variable": {**TEXT, "required": True},
    "template": {**TEXT, "required": True},
    "platforms": {"type": "dict", "required": True},
    "program": TEXT,
    "order": {"type": "int", "default": 70},
    "shares_port": {"type": "bool"},
    "reloads": {"type": "bool"},
    "consent": {**TEXT, "choices": list(DISRUPTIONS)},
    "start_seconds": {"type": "int"},
    "warm_up_seconds": {"type": "int"},
    "check_logs_in": {"type": "bool"},
    "engine_init": {"type": "int", "choices": [0, 1]},
    "selinux": {"type": "dict"},
}
FAMILIES = ("debian", "redhat", "suse")
PLATFORM: schema.Spec = {
    "packages": {**WORDS, "required": True},
    **{key: {**TEXT, "required": True} for key in ("unit", "user", "config")},
    "validate": WORDS,
    "error_log": TEXT,
    "after_install": WORDS,
}
SELINUX: schema.Spec = {
    "port_types": {**WORDS, "required": True},
    "folders": {"type": "dict", "required": True},
    "booleans": {"type": "dict", "required": True},
    "backends": {**TEXT, "required": True},
}
# High enough to leave room for keys such as config_dir.
TYPO_LIKENESS = 0.85
TYPES = ("str", "int", "float", "bool", "list", "dict", "path", "raw")
UNIT_TEMPLATE = "unit.conf.j2"
TAGS_OF_ANSIBLE = ("all", "always", "never", "tagged", "untagged")
# A role's name is also a folder in /etc/zlinux-crypto, an owner in the host's registry, a tag, and a part of a run.
RESERVED_NAMES = (
    *("certificates", "environment", "java", "user"),
    *("zlinux", *TAGS_OF_ANSIBLE),
    *("renewal", "rotate_pin", "unlock_pin", "rollback", "release"),
    *("backup_token", "restore_token", "restore_key_file"),
)


def find(name: str, folders: Sequence[str]) -> Path:
    """The folder of a role that is named as in a play. `folders` are where a path, or `roles/NAME`, may start."""
    found = next((each for each in _candidates(name, folders) if each.is_dir()), None)
    if found is None:
        raise InputError(
            "there is no such role. Give NAMESPACE.COLLECTION.ROLE of an installed collection, the name of a role in "
            "`roles` beside the inventory or in Ansible's roles_path, or the path of its folder."
        )
    return found


def _candidates(name: str, folders: Sequence[str]) -> Iterator[Path]:
    if named := re.fullmatch(r"(\w+\.\w+)\.(\w+)", name):
        with contextlib.suppress(ImportError):
            collection = importlib.import_module(f"ansible_collections.{named[1]}")
            yield from (Path(each, "roles", named[2]) for each in collection.__path__)
    elif "/" in name:
        yield from (Path(folder) / Path(name).expanduser() for folder in folders)
    else:
        yield from (Path(folder, "roles", name) for folder in folders)
        yield from (Path(folder, name) for folder in constants.DEFAULT_ROLES_PATH)


def name_of(given: str) -> str:
    """The name by which the collection knows a role: without its collection, Galaxy namespace or path."""
    return Path(given.strip()).name.rpartition(".")[2].replace("-", "_")


def load(folder: Path) -> Role:
    """Reads and checks the role."""
    name = name_of(folder.name)
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise InputError(f"the role's folder, {folder}, must have a name of letters, digits, '_' and '-'.")
    if name in roles.OWN or name in RESERVED_NAMES:
        raise InputError(f"the collection itself uses the name {name}. Rename the role in {folder}.")
    description = {"program": name, **_description(folder)}
    specs = _specs(folder, description["variable"])
    defaults = {key: value for each in _saved_as(folder / roles.DEFAULTS) for key, value in _read(each).items()}
    return Role(name, folder, specs, description, defaults)


def _description(folder: Path) -> Record:
    where = str(folder / roles.DESCRIPTION)
    checked = schema.checked(where, _mapping(folder / roles.DESCRIPTION), DESCRIPTION)
    described = {key: value for key, value in checked.items() if value is not None}
    platforms = described["platforms"]

    def check_platform(family: str) -> None:
        if family not in FAMILIES:
            raise InputError(f"{where}: `platforms` has {family!r}. Use {', '.join(FAMILIES)}.")
        given = platforms[family]
        # Further keys are the role's own, for its templates.
        known = {key: given[key] for key in given if key in PLATFORM} if isinstance(given, dict) else given
        checked = schema.checked(f"{where}: platforms.{family}", known, PLATFORM)
        for key in set(given) - set(PLATFORM):
            for meant in difflib.get_close_matches(str(key), PLATFORM, n=1, cutoff=TYPO_LIKENESS):
                raise InputError(f"{where}: platforms.{family} has the key {key}. Did you mean {meant}?")
        if isinstance(given.get("validate"), str):
            raise InputError(f"{where}: platforms.{family}.validate must be a list, with an item for each word.")
        given.update({key: value for key, value in checked.items() if value is not None})
        given["unit"] = full_name(given["unit"])

    def require_template(file: str) -> None:
        if not (folder / "templates" / file).is_file():
            raise InputError(f"there is no template {folder / 'templates' / file}.")

    require_all(
        *(partial(check_platform, family) for family in platforms),
        *(partial(require_template, file) for file in (described["template"], UNIT_TEMPLATE)),
        lambda: "selinux" in described and schema.checked(f"{where}: selinux", described["selinux"], SELINUX),
    )
    return described


def _specs(folder: Path, variable: str) -> Record:
    """The entry points `main` and `site`, with a `type` for every option."""
    given = _mapping(folder / roles.SPECS).get("argument_specs")
    try:
        options = {entry: given[entry]["options"] for entry in ("main", "site")}  # type: ignore[index]
        typed = {entry: {key: {**TEXT, **each} for key, each in options[entry].items()} for entry in options}
    except (KeyError, TypeError, AttributeError):
        raise InputError(
            f"{folder / roles.SPECS} needs the entry points `main` and `site`, each with `options`."
        ) from None
    with at(str(folder / roles.SPECS)):
        for key, each in (*typed["main"].items(), *typed["site"].items()):
            if each["type"] not in TYPES:
                raise InputError(f"{key} has the type {each['type']}. Use one of {', '.join(TYPES)}.")
        if variable not in typed["main"]:
            raise InputError(f"`main` must declare {variable}, which is the `variable` of the description.")
        if not {"certificate", "port"} <= set(typed["site"]):
            raise InputError("`site` must declare the keys `certificate` and `port`.")
        if not (typed["site"]["port"].get("required") or typed["site"]["port"].get("default")):
            raise InputError("the key `port` must be `required`, or have a `default`.")
        if "adopt" in typed["site"]:
            raise InputError("a role outside the collection cannot `adopt` sites.")
    return {entry: {"options": each} for entry, each in typed.items()}


def _saved_as(location: Path) -> list[Path]:
    """The files that Ansible takes for this one: it may end in .yaml, or be a folder of files."""
    return [Path(os.fsdecode(each)) for each in DataLoader().find_vars_files(str(location.parent), location.stem)]


def _mapping(location: Path) -> Record:
    files = _saved_as(location)
    if not files:
        raise InputError(f"there is no {location}. A service role needs it.")
    return _read(files[0])


def _read(location: Path) -> Record:
    try:
        with location.open("rb") as stream:
            found = yaml_load(stream) or {}
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"{location} cannot be read: {' '.join(str(error).split())}") from None
    if not isinstance(found, dict):
        raise InputError(f"{location} must be a dictionary.")
    return found
