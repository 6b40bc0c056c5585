# SPDX-License-Identifier: GPL-3.0-or-later
"""What a role has to know of a host before it renders a service's files."""

from .._base.shapes import Record
from .._hardware import openssl
from .._keys.certificates import installed
from .._ledger import registry
from .._system import distributions, systemd
from . import abilities
from .ibmca import state as ibmca

OPTIONS: Record = {
    **installed.LIST_OPTIONS,
    **distributions.DESCRIPTION_OPTION,
    "ibmca": {"type": "dict", "options": ibmca.CHOICE_OPTIONS},
}


def query(options: Record) -> Record:
    platform = distributions.platform_of(options["description"])
    entry = registry.stored(platform["unit"])
    sites = [endpoint["name"] for endpoint in entry["endpoints"]] if entry else []
    adopted = entry.get("adopted", {}) if entry else {}
    active = systemd.status(platform["unit"]).active
    return {
        "server": {**platform, "active": active, "sites": sites, "adopted": adopted, "openssl": openssl.describe()},
        "certificates": installed.describe_all(options["certificates"]),
        "ibmca": ibmca.describe(**options["ibmca"]) if options["ibmca"] else None,
        "offload": abilities.describe(),
    }
