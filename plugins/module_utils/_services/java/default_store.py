# SPDX-License-Identifier: GPL-3.0-or-later
"""The key store that a JVM names in its system properties, and how a token takes its place."""

import os
from typing import List

from ..._base.connectors import Connector, KeyStore
from ..._base.errors import HostError
from ..._system import systemd
from . import launch
from .jdks import Jdk
from .launch import LATER_VARIABLE, Launch
from .provider import Provider

PREFIX = "javax.net.ssl."
FIRST_WITH_OPTION_FILES = 9
NO_OPTION_FILES = "Only OpenJDK 9 and later can be given the PIN in a file of options. Use `accelerate` for an RSA key."


def connectors(started: Launch) -> List[Connector]:
    own = {name[len(PREFIX) :]: value for name, value in started.properties.items() if name.startswith(PREFIX)}
    if own.get("keyStore", "") in ("", "NONE"):
        return []
    store = KeyStore(os.path.join(started.folder, own["keyStore"]), None, own.get("keyStorePassword"))
    trust = os.path.join(started.folder, own["trustStore"]) if own.get("trustStore") else None
    return [Connector(None, f"-D{PREFIX}keyStore", store, trust_store=trust)]


def overriding_options(unit: str, drop_in: str, provider: Provider, pin_file: str) -> List[str]:
    """For LATER_VARIABLE, which alone beats the command line. The PIN is in a file of options."""
    require_able(provider.jdk)
    if not connectors(launch.of_unit(unit)) and systemd.status(unit).active:
        raise HostError(f"{unit} names no key store with -D{PREFIX}keyStore, so there is none to adopt.")
    for path in (each.lstrip("-") for each in systemd.settings(unit, drop_in).get("EnvironmentFile", [])):
        if LATER_VARIABLE in systemd.variables_in(path):
            raise HostError(
                f"{path} sets {LATER_VARIABLE}, which would replace the collection's. Move it into the unit."
            )
    settings = {"keyStore": "NONE", "keyStoreType": "PKCS11", "keyStoreProvider": provider.name}
    return [f"-XX:VMOptionsFile={pin_file}", *(f"-D{PREFIX}{name}={value}" for name, value in settings.items())]


def require_able(jdk: Jdk) -> None:
    """Any other would try the old store's password as the PIN."""
    if jdk.major < FIRST_WITH_OPTION_FILES or jdk.vendor != "openjdk":
        raise HostError(NO_OPTION_FILES)
