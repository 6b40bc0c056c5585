# SPDX-License-Identifier: GPL-3.0-or-later
"""What may be written under each name in the dictionaries of the inventory."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils._base.shapes import Record
from ...module_utils._keys.certificates.installed import NAME
from .._errors import InputError, at, mistakes_of, nearest, require_all, suggestion
from . import roles

Spec = dict[str, dict[str, Any]]
Result = TypeVar("Result")
# Checks what holds within an entry, and may add to it.
Complete = Callable[[Record], object]

# A blank at either end of these is part of them.
VERBATIM = ("label", "import_label")

TOKEN: Spec = roles.options("pkcs11_token", "token")
CERTIFICATE: Spec = roles.options("pkcs11_certificate", "certificate")
ENDPOINT: Spec = roles.options("verify", "endpoint")


class Declared:
    """A dictionary of named things, each checked by itself. A name set to null is not declared."""

    def __init__(self, variable: str, value: object, spec: Spec, complete: Complete = lambda _entry: None) -> None:
        if not isinstance(value, (Mapping, type(None))):
            raise InputError(f"{variable} must be a dictionary of names, not a {type(value).__name__}.")
        self._variable = variable
        self._entries: dict[str, Record] = {}
        self.absent: dict[str, Record] = {}  # those with `state: absent`, which the other methods leave out
        self._mistakes = {
            name: mistakes_of(partial(self._add, name, entry, spec, complete))
            for name, entry in (value or {}).items()
            if entry is not None
        }

    def all(self) -> dict[str, Record]:
        if any(self._mistakes.values()):
            raise InputError(*(each for mistakes in self._mistakes.values() for each in mistakes))
        return self._entries

    def each(self, work: Callable[[Record], Result]) -> list[tuple[Record, Result]]:
        """Every entry with what `work` makes of it."""
        done = []

        def one(name: str) -> None:
            with at(f"{self._variable}.{name}"):
                done.append((self._entries[name], work(self._entries[name])))

        require_all(
            self.all,
            *(partial(one, name) for name in self._mistakes if name in self._entries and not self._mistakes[name]),
        )
        return done

    def named(self, name: str, kind: str) -> Record:
        if name not in self._mistakes:
            raise InputError(
                f"there is no {kind} {name!r} in {self._variable}.{suggestion(name, map(str, self._mistakes))}"
            )
        if self._mistakes[name]:
            raise InputError(*self._mistakes[name])
        if name in self.absent:
            raise InputError(f"the {kind} {name!r} has `state: absent`.")
        return self._entries[name]

    def _add(self, name: object, given: object, spec: Spec, complete: Complete) -> None:
        if not isinstance(name, str) or not NAME.fullmatch(name):
            raise InputError(f"{self._variable}: the name {name!r} must be text of letters, digits, '_', '.' and '-'.")
        where = f"{self._variable}.{name}"
        known, unknown = _known_keys(where, given, spec)

        def check() -> None:
            entry = {"name": name, **_validated(where, known, spec)}
            if entry.pop("state", None) == "absent":
                self.absent[name] = entry
                return
            self._entries[name] = entry
            with at(where):
                complete(entry)

        if mistakes := [*unknown, *mistakes_of(check)]:
            raise InputError(*mistakes)


def entries(variable: str, value: object, spec: Spec, complete: Complete = lambda _entry: None) -> dict[str, Record]:
    return Declared(variable, value, spec, complete).all()


def checked(where: str, entry: object, spec: Spec) -> Record:
    known, unknown = _known_keys(where, entry, spec)
    if unknown:
        raise InputError(*unknown)
    return _validated(where, known, spec)


def _known_keys(where: str, entry: object, spec: Spec) -> tuple[Record, list[str]]:
    """A misspelt key is taken as the key that it resembles, so that this one is not also reported as missing."""
    if not isinstance(entry, Mapping):
        raise InputError(f"{where} must be a dictionary.")
    known, mistakes = {key: entry[key] for key in entry if key in spec}, []
    has_secrets = any(re.search("pin|password", key) and option["type"] == "raw" for key, option in spec.items())
    for key in (each for each in entry if each not in spec):
        # A slip such as {user_pin: 12,34} turns part of a secret into a key without a value.
        may_be_secret = has_secrets and (entry[key] is None or not str(key).isidentifier())
        advice = suggestion(str(key), spec) or f" Its keys are: {', '.join(spec)}."
        shown = "a key without a value (is a comma or a blank out of place?)" if may_be_secret else f"the key {key!r}"
        mistakes.append(f"{where} has {shown}, which is not known.{advice}")
        meant = nearest(str(key), spec)
        # A message about another key's value could quote it.
        could_leak = may_be_secret or (
            meant and re.search("pin|pass", str(key).lower()) and spec[meant]["type"] != "raw"
        )
        if meant and not could_leak:
            known.setdefault(meant, entry[key])
    return known, mistakes


def _validated(where: str, entry: Record, spec: Spec) -> Record:
    given: Record = {}

    def take(key: str, value: object) -> None:
        if spec[key]["type"] == "str" and not isinstance(value, (str, type(None))):
            raise InputError(f"{where}.{key} must be text, but YAML read it as {value!r}. Put it in quotes.")
        if spec[key]["type"] == "int" and isinstance(value, bool):
            raise InputError(f"{where}.{key} must be a number.")
        tidy = value if key in VERBATIM or spec[key].get("no_log") else _tidied(f"{where}.{key}", value, spec[key])
        if tidy is not None and tidy != "":
            given[key] = tidy

    require_all(*(partial(take, key, value) for key, value in entry.items()))
    # From ansible-core 2.22 on, the validator has each `no_log` value masked in all output, where gaps would reveal it.
    spec = {key: {**option, "no_log": False} for key, option in spec.items()}
    validated = ArgumentSpecValidator(spec).validate(given)
    if validated.error_messages:
        # Validate each key alone, because Ansible reports only the first mistake of each kind.
        alone = [
            ArgumentSpecValidator({key: spec[key]}).validate({key: given[key]} if key in given else {}) for key in spec
        ]
        raise InputError(*(f"{where}: {each.error_messages[0]}" for each in alone if each.error_messages))
    return dict(validated.validated_parameters)


def _tidied(where: str, value: Any, option: dict[str, Any]) -> Any:
    """Without blanks around text, empty items in a list, or capitals in a keyword."""
    if option["type"] == "list" and option.get("elements") == "str" and isinstance(value, list):
        items = [item for item in value if item is not None]
        misread = [item for item in items if isinstance(item, (bool, float))]
        if misread:
            raise InputError(f"{where} must be text, but YAML read an item as {misread[0]!r}. Put it in quotes.")
        return [item for item in (each.strip(" ") if isinstance(each, str) else each for each in items) if item != ""]
    if not isinstance(value, str) or option["type"] == "raw":
        return value
    return value.strip().lower() if "choices" in option else value.strip(" ")


def prefixed(prefix: str, variable: Callable[[str], Any], spec: Spec) -> dict[str, Any]:
    """Validates one top-level variable for each option. Returns those that are set."""
    options = {}

    def take(key: str, option: Record) -> None:
        value = variable(prefix + key)
        if value is None or (value == "" and option["type"] == "str" and "choices" not in option):
            return
        if option["type"] == "int" and isinstance(value, bool):
            raise InputError(f"{prefix}{key} must be a number.")
        validated = ArgumentSpecValidator({prefix + key: option}).validate({prefix + key: value})
        if validated.error_messages:
            raise InputError(validated.error_messages[0])
        options[key] = validated.validated_parameters[prefix + key]

    require_all(*(partial(take, key, option) for key, option in spec.items()))
    return options
