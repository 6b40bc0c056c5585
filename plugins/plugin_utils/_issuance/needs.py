# SPDX-License-Identifier: GPL-3.0-or-later
"""Which certificates of a host need their CA now."""

import time

from ...module_utils._base.shapes import Record
from ...module_utils._base.x509 import certificates, der
from .._inventory import settings
from .._inventory.resolver import Inventory
from . import timing


def wanting(inventory: Inventory, held: Record, is_renewal: bool) -> list[str]:
    """`held` is what the host has. `site` renews by ACME only, and a renewal makes no first certificate."""
    chosen = settings.value("zlinux_renew_names", inventory.variable) if is_renewal else None
    found = []
    renewable: dict[str, certificates.Certificate] = {}
    for name, declared in inventory.issued_in_run().items():
        chain, by_acme = certificates.from_pem(held[name]["pem"] or ""), declared["issuer"] == "acme"
        if is_renewal and (not chain or (chosen and name not in chosen)):
            continue
        if not chain or held[name]["request"]:
            found.append(name)
        elif by_acme or is_renewal:
            renewable[name] = chain[0]
    due = {*found, *timing.due(inventory, renewable)}
    return [name for name in inventory.issued_in_run() if name in due]


def asked_in(request: str) -> certificates.Request:
    return certificates.parse_request(der.from_pem("CERTIFICATE REQUEST", request)[0])


def is_improvement(reply: str, request: str, installed: str | None) -> bool:
    """Whether what a CA issued earlier answers this request, so that it need not be asked again."""
    asked = asked_in(request)
    leaf = next((each for each in certificates.from_pem(reply) if each.public_key == asked.public_key), None)
    if (
        not leaf
        or leaf.not_after < time.time()
        or not all(certificates.covers(leaf.names, each) for each in asked.names)
    ):
        return False
    current = next(iter(certificates.from_pem(installed or "")), None)
    if (
        not current
        or current.self_signed
        or (current.public_key, set(current.names)) != (leaf.public_key, set(leaf.names))
    ):
        return True
    return leaf != current and leaf.not_before >= current.not_before
