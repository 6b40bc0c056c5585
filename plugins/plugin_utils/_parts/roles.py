# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps of each role. They are the only way that a role runs, alone or under `site`."""

from ...module_utils._base.shapes import Record
from .._declared import hardware, roles, system
from .._inventory import monitor as monitor_variables
from .._inventory.resolver import Inventory
from .._issuance import needs, order_store
from .._step import BATCH, CA, PEERS, Step, Steps, Waiting
from .work import Work


def packages(*components: str) -> list[Step]:
    return [Step("packages", {"components": list(components)})] if components else []


def zcrypt(inventory: Inventory, _work: Work) -> list[Step]:
    return [*packages("zcrypt"), Step("zcrypt", hardware.zcrypt(inventory.variable))]


def qeth(inventory: Inventory, _work: Work) -> list[Step]:
    return [*packages("ethtool"), Step("qeth", {"devices": system.qeth(inventory.variable)})]


def dasd(inventory: Inventory, _work: Work) -> list[Step]:
    return [Step("dasd", {"aliases": system.dasd(inventory.variable)})]


def ipsec(inventory: Inventory, _work: Work) -> list[Step]:
    return [Step("ipsec", {"daemon": inventory.variable("zlinux_ipsec_daemon") or None})]


def opencryptoki(inventory: Inventory, _work: Work) -> list[Step]:
    options = inventory.opencryptoki()
    return [*packages(*options.pop("components")), Step("opencryptoki", options)]


def pkcs11_token(inventory: Inventory, _work: Work) -> list[Step]:
    return [*packages(*inventory.token_components()), Step("pkcs11_token", {"tokens": inventory.tokens()})]


def pkcs11_certificate(inventory: Inventory, work: Work) -> list[Step]:
    options = {"certificates": inventory.certificates(replies=work.replies), "request_dir": inventory.request_dir}
    return [*packages("openssl"), Step("pkcs11_certificate", options)]


def ibmca(inventory: Inventory, _work: Work) -> Steps:
    options = hardware.ibmca(inventory.variable)
    steps = [*packages(*inventory.ibmca_components()), Step("ibmca", options)]
    if not options.get("system_wide"):
        return steps
    yield steps  # so that the call ends here, and a new login can confirm the change in time
    return []


def db2(inventory: Inventory, _work: Work) -> list[Step]:
    limits = inventory.flag("zlinux_db2_kernel_limits")
    instances = [
        {"instance": each["name"], **{key: each[key] for key in ("registry", "dbm", "databases")}}
        for each in system.db2(inventory.variable)
    ]
    return [*packages("db2"), *(Step("db2", {**each, "kernel_limits": limits}) for each in instances)]


def service(name: str, inventory: Inventory, work: Work) -> Steps:
    """The steps of any role that has a meta/service.yml."""
    if inventory.services[name].peers() and work.peers is None:
        raise Waiting(PEERS)
    return inventory.services[name].steps_once_issued(work.peers or [])


def vse(inventory: Inventory, _work: Work) -> list[Step]:
    return [Step("vse", {"peers": system.vse(inventory.variable)})]


def issuance(inventory: Inventory, work: Work) -> Steps:
    """Only finds out whether a CA has to be asked. The role's tasks do that, since they run the user's own."""
    held, orders = yield [issued_certificates(inventory), Step(order_store.STEP, {})]
    has_leftovers = orders["record"]["unfinished"] or order_store.file_of_1_1(inventory).exists()
    if has_leftovers or certificates_to_order(inventory, work, held["certificates"]):
        raise Waiting(CA)
    return []


def issued_certificates(inventory: Inventory) -> Step:
    references = [inventory.certificate_reference(name) for name in inventory.issued_in_run()]
    return Step("pkcs11_certificate_info", {"certificates": references})


def certificates_to_order(inventory: Inventory, work: Work, held: Record) -> list[str]:
    renewing = work.renewing if "renewal" in work.parts else None
    return needs.needing_certificate(inventory, held, renewing, work.stolen_keys)


def retirement(inventory: Inventory, _work: Work) -> list[Step]:
    return [Step("retirement", inventory.retirement())]


def monitor(inventory: Inventory, _work: Work) -> list[Step]:
    options = {
        **monitor_variables.options(inventory),
        # A transfer of any size would be repeated at each reading.
        "endpoints": [{**each, "transfer": None} for each in inventory.endpoints()],
        "tokens": inventory.token_references(),
        "certificates": inventory.certificate_references(with_pin=False),
        "cards_kept_offline": hardware.cards_kept_offline(inventory.variable),
        "master_key_group": inventory.variable("zlinux_master_key_group"),
        "expiry_days": inventory.variable("zlinux_verify_expiry_days"),
        "logged_errors": roles.LOGGED_ERRORS,
    }
    return [Step("monitor", options)]


def cipher_suites(_inventory: Inventory, _work: Work) -> list[Step]:
    return [Step("cipher_suites_info", {})]


def verify(inventory: Inventory, work: Work) -> list[Step]:
    """A host whose probes reach other hosts waits until its whole batch has changed."""
    probing = verification(inventory)
    recovery = [probing._replace(name="card_recovery")] if work.recovers_cards else []
    if inventory.is_check_mode:
        return recovery
    if inventory.probes_other_hosts() and work.waits_for != BATCH:
        raise Waiting(BATCH)
    return [*recovery, probing]


def verification(inventory: Inventory) -> Step:
    limits = {key: inventory.variable(f"zlinux_verify_{key}") for key in ("handshakes", "seconds")}
    return Step("verification", {"endpoints": inventory.endpoints(), **limits})
