# SPDX-License-Identifier: GPL-3.0-or-later
"""What may be written under each name in the dictionaries of the inventory."""

from collections.abc import Callable, Mapping
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils._keys.certificates.installed import NAME
from .._errors import InputError, suggestion
from . import roles

Spec = dict[str, dict[str, Any]]

# A blank at either end of these is part of them.
VERBATIM = ("label",)

TOKEN: Spec = roles.options("pkcs11_token", "token")
CERTIFICATE: Spec = roles.options("pkcs11_certificate", "certificate")
ENDPOINT: Spec = roles.options("verify", "endpoint")


def entries(variable: str, value: object, spec: Spec) -> dict[str, dict[str, Any]]:
    """Validates a dictionary of named things. A name set to null is not declared."""
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise InputError(f"{variable} must be a dictionary of names, not a {type(value).__name__}.")
    return {name: _entry(variable, name, entry, spec) for name, entry in value.items() if entry is not None}


def _entry(variable: str, name: object, entry: object, spec: Spec) -> dict[str, Any]:
    if not isinstance(name, str) or not NAME.fullmatch(name):
        raise InputError(f"{variable}: the name {name!r} must be text of letters, digits, '_', '.' and '-'.")
    return {"name": name, **checked(f"{variable}.{name}", entry, spec)}


def checked(where: str, entry: object, spec: Spec) -> dict[str, Any]:
    if not isinstance(entry, Mapping):
        raise InputError(f"{where} must be a dictionary.")
    given = {}
    for key, value in entry.items():
        if key not in spec:
            # A slip such as {user_pin: 12,34} turns part of a secret into a key, so those are not shown.
            shown = "a key" if any(option["type"] == "raw" for option in spec.values()) else f"the key {key!r}"
            raise InputError(f"{where} has {shown} that is not one of: {', '.join(spec)}.{suggestion(str(key), spec)}")
        if spec[key]["type"] == "str" and not isinstance(value, (str, type(None))):
            raise InputError(f"{where}.{key} must be text, but YAML read it as {value!r}. Put it in quotes.")
        if spec[key]["type"] == "int" and isinstance(value, bool):
            raise InputError(f"{where}.{key} must be a number.")
        tidy = value if key in VERBATIM or spec[key].get("no_log") else _tidied(f"{where}.{key}", value, spec[key])
        if tidy is not None and tidy != "":
            given[key] = tidy
    validated = ArgumentSpecValidator(spec).validate(given)
    if validated.error_messages:
        raise InputError(f"{where}: {'; '.join(validated.error_messages)}")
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
    for key, option in spec.items():
        value = variable(prefix + key)
        if value is None or (value == "" and option["type"] == "str" and "choices" not in option):
            continue
        if option["type"] == "int" and isinstance(value, bool):
            raise InputError(f"{prefix}{key} must be a number.")
        validated = ArgumentSpecValidator({prefix + key: option}).validate({prefix + key: value})
        if validated.error_messages:
            raise InputError("; ".join(validated.error_messages))
        options[key] = validated.validated_parameters[prefix + key]
    return options
