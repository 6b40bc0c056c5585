# SPDX-License-Identifier: GPL-3.0-or-later
"""When a certificate is to be renewed: as the user says, else as its ACME CA suggests, else by its life."""

import contextlib
import time
from collections.abc import Sequence

from ...module_utils._base.probed import Probed
from ...module_utils._base.x509 import certificates
from ...module_utils._base.x509.certificates import Certificate
from .._inventory import issuers, settings
from .._inventory.resolver import Inventory


def due(inventory: Inventory, installed: dict[str, Certificate]) -> list[str]:
    """The names of those to renew now. One connection to the CA serves them all."""
    days = settings.value("zlinux_renew_within_days", inventory.variable)
    if days is not None:
        return [name for name, each in installed.items() if each.not_after <= time.time() + days * 86400]
    by_acme = {name: each for name, each in installed.items() if inventory.certificate(name)["issuer"] == "acme"}
    times = _suggested(inventory, list(by_acme.values())) if by_acme else []
    suggested = dict(zip(by_acme, times, strict=True))
    return [name for name, each in installed.items() if time.time() >= (suggested.get(name) or _usual_time(each))]


def _usual_time(certificate: Certificate) -> float:
    return certificate.not_after - certificates.renewal_seconds(certificate.not_before, certificate.not_after)


def suggested_for(inventory: Inventory, endpoints: Sequence[Probed]) -> dict[str, float]:
    """By endpoint, for those that serve a certificate of the ACME CA."""
    ordered = [name for name, each in inventory.issued_in_run().items() if each["issuer"] == "acme"]
    names = (
        [each["name"] for each in inventory.endpoints() if (each["certificate"] or {}).get("name") in ordered]
        if ordered
        else []
    )
    served = {
        each["name"]: certificates.from_pem(each["chain"] or "")[0]
        for each in endpoints
        if each["name"] in names and each.get("chain")
    }
    times = _suggested(inventory, list(served.values())) if served else []
    return {name: moment for name, moment in zip(served, times, strict=True) if moment}


def _suggested(inventory: Inventory, leaves: list[Certificate]) -> list[float | None]:
    from . import authority  # the library is slow to load, and most runs need none

    if not authority.MISSING:
        with contextlib.suppress(authority.Refused), authority.opened(issuers.acme(inventory)) as ca:
            return [ca.renewal_time(each) for each in leaves]
    return [None] * len(leaves)
