# SPDX-License-Identifier: GPL-3.0-or-later
"""The parts that a run on a host is made of: roles, and the work of the other playbooks."""

from collections.abc import Callable

from .._errors import InputError
from .._inventory.resolver import Inventory
from .._step import Step, Steps
from . import playbooks, roles
from .work import Work

# The service roles are not listed, since their descriptions give their steps.
PARTS: dict[str, Callable[[Inventory, Work], Steps | list[Step]]] = {
    "zcrypt": roles.zcrypt,
    "qeth": roles.qeth,
    "dasd": roles.dasd,
    "ipsec": roles.ipsec,
    "opencryptoki": roles.opencryptoki,
    "pkcs11_token": roles.pkcs11_token,
    "pkcs11_certificate": roles.pkcs11_certificate,
    "ibmca": roles.ibmca,
    "db2": roles.db2,
    "vse": roles.vse,
    "issuance": roles.issuance,
    "retirement": roles.retirement,
    "monitor": roles.monitor,
    "cipher_suites": roles.cipher_suites,
    "verify": roles.verify,
    "renewal": playbooks.renewal,
    "rotate_pin": playbooks.rotate_pin,
    "unlock_pin": playbooks.unlock_pin,
    "backup_token": playbooks.backup_token,
    "restore_token": playbooks.restore_token,
    "restore_key_file": playbooks.restore_key_file,
    "rollback": playbooks.rollback,
    "release": playbooks.release,
}


def steps_of(part: str, inventory: Inventory, work: Work) -> Steps:
    if part not in PARTS and part not in inventory.services:
        raise InputError(f"There is no role {part!r}. A role outside the collection must be listed in zlinux_roles.")
    declared = PARTS[part](inventory, work) if part in PARTS else roles.service(part, inventory, work)
    return declared if isinstance(declared, list) else (yield from declared)
