# SPDX-License-Identifier: GPL-3.0-or-later
"""The subsets of `crypto_facts`. A part that is missing or broken is reported as such, and fails nothing."""

import platform
from typing import Callable, Dict, List, Mapping, Optional

from .._base import cache
from .._base.errors import HostError, cause
from .._base.facts import Libica, Machine, Pkcs11, Services, ServiceState
from .._base.parsers import proc_crypto
from .._base.shapes import Record
from .._base.stored import Service
from .._engine import control
from .._hardware import ap, card_device, cpacf, libica, mainframe, openssl
from .._keys.certificates import inventory
from .._keys.pkcs11 import backup, discovery, read_only, secure_keys, slots
from .._keys.pkcs11.token import groups_of
from .._ledger import changes, debts, ownership, registry, soundness
from .._services.db2 import running as db2
from .._services.ihs import server as ihs
from .._services.vse import decks
from .._stack import abilities, ipsec, managed
from .._stack.channel import dasd_state, qeth_state
from .._stack.ibmca import state as ibmca
from .._stack.zcrypt import state as zcrypt
from .._system import accounts, commands, disk, distributions, selinux

Reader = Callable[[], Mapping[str, object]]


def _machine() -> Machine:
    return {
        "distribution": distributions.os_release().get("PRETTY_NAME"),
        "kernel": platform.release(),
        "fips_mode": openssl.fips_mode(),
        **mainframe.machine(),
    }


def _unless(reason: Optional[str], read: Reader) -> Record:
    return {"available": False, "reason": reason} if reason else {"available": True, "reason": None, **read()}


def _away_from_ibm_z() -> Optional[str]:
    return None if mainframe.is_ibm_z() else mainframe.why_not_ibm_z()


def zcrypt_state() -> Record:
    return _unless(None if ap.read_bus() else _away_from_ibm_z(), zcrypt.describe)


def why_no_libica() -> Optional[str]:
    has_tools = commands.which("icainfo") and commands.which("icastats")
    return _away_from_ibm_z() or (None if has_tools else "libica's tools are not installed.")


def _libica_state() -> Libica:
    return {**libica.capabilities(), "users": libica.counters(), "loaded_by": zcrypt.units_with_libica()}


def ibmca_state(interface: str = "auto", algorithms: Optional[List[str]] = None) -> Record:
    return _unless(_away_from_ibm_z(), lambda: ibmca.describe(interface, algorithms))


def _kernel_crypto() -> Record:
    text = disk.read_text("/proc/crypto") or ""
    return _unless(None if text else "The kernel lists no algorithm in /proc/crypto.", lambda: proc_crypto.parse(text))


def _tokens() -> Pkcs11:
    found = discovery.describe_all()
    return {
        "tokens": found["tokens"],
        "problems": found["problems"],
        "interrupted_change": backup.is_recovery_due(),
        "writable": read_only.describe(),
    }


def _one_service(entry: Service) -> ServiceState:
    user = entry["user"] if entry["user"] and accounts.user_exists(entry["user"]) else None
    groups = sorted({each for use in entry["tokens"] for each in groups_of(use["type"], use["group"])}) if user else []
    has_gskit_log = entry["traits"]["library"] == "GSKit" and "log" in entry
    return {
        **entry,
        "active": control.find(entry["unit"]).status().active,
        "logged_errors": ihs.logged_errors(entry["log"]) if has_gskit_log else [],
        "missing_groups": [group for group in groups if user not in accounts.members(group)],
        "ibmca_algorithms": ibmca.algorithms_of(entry),
        "may_open_device": card_device.may_open(user) if user and card_device.describe() else None,
    }


def _services() -> Services:
    return {
        "services": [_one_service(entry) for entry in registry.services()],
        "managed": managed.describe(),
        "pending": changes.pending_changes(),
        "interrupted": [debt["unit"] for debt in debts.load_all()],
        "wrong_permissions": list(map(str, ownership.faults())),
        "damaged_records": soundness.damage(),
    }


SUBSETS: Dict[str, Reader] = {
    "machine": _machine,
    "master_keys": secure_keys.describe,  # before the cards' counters, which reading them moves
    "hardware": mainframe.describe,
    "zcrypt": zcrypt_state,
    "cpacf": lambda: _unless(_away_from_ibm_z(), cpacf.describe),
    "libica": lambda: _unless(why_no_libica(), _libica_state),
    "ibmca": ibmca_state,
    "offload": abilities.describe,
    "kernel_crypto": _kernel_crypto,
    "selinux": selinux.describe,
    "openssl": openssl.describe,
    "opencryptoki": slots.describe,
    "pkcs11": _tokens,
    "key_inventory": inventory.describe,
    "services": _services,
    "qeth": qeth_state.describe,
    "dasd": dasd_state.describe,
    "ipsec": ipsec.describe_managed,
    "db2": db2.describe_managed,
    "vse": decks.describe,
}


def gather(subsets: List[str]) -> Record:
    unknown = [name for name in subsets if name.lstrip("!") not in ("all", *SUBSETS)]
    if unknown:
        raise HostError(f"There is no subset {', '.join(unknown)}. Choose from: all, {', '.join(SUBSETS)}.")
    included = [name for name in subsets if not name.startswith("!")] or ["all"]
    chosen = [name for name in SUBSETS if (name in included or "all" in included) and "!" + name not in subsets]
    with cache.cached_reads():
        return {name: _subset(name) for name in chosen}


def _subset(name: str) -> Mapping[str, object]:
    try:
        return SUBSETS[name]()
    except Exception as error:  # a fault in one reader must not cost the other subsets
        return {"error": cause(error)}
