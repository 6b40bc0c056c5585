# SPDX-License-Identifier: GPL-3.0-or-later
"""Installing components by the distribution's package manager.

ansible.builtin.package would need gathered facts, and for SLES a module from another collection.
"""

import contextlib
import platform
from typing import List, Sequence

from .._base import effects
from .._base.errors import HostError
from .._base.shapes import Record
from .._hardware import mainframe
from .._ledger.changes import Change
from .._system import distributions, package_managers, selinux, stock_host, systemd
from .._system.distributions import Family
from .._system.package_managers import CannotTell, Manager

# Served by the first of the two if it is installed or on offer, and else by the second.
CHOICES = {
    "pkcs11_interface": ["pkcs11_engine", "pkcs11_provider"],
    "pkcs11_provider_first": ["pkcs11_provider", "pkcs11_engine"],
    "db2": ["libaio", "libaio_time64"],
}
# For these, a second that is installed will do.
EITHER = ("db2",)
COMPONENTS = [*distributions.DEBIAN.packages, *CHOICES]
OPTIONS: Record = {
    "components": {"type": "list", "elements": "str", "required": True, "choices": COMPONENTS},
    "refresh": {"type": "bool", "default": True},
    **distributions.DESCRIPTION_OPTION,
}
IBM_Z_ONLY = {
    "ica_token": "The ICA token",
    "ep11_token": "The EP11 token",
    "zcrypt": "The zcrypt driver, which the ICA, CCA and EP11 tokens and ibmca need,",
    **dict.fromkeys(("ibmca", "ibmca_provider", "ibmca_engine"), "ibmca"),
}


def missing(names: Sequence[str]) -> List[str]:
    return package_managers.of(distributions.family()).missing(names)


def converge(change: Change, options: Record) -> Record:
    family, description = distributions.family(), options["description"]
    service = distributions.platform_of(description) if description else {}
    manager = package_managers.of(family)
    asked = options["components"]
    for component in (each for each in asked if each in IBM_Z_ONLY and not mainframe.is_ibm_z()):
        raise HostError(
            f"{IBM_Z_ONLY[component]} exists only on IBM Z, and this host is {platform.machine()}. "
            "Use a token of type soft or softhsm here."
        )
    choose = _choose if options.get("refresh", True) else _choose_from_lists
    chosen = [choose(each, family, manager, change.check_mode) if each in CHOICES else each for each in asked]
    tools = [distributions.SEMANAGE_PACKAGE] if "selinux" in description and selinux.is_in_use() else []
    names = (name for component in chosen for name in _names(component, family, manager))
    wanted = sorted({*tools, *service.get("packages", []), *names})
    absent = manager.missing(wanted) if wanted else []
    if absent:
        change.show("packages", "", "".join(name + "\n" for name in absent))
    if absent and change.begin("install " + ", ".join(absent), effects.LASTING):
        change.journal.record("packages", names=absent)
        manager.install(absent)
    units = service.get("after_install", [])
    # Also where someone else installed the server, and never started it.
    is_due = units and (absent or stock_host.lacks_certificate(service))
    if is_due and change.begin("start " + ", ".join(units), effects.SERVICES):
        for unit in units:
            systemd.start(unit)
    return {"packages": wanted, "components": chosen}


def _choose(component: str, family: Family, manager: Manager, check_mode: bool) -> str:
    preferred, fallback = CHOICES[component]
    if not manager.missing(family.packages[preferred]):
        return preferred
    has_fallback = not manager.missing(family.packages[fallback])
    if has_fallback and component in EITHER:
        return fallback
    try:
        if manager.offers(family.packages[preferred][0], refresh=not check_mode):
            return preferred
        # Check mode must not refresh the package lists, and a host may have none yet.
        has_lists = has_fallback or not check_mode or manager.offers(family.packages[fallback][0], refresh=False)
    except CannotTell:
        # A guess would be installed for good. A host that has made its choice needs no repository.
        if not (has_fallback or check_mode):
            raise
        # The real run will refresh the lists, and most distributions have the provider.
        has_lists = has_fallback and not (check_mode and preferred == "pkcs11_provider")
    return fallback if has_lists else preferred


def _choose_from_lists(component: str, family: Family, manager: Manager, _check_mode: bool) -> str:
    preferred, fallback = CHOICES[component]
    names = family.packages[preferred]
    with contextlib.suppress(CannotTell):
        if not manager.missing(names) or manager.offers(names[0], refresh=False):
            return preferred
    return fallback


def _names(component: str, family: Family, manager: Manager) -> List[str]:
    rival = family.rivals.get(component)
    return [rival] if rival and not manager.missing([rival]) else family.packages[component]
