# SPDX-License-Identifier: GPL-3.0-or-later
"""When the ACME CA suggests that its certificates be renewed."""

from collections.abc import Sequence

from ...module_utils._base.probed import Probed
from ...module_utils._base.x509 import certificates
from ...module_utils._base.x509.certificates import Certificate
from .._inventory import issuers
from .._inventory.resolver import Inventory


def suggested(inventory: Inventory, installed: dict[str, Certificate]) -> dict[str, float]:
    """By certificate."""
    return _asked(inventory, {name: each for name, each in installed.items() if _is_by_acme(inventory, name)})


def suggested_for(inventory: Inventory, endpoints: Sequence[Probed]) -> dict[str, float]:
    """By endpoint, for those that serve a certificate of the ACME CA."""
    declared = inventory.endpoints() if inventory.issued_in_run() else []
    names = [
        each["name"] for each in declared if each["certificate"] and _is_by_acme(inventory, each["certificate"]["name"])
    ]
    chains = {each["name"]: each.get("chain") for each in endpoints if each["name"] in names}
    return _asked(inventory, {name: certificates.from_pem(chain)[0] for name, chain in chains.items() if chain})


def _is_by_acme(inventory: Inventory, name: str) -> bool:
    return bool(inventory.certificate(name)["issuer"] == "acme")


def _asked(inventory: Inventory, leaves: dict[str, Certificate]) -> dict[str, float]:
    """One connection to the CA serves them all."""
    if not leaves:
        return {}
    from . import authority  # the library is slow to load, and most runs need none

    times = authority.advice(issuers.acme(inventory), lambda ca: list(map(ca.renewal_time, leaves.values())))
    return {name: moment for name, moment in zip(leaves, times or (), strict=False) if moment}
