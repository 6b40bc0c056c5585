# SPDX-License-Identifier: GPL-3.0-or-later
"""Which certificates of a host need their CA now."""

import time

from ...module_utils._base.shapes import Record
from ...module_utils._base.x509 import certificates, life
from .._inventory.resolver import Inventory
from . import timing


def needing_certificate(inventory: Inventory, held: Record, renewing: list[str] | None, stolen: list[str]) -> list[str]:
    """The certificates to ask a CA for. `held` is what the host has, and `stolen` the keys that this run replaces.

    A renewal looks at those in `renewing`, and makes no first certificate. `site` gives none, and renews by ACME only.
    """
    is_renewal = renewing is not None
    chosen = list(inventory.issued_in_run()) if renewing is None else renewing
    found = []
    renewable: dict[str, certificates.Certificate] = {}
    for name, declared in inventory.issued_in_run().items():
        chain = certificates.from_pem(held[name]["pem"] or "")
        if name not in chosen or (is_renewal and not chain):
            continue
        if not chain or held[name]["request"]:
            found.append(name)
        elif declared["issuer"] == "acme" or is_renewal:
            renewable[name] = chain[0]
    days = inventory.setting("zlinux_renew_within_days")
    suggested = timing.suggested(inventory, renewable) if days is None else {}
    for name, leaf in renewable.items():
        found += [name] * life.is_due(leaf, history_of(held[name], stolen), time.time(), days, suggested.get(name))
    return [name for name in inventory.issued_in_run() if name in found]


def history_of(held: Record, stolen: list[str]) -> life.History:
    """A certificate's history, with the keys that this run is about to record as stolen."""
    known = life.History(**held["history"])
    return known._replace(stolen=[*known.stolen, *stolen])


def is_improvement(reply: str, request: str, installed: str | None) -> bool:
    """Whether what a CA issued earlier answers this request, so that it need not be asked again."""
    asked, now = certificates.request_from_pem(request), time.time()
    current = next(iter(certificates.from_pem(installed or "")), None)
    key = current.public_key if current else asked.public_key
    held = life.Held(current, key, next_key=None if key == asked.public_key else asked.public_key)
    _key, standing, leaf, _pool = life.decide(
        held, life.Offer(None, certificates.from_pem(reply), (), asked.names), now
    )
    if not leaf or leaf.public_key != asked.public_key or leaf.not_after < now:
        return False
    return standing == life.NEWER and all(certificates.covers(leaf.names, each) for each in asked.names)
