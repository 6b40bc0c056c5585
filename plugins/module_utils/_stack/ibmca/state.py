# SPDX-License-Identifier: GPL-3.0-or-later
"""ibmca on this host: what is installed, what would help, and what the system's OpenSSL does with it."""

import os
from typing import Dict, List, Optional, Sequence

from ..._base import generations
from ..._base.errors import HostError
from ..._base.facts import Card, Ibmca, IbmcaUse, SystemIbmca
from ..._base.shapes import Record
from ..._base.stored import Service
from ..._hardware import ap, mainframe, openssl
from ..._ledger import registry
from ..._system import disk, distributions
from . import config, trial

INTERFACES = ("auto", "provider", "engine")
FOLDER = "/etc/zlinux-crypto/ibmca"
CHOICE_OPTIONS: Dict[str, Record] = {
    "interface": {"type": "str", "choices": list(INTERFACES), "default": "auto"},
    "algorithms": {"type": "list", "elements": "str", "choices": list(config.ALGORITHMS)},
}


def describe(interface: str = "auto", algorithms: Optional[Sequence[str]] = None) -> Ibmca:
    """With the configuration that these wishes come to, which is null where ibmca is missing or cannot help."""
    installed = modules()
    choice = choose(interface, algorithms) if installed else None
    return {
        "provider": installed.get("provider"),
        "engine": installed.get("engine"),
        "helpful_algorithms": helpful_algorithms(),
        "system_wide": system_wide(),
        "trial": trial.outcome(),
        "services": services(),
        "interface": choice.interface if choice else None,
        "algorithms": list(choice.algorithms) if choice else [],
        "service_config": service_config(choice) if choice else None,
    }


def modules() -> Record:
    folders = openssl.folders()
    providers, engines = (
        [os.path.join(folders[key], name)] if key in folders else []
        for key, name in (("MODULESDIR", "ibmca-provider.so"), ("ENGINESDIR", "ibmca.so"))
    )
    candidates = {"provider": providers, "engine": [*engines, *distributions.family().ibmca_engines]}
    found = {kind: distributions.first_existing(paths) for kind, paths in candidates.items()}
    return {kind: path for kind, path in found.items() if path}


def helpful_algorithms() -> List[str]:
    return helpful(ap.read_cards(), mainframe.machine()["machine_type"])


def helpful(cards: List[Card], machine_type: Optional[str]) -> List[str]:
    """A card that is offline for now still counts, so that an outage does not rewrite and restart services.

    Ciphers and digests are never listed: OpenSSL runs them on CPACF by itself, and faster.
    """
    ours = [card for card in cards if ap.takes_clear_keys(card) and not card["masked"]]
    has_ec_card = any(ap.takes_ec(card) for card in ours)
    lacks_ec_in_cpacf = "ECC" not in (generations.cpacf_of(machine_type) or ["ECC"])
    return (["RSA", "DH"] if ours else []) + (["EC"] if has_ec_card and lacks_ec_in_cpacf else [])


def choose(interface: str, algorithms: Optional[Sequence[str]]) -> Optional[config.Choice]:
    installed = modules()
    if interface == "auto":
        # Where the distribution has switched one on, a second would only compete with it.
        by_others = _loaded_by(system_text())
        interface = by_others["interface"] if by_others else "provider" if "provider" in installed else "engine"
    if interface not in installed:
        raise HostError(f"The ibmca {interface} is not installed. This host has: {', '.join(installed) or 'neither'}.")
    wanted = helpful_algorithms() if algorithms is None else [name for name in config.ALGORITHMS if name in algorithms]
    return config.Choice(interface, installed[interface], wanted) if wanted else None


def system_text() -> str:
    """The system's configuration without our block."""
    return config.with_block(disk.read_text(openssl.config_path()) or "", None)


def fragment(choice: config.Choice) -> str:
    forced_fips = openssl.fips_mode() and openssl.has_fips_provider()
    return config.fragment(openssl.sections_of(system_text()), choice, forced_fips, absent_engines())


def absent_engines() -> List[str]:
    """SUSE's package of the provider alone still puts the engine into the system's configuration."""
    return openssl.absent_engines(openssl.sections_of(system_text()))


def service_config(choice: config.Choice) -> str:
    system = openssl.config_path()
    return (
        "# Managed by zlinux.crypto, for one service. It extends the system's file, and so keeps its crypto policy.\n"
        + (f".include {system}\n" if os.path.exists(system) else "")
        + f"\n{fragment(choice)}"
    )


def system_wide() -> Optional[SystemIbmca]:
    text = disk.read_text(openssl.config_path()) or ""
    found = _loaded_by(text)
    return {**found, "managed": config.BEGIN in text} if found else None


def services() -> List[str]:
    """The units that this role, and not a service's own, gave ibmca."""
    return [each["unit"] for each in registry.services() if any(path.startswith(FOLDER) for path in each["files"])]


def algorithms_of(entry: Service) -> List[str]:
    own = [path for path in entry["files"] if path.endswith(".cnf") and (entry["interface"] or "").startswith("ibmca")]
    uses = filter(None, (_loaded_by(disk.read_text(path) or "") for path in own))
    return [name for each in uses for name in each["algorithms"]]


def _loaded_by(text: str) -> Optional[IbmcaUse]:
    sections = openssl.sections_of(text)
    return config.in_effect(config.without_engines(sections, openssl.absent_engines(sections)))
