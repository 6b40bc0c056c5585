# SPDX-License-Identifier: GPL-3.0-or-later
"""The variables of the roles zcrypt and ibmca, as their modules take them."""

from collections.abc import Callable
from typing import Any

from ...module_utils._base.errors import HostError
from ...module_utils._base.shapes import Record
from ...module_utils._stack.ibmca import converge as ibmca_module
from ...module_utils._stack.zcrypt import settings
from ...module_utils._system.systemd import full_name
from .._errors import InputError
from . import schema

Variable = Callable[[str], Any]

IBMCA_SERVICE: schema.Spec = {key: spec for key, spec in ibmca_module.SERVICE_OPTIONS.items() if key != "unit"}


def zcrypt(variable: Variable) -> Record:
    """Only what is set."""
    options = schema.prefixed("zlinux_zcrypt_", variable, settings.OPTIONS)
    try:
        settings.parse(options)
    except HostError as error:
        named = str(error).split()[0] in settings.OPTIONS
        raise InputError(f"zlinux_zcrypt_{error}" if named else f"In the zlinux_zcrypt_ variables: {error}") from None
    return options


def cards_kept_offline(variable: Variable) -> list[str]:
    return [name for name, online in settings.parse(zcrypt(variable)).online.items() if not online]


def ibmca_choice(variable: Variable) -> Record:
    return {key: value for key, value in ibmca(variable).items() if key in ("interface", "algorithms")}


def ibmca(variable: Variable) -> Record:
    """Only what is set."""
    plain = {key: spec for key, spec in ibmca_module.OPTIONS.items() if key not in ("services", "trial")}
    options = schema.prefixed("zlinux_ibmca_", variable, plain)
    services = variable("zlinux_ibmca_services")
    if services is not None:
        named = {str(name): {} for name in services} if isinstance(services, list) else services
        entries = schema.entries("zlinux_ibmca_services", named, IBMCA_SERVICE)
        options["services"] = [{"unit": full_name(entry.pop("name")), **entry} for entry in entries.values()]
    return options
