# SPDX-License-Identifier: GPL-3.0-or-later
"""The subsets of `crypto_facts`. A part that is missing or broken is reported as such, and fails nothing."""

import platform
from typing import Callable, Dict, List

from . import _change, _hardware, _opencryptoki, _openssl, _platform, _registry, _service, _systemd
from ._errors import HostError
from ._pkcs11 import backup, discovery
from ._state import Record


def _machine() -> Record:
    return {
        "distribution": _platform.os_release().get("PRETTY_NAME"),
        "kernel": platform.release(),
        "fips_mode": _openssl.fips_mode(),
    }


def _tokens() -> Record:
    return {**discovery.describe_all(), "interrupted_change": backup.is_recovery_due()}


def _services() -> Record:
    return {
        "services": [{**entry, "active": _systemd.status(entry["unit"]).active} for entry in _registry.services()],
        "pending": _change.pending_changes(),
        "interrupted": _service.owed_restarts(),
    }


SUBSETS: Dict[str, Callable[[], Record]] = {
    "machine": _machine,
    "hardware": _hardware.describe,
    "openssl": _openssl.describe,
    "opencryptoki": _opencryptoki.describe,
    "pkcs11": _tokens,
    "services": _services,
}


def gather(subsets: List[str]) -> Record:
    unknown = [name for name in subsets if name.lstrip("!") not in ("all", *SUBSETS)]
    if unknown:
        raise HostError(f"There is no subset {', '.join(unknown)}. Choose from: all, {', '.join(SUBSETS)}.")
    included = [name for name in subsets if not name.startswith("!")] or ["all"]
    facts: Record = {}
    for name, read in SUBSETS.items():
        if (name in included or "all" in included) and "!" + name not in subsets:
            try:
                facts[name] = read()
            except (HostError, OSError) as error:
                facts[name] = {"error": str(error)}
    return facts
