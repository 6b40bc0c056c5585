# SPDX-License-Identifier: GPL-3.0-or-later
"""What a role has to know of a host before it renders a service's files."""

from .._base.cache import cached_reads
from .._base.shapes import Record
from .._engine import outside_server
from .._keys.certificates import installed
from .._ledger import registry
from .._system import distributions, systemd
from . import abilities, service_openssl, virtual_hosts
from .ibmca import state as ibmca

OPTIONS: Record = {
    **installed.OPTIONS,
    **distributions.DESCRIPTION_OPTION,
    "ibmca": {"type": "dict", "options": ibmca.CHOICE_OPTIONS},
}


def query(options: Record) -> Record:
    platform = distributions.platform_of(options["description"])
    if options["description"].get("is_outside"):
        outside_server.require_free(options["description"])
    entry = registry.stored(platform["unit"])
    sites = [endpoint["name"] for endpoint in entry["endpoints"]] if entry else []
    adopted = entry.get("adopted", {}) if entry else {}
    active = systemd.status(platform["unit"]).active
    with cached_reads(inherit=True):
        openssl = service_openssl.describe(platform, options["description"]["traits"]["role"])
    server = {**platform, "active": active, "sites": sites, "adopted": adopted, "openssl": openssl}
    server["still_including"] = virtual_hosts.still_including(adopted)
    server["route"] = entry and entry["interface"]
    server["token_labels"] = [each["label"] for each in entry["tokens"]] if entry else []
    certificates = installed.describe_all(options["certificates"])
    return {
        "server": {**server, "rsa_key_exchange": service_openssl.rsa_key_exchange(server, certificates)},
        "certificates": certificates,
        "ibmca": ibmca.describe(**options["ibmca"]) if options["ibmca"] else None,
        "offload": abilities.describe(),
    }
