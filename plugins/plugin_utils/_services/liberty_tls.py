# SPDX-License-Identifier: GPL-3.0-or-later
"""The TLS settings in Liberty's drop-in: what is declared, else the server's own, else the defaults if it is new."""

from collections.abc import Collection

from ...module_utils._base.shapes import Record
from .._errors import InputError

ABSENT: Record = {
    **{"port": None, "serves": False, "nests_options": False, "nests_trust": False},
    **{"unknown": [], "ssl": {}, "options": {}, "implicit": {}},
}
OF_KEY = ("keyStoreRef", "serverKeyAlias", "clientKeyAlias")
OF_TRUST = ("trustStoreRef", "trustDefaultCerts")
OF_CLIENTS = {"clientAuthentication": "required", "clientAuthenticationSupported": "optional"}
OF_OUTBOUND = ("verifyHostname", "skipHostnameVerificationForHosts")
# The attributes that decide each of the settings which clients see. Protocols and suites limit each other.
OF_HANDSHAKE = ("sslProtocol", "enabledCiphers", "securityLevel", "enforceCipherOrder")
DECIDING = {**dict.fromkeys(("protocols", "suites", "groups"), OF_HANDSHAKE), "client_auth": (*OF_TRUST, *OF_CLIENTS)}


def declares_trust(entry: Record) -> bool:
    trust = entry["trust_store"] or {}
    return bool(trust.get("certificates") or trust.get("peers"))


def ssl(entry: Record, plan: Record, theirs: Record, asks: Collection[str]) -> dict[str, str]:
    """The attributes of our `ssl` element. The server's own are copied as written, with their variables."""
    mode, policy = plan["client_auth"], plan["policy"]
    ours = {
        "trust": {"trustStoreRef": "zlinuxTrust" if plan["trusted"] else "zlinuxKeys"},
        "key": {"serverKeyAlias": plan["alias"]},
        "clients": {key: str(mode == each).lower() for key, each in OF_CLIENTS.items()},
        "protocols": {"sslProtocol": ",".join(policy["protocols"])},
        "suites": {"enforceCipherOrder": "true", "enabledCiphers": " ".join(policy["suites"])},
    }
    declared = {"key", *asks, *(["clients"] if entry["client_auth"] else [])}
    written = {"trust", *(ours if plan["is_new"] else declared)}
    attributes = {key: value for part in ours if part in written for key, value in ours[part].items()}
    overruled = {key for part in ours if part in declared for key in ours[part]}
    overruled |= {*OF_KEY, *OF_TRUST, *OF_OUTBOUND, *(["securityLevel"] if "suites" in asks else [])}
    attributes |= {key: value for key, value in theirs["ssl"].items() if key not in overruled}
    checks_clients = any(attributes.get(key, "false").strip().lower() != "false" for key in OF_CLIENTS)
    return attributes | (_their_trust(theirs) if checks_clients and not declares_trust(entry) else {})


def _their_trust(theirs: Record) -> dict[str, str]:
    """Without a trust store, Liberty trusts what is in the key store."""
    own = theirs["ssl"]
    if theirs["nests_trust"] or not (own.get("trustStoreRef") or own.get("keyStoreRef")):
        raise InputError(
            "the endpoint checks client certificates against a store that cannot be referred to. Give the store a "
            "keyStore element of its own with an id, and name it in trustStoreRef. Or declare a `trust_store`."
        )
    kept = {key: own[key] for key in OF_TRUST if key in own}
    return kept | {"trustStoreRef": own.get("trustStoreRef") or own["keyStoreRef"]}


def followed(wanted: Record, written: Record | None, noted: list[str]) -> list[str]:
    """The settings in which the drop-in catches up with the server's own, which their owner has thereby asked for.

    They stay `noted` until the next such change, so that a second run changes nothing.
    """
    had = wanted if written is None else written
    changed = [setting for setting, keys in DECIDING.items() if any(wanted.get(key) != had.get(key) for key in keys)]
    return changed or noted


def require_known(entry: Record, theirs: Record, is_set_up: bool) -> None:
    """`verify` and the monitor take the port from the inventory, so it has to name any other than the usual one."""
    name, port = entry["http_endpoint"], theirs["port"]
    if theirs["unknown"]:
        raise InputError(
            f"the TLS settings of {name} depend on {theirs['unknown'][0]}, which has no value in the server's files. "
            "Set it in server.env or bootstrap.properties."
        )
    if not entry["declares_port"] and port not in (None, entry["port"]) and (theirs["serves"] or not is_set_up):
        raise InputError(
            f"the server's own configuration gives {name} the HTTPS port {port}. Set `port: {port}` to serve there, "
            f"or `port: {entry['port']}` to override it."
        )
