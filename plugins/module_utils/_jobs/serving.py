# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether the host serves, by one handshake with each key of the managed services and each further endpoint."""

import contextlib
from typing import Dict, Iterator, List, Optional

from .._base.errors import HostError
from .._base.shapes import Record
from .._engine import control, health
from .._keys.pkcs11 import token
from .._keys.pkcs11.token import Token
from .._ledger import awaited, registry
from .._proof import clean_client, surroundings
from . import web_servers

ENDPOINT_OPTIONS = {
    "name": {"type": "str", "required": True},
    "host": {"type": "str", "default": "localhost"},
    "port": {"type": "int", "required": True},
    "server_name": {"type": "str"},
    **clean_client.PREAMBLE_OPTION,
}
OPTIONS = {
    "units": {"type": "list", "elements": "str", "default": []},
    "endpoints": {"type": "list", "elements": "dict", "default": [], "options": ENDPOINT_OPTIONS},
    "sites": {"type": "list", "elements": "dict", "default": [], "options": ENDPOINT_OPTIONS},
    **web_servers.OPTIONS,
}


def query(options: Record) -> Record:
    reasons: Dict[str, Optional[str]] = {}
    for unit in sorted({*options["units"], *(entry["unit"] for entry in registry.services())}):
        with contextlib.suppress(health.CannotTell):
            reasons[unit] = health.why_not_serving(unit, _tokens_of(unit)) if _is_active(unit) else "it is not running"
    for endpoint in (each for each in options["endpoints"] if surroundings.is_local(each["host"])):
        with contextlib.suppress(health.CannotTell):
            reasons[endpoint["name"]] = health.why_no_handshake(endpoint, surroundings.readable_tokens())
    if options["sites"] and not any(reasons.values()) and not _serves_tls(options):
        reasons[options["sites"][0]["name"]] = "no site of this host completes a TLS handshake"
    return {"down": {name: reason for name, reason in reasons.items() if reason}}


def _serves_tls(options: Record) -> bool:
    """Asked once the managed services and the further endpoints are known to answer."""
    known = [*options["endpoints"], *(each for entry in registry.services() for each in awaited.answering(entry))]
    if any(surroundings.is_local(each["host"]) for each in known):
        return True
    tokens = surroundings.readable_tokens()
    with contextlib.suppress(health.CannotTell):
        return any(
            not health.why_no_handshake(each, tokens)
            for each in _places(options)
            if surroundings.is_local(each["host"])
        )
    return False


def _places(options: Record) -> Iterator[Record]:
    yield from options["sites"]
    for server in web_servers.read(options["readers"], []).values():
        for host in server["tls_hosts"]:
            for each in (it for it in host["addresses"] if it["port"]):
                address = {"*": "localhost", "::": "::1"}.get(each["address"], each["address"])
                yield {"name": host["place"], "host": address, "port": each["port"], "server_name": None}


def _is_active(unit: str) -> bool:
    """An undo may have removed the entry that said how a server is run, and then it was stopped."""
    known = registry.stored(unit) or not unit.endswith(control.SUFFIX)
    return bool(known) and control.find(unit).status().active


def _tokens_of(unit: str) -> List[Token]:
    entry, found = registry.service(unit), []
    for used in entry["tokens"] if entry else []:
        with contextlib.suppress(HostError):  # where we cannot read a token, the server cannot log in
            found.append(token.from_identity(used))
    return found
