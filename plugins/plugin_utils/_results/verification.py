# SPDX-License-Identifier: GPL-3.0-or-later
"""From a host's verification to its result."""

from ...module_utils._base.shapes import Record
from ...module_utils._rules.lives import Renewing
from .._ciphers import catalogue
from .._declared import hardware, schema, system
from .._findings import pins
from .._findings.leftovers import Declared
from .._inventory.resolver import Inventory
from .._issuance import timing
from .._report import evaluation
from .._report import result as results
from .._report.key_inventory import Declarations
from .._report.result import HostResult
from . import outcomes


def judged(host: str, inventory: Inventory, found: Record, changes: list[str], with_expiry: bool = True) -> HostResult:
    """The host's result. `found` is the answer of the step `verification`."""
    endpoints, days = found["endpoints"], expiry_days(inventory) if with_expiry else 0
    catalogue.name_suites(endpoints)
    expectations = evaluation.Expectations(
        inventory.token_references(),
        Renewing(timing.suggested_for(inventory, endpoints)) if days is None else days,
        inventory.cipher_policy.legacy,
        hardware.cards_kept_offline(inventory.variable),
        inventory.certificate_references(with_pin=False),
        _declared(inventory),
        inventory.trusted_cas(),
        str(inventory.variable("zlinux_master_key_group") or "") or None,
        any(read(inventory.variable) for read in (system.qeth, system.dasd, system.ipsec, system.db2))
        or any(service.entries for service in inventory.services.values()),
        declarations=Declarations(inventory.described_certificates(), inventory.described_endpoints()),
        groups=inventory.cipher_policy.groups,
        service_roles=inventory.service_roles,
    )
    result = evaluation.evaluate(host, found["facts"], endpoints, expectations, changes)
    outcomes.add_blanks(result, inventory)
    results.add_findings(result, list(pins.check(host, inventory.variable("zlinux_tokens") or {}, str(result))))
    return result


def of_restored(host: str, inventory: Inventory, found: Record) -> HostResult:
    """The result after a rollback. The earlier configuration's faults are warnings, since it was asked for."""
    catalogue.name_suites(found["endpoints"])
    expected = undeclared_expectations(inventory)
    result = evaluation.evaluate(host, found["facts"], found["endpoints"], expected, [])
    # A site may serve from its key file again, or be gone as it should.
    uses_token = any(each["verdict"] in ("token", "hardware") for each in found["endpoints"])
    moot = ["nothing-to-probe", *([] if uses_token else ["key-file-remains"])]
    kept = [each for each in result["findings"] if each["id"] not in moot]
    result["findings"] = []
    results.add_findings(result, [{**it, "severity": "warning"} if it["severity"] == "error" else it for it in kept])
    return result


def undeclared_expectations(inventory: Inventory) -> evaluation.Expectations:
    """For a host that the inventory does not describe."""
    days = expiry_days(inventory)
    return evaluation.Expectations(
        [],
        Renewing({}) if days is None else days,
        inventory.cipher_policy.legacy,
        trusted_pem=inventory.trusted_cas(),
        service_roles=inventory.service_roles,
    )


def expiry_days(inventory: Inventory) -> int | None:
    if inventory.variable("zlinux_verify_expiry_days") in (None, ""):
        return None
    return int(schema.prefixed("zlinux_verify_", inventory.variable, {"expiry_days": {"type": "int"}})["expiry_days"])


def _declared(inventory: Inventory) -> Declared:
    going = inventory.retirement()
    return Declared(
        [*inventory.token_references(), *going.get("tokens", [])],
        [*inventory.certificate_references(with_pin=False), *going.get("certificates", [])],
        [role for role, service in inventory.services.items() if service.has_work],
    )
