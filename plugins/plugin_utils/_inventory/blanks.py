# SPDX-License-Identifier: GPL-3.0-or-later
"""Warnings for keys that are written but left empty, where that silently changes their meaning."""

from collections.abc import Mapping

from .resolver import Inventory

OF_A_LISTENER = {
    "certificate": "no certificate from zlinux_certificates is used",
    "address": "it listens on every address",
    "port": "it uses the default port, or is not probed",
    "client_auth": "clients need no certificate",
    "proxy": "no request is proxied",
    "document_root": "it serves the server's default document root",
    "expect": "any verdict passes",
    "accelerate": "no token is used",
}
MEANINGS = {
    "zlinux_tokens": {"label": "the token's name is its label", "slot": "the slot is chosen for it"},
    "zlinux_certificates": {
        "token": "the key is kept in a file",
        "import_key": "a new key is generated",
        "certificate": "no certificate of yours is installed",
        "chain": "no chain is added",
        "issuer": "a missing certificate is self-signed",
        "label": "the certificate's name is the key's label",
    },
    "zlinux_endpoints": {**OF_A_LISTENER, "host": "this host is probed"},
}


def sentences(inventory: Inventory) -> dict[str, str]:
    """By the key's path."""
    found = {}
    of_services = {role.variable: OF_A_LISTENER for role in inventory.service_roles.values()}
    for variable, meanings in (MEANINGS | of_services).items():
        declared = inventory.variable(variable)
        for name, entry in declared.items() if isinstance(declared, Mapping) else ():
            for key in (each for each in meanings if isinstance(entry, Mapping) and each in entry):
                if entry[key] is None or not str(entry[key]).strip():
                    path = f"{variable}.{name}.{key}"
                    found[path] = f"{path} is empty, so {meanings[key]}."
    return found
