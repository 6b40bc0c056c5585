# SPDX-License-Identifier: GPL-3.0-or-later
"""The variables that say how a CA is asked within a run."""

import re
from typing import NamedTuple

from ...module_utils._base.shapes import Record
from ...module_utils._base.x509 import issue
from .._declared import roles, schema
from .._declared.host_variables import HostVariables
from .._errors import InputError, at

PREFIX = "zlinux_acme_"
HTTP, DNS = "http-01", "dns-01"


class Acme(NamedTuple):
    directory: str
    ca_pem: str | None
    account_key: str  # its file
    contact: list[str]
    eab_kid: str | None
    eab_key: str | None
    challenge: str
    http_port: int
    seconds: int
    profile: str | None


def _given(inventory: HostVariables, only: str = "") -> Record:
    options = roles.options("issuance").items()
    spec = {name.removeprefix(PREFIX): each for name, each in options if name.startswith(PREFIX + only)}
    return {
        **{key: each.get("default") for key, each in spec.items()},
        **schema.prefixed(PREFIX, inventory.variable, spec),
    }


def http_port(inventory: HostVariables) -> int:
    """Needs none of the other settings, since a host that only answers challenges orders nothing."""
    return int(_given(inventory, "http_port")["http_port"])


def acme(inventory: HostVariables) -> Acme:
    given = _given(inventory)
    directory, eab_key = str(given["directory"] or "").strip(), (inventory.secret(PREFIX + "eab_key") or "").strip()
    if not re.fullmatch(r"https://\S+", directory):
        raise InputError(f"{PREFIX}directory must be the https URL of your CA's directory, for `issuer: acme`.")
    if not given["accept_terms"]:
        raise InputError(f"{PREFIX}accept_terms must be true, once you have read the terms that {directory} links to.")
    if (
        bool(given["eab_kid"]) != bool(eab_key)
        or not re.fullmatch(r"[\w+/=-]*", eab_key)
        or len(eab_key.rstrip("=")) % 4 == 1
    ):
        raise InputError(
            f"{PREFIX}eab_kid and {PREFIX}eab_key go together. Set both, with the key in base64 as the CA gave it."
        )
    if given["challenge"] == DNS and not (given["dns_add"] and given["dns_remove"]):
        raise InputError(f"{PREFIX}dns_add and {PREFIX}dns_remove must name files of tasks, for {DNS}.")
    with at(PREFIX + "ca_file"):
        ca_pem = given["ca_file"] and inventory.files.certificates(given["ca_file"])
    contact = [each if ":" in each else f"mailto:{each}" for each in map(str.strip, given["contact"] or [])]
    url_safe = eab_key.replace("+", "-").replace("/", "_").rstrip("=") or None
    rest = (given[key] for key in ("challenge", "http_port", "seconds", "profile"))
    return Acme(directory, ca_pem, given["account_key"], contact, given["eab_kid"], url_safe, *rest)


def check(inventory: HostVariables) -> None:
    ordered = [each for each in inventory.issued_in_run().values() if each["issuer"] == "acme"]
    challenge = acme(inventory).challenge if ordered else None
    for certificate, name in ((each, name) for each in ordered for name in each["names"]):
        if name.startswith("*") if challenge == HTTP else issue.is_address(name):
            other = DNS if challenge == HTTP else HTTP
            raise InputError(f"zlinux_certificates.{certificate['name']}: {name} needs {PREFIX}challenge: {other}.")
