# SPDX-License-Identifier: GPL-3.0-or-later
"""The key store of each TLS endpoint of a Liberty server, as its own configuration has it."""

import base64
import os
from typing import List, Optional

from ..._base.connectors import Connector, KeyStore
from ..._base.shapes import Record
from ..java.launch import Launch
from . import http_endpoints, installation, key_stores
from .server_xml import KEY_PASSWORD, Attributes, Configuration

LAUNCHER = "/bin/tools/ws-server.jar"
DEFAULT_STORE = "defaultKeyStore"
FILE_TYPES = ("pkcs12", "jks", "jceks")


def recognise(started: Launch) -> Optional[Record]:
    """The keys by which the role finds it."""
    jar, server = [*started.after("-jar"), "", ""][:2]
    if not jar.endswith(LAUNCHER):
        return None
    home = os.path.normpath(os.path.join(started.folder, jar[: -len(LAUNCHER)]))
    return {"name": server, "home": home, "server": server}


def read(wanted: Record) -> List[Connector]:
    of_unit = wanted["launch"].environment if wanted["unit"] else {}
    _users, settings = installation.environment(wanted["home"], wanted["server"] or wanted["name"], of_unit)
    configuration = Configuration({**of_unit, **settings})
    found = http_endpoints.describe(configuration, wanted["home"])
    place = f"{settings['SERVER_CONFIG_DIR']}/server.xml"
    return [_connector(configuration, name, each, place) for name, each in found.items() if each["serves"]]


def _connector(configuration: Configuration, name: str, endpoint: Record, place: str) -> Connector:
    ssl = {key: configuration.expanded(value) for key, value in endpoint["ssl"].items()}
    own, trusted = (
        _element(configuration, ssl.get(key) or ssl.get("keyStoreRef")) for key in ("keyStoreRef", "trustStoreRef")
    )
    modes = {"clientAuthentication": "required", "clientAuthenticationSupported": "optional"}
    mode = next((each for key, each in modes.items() if ssl.get(key, "").lower() == "true"), "none")
    connector = Connector(
        endpoint["port"], place, None, mode, _location(configuration, trusted) if trusted else None, name
    )
    if not own or (endpoint["nests_trust"] and mode != "none"):
        return connector._replace(
            obstacle="Its stores are nested in its ssl element. Give each an id, and refer to it."
        )
    if own.get("type", "pkcs12").lower() not in FILE_TYPES or own.get("fileBased") == "false":
        return connector._replace(obstacle="Its key is not in a file.")
    alias = ssl.get("serverKeyAlias")
    entries = {key[len(KEY_PASSWORD) :]: value for key, value in own.items() if key.startswith(KEY_PASSWORD)}
    fitting = (it for name, it in entries.items() if not alias or configuration.expanded(name).lower() == alias.lower())
    entry_password = next(fitting, None) or None
    store = KeyStore(_location(configuration, own), alias, _decoded(own.get("password")), _decoded(entry_password))
    return connector._replace(store=store)


def _element(configuration: Configuration, name: Optional[str]) -> Optional[Attributes]:
    """Liberty makes the default one by itself, with the password from server.env."""
    usual = {"location": "", "password": "${keystore_password}"} if name == DEFAULT_STORE else {}
    written = {**usual, **configuration.elements.get(("keyStore", name or ""), {})}
    return {key: configuration.expanded(value) for key, value in written.items()} or None


def _location(configuration: Configuration, store: Attributes) -> str:
    folders = [configuration.expanded(f"${{server.{each}.dir}}{key_stores.STORES}") for each in ("output", "config")]
    usual = ["key.jks"] if store.get("type", "").lower() == "jks" else ["key.p12", "key.jks"]
    names = [store["location"]] if store.get("location") else usual
    paths = [os.path.normpath(os.path.join(folder, name)) for name in names for folder in folders]
    return next(filter(os.path.exists, paths), paths[0])


def _decoded(password: Optional[str]) -> Optional[str]:
    """None for one that is encrypted, or that comes from a variable without a value."""
    if password and password.startswith("{xor}"):
        try:
            return bytes(byte ^ 0x5F for byte in base64.b64decode(password[5:])).decode()
        except ValueError:
            return None
    return None if password is None or password.startswith(("{aes}", "{custom", "${")) else password
