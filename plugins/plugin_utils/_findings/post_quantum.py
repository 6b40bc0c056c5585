# SPDX-License-Identifier: GPL-3.0-or-later
"""What keeps an endpoint from a post-quantum key exchange."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...module_utils._base import tls_groups
from ...module_utils._base.facts import Facts, OpensslGroups, ServiceState
from ...module_utils._base.probed import Probed
from ...module_utils._rules.catalogue import Finding, finding
from ...module_utils._rules.services import service_of
from .._ciphers.groups import Groups

HYBRIDS = frozenset(tls_groups.HYBRIDS)


class Obstacle(NamedTuple):
    title: str
    remedy: str


OBSTACLES = {
    "no-tls13": Obstacle("No TLS 1.3", "Switch TLS 1.3 on. The hybrid groups exist in no older protocol."),
    "library": Obstacle("Old library", "Update to an OpenSSL or a Java that has ML-KEM, and run `zlinux.crypto.site`."),
    "fips": Obstacle(
        "FIPS mode", "It allows only SecP256r1MLKEM768 and SecP384r1MLKEM1024, and only with a module that has them."
    ),
    "system-policy": Obstacle(
        "The system's crypto policy",
        "Choose one that lists a hybrid group, such as `DEFAULT:PQ` on RHEL 9.7, and run `zlinux.crypto.site`.",
    ),
    "zlinux_tls_groups": Obstacle(
        "zlinux_tls_groups", "Put X25519MLKEM768 first in zlinux_tls_groups, or unset that variable."
    ),
    "gskit": Obstacle("GSKit", "The collection sets no groups for it. Ask IBM for a release that has ML-KEM."),
    "jsse": Obstacle(
        "Java takes the client's first share",
        "No server setting changes that. Clients that send a hybrid key share first, as browsers do, "
        "get a hybrid group.",
    ),
    "own-setting": Obstacle("The JVM's own groups", "Put X25519MLKEM768 first in its `jdk.tls.namedGroups`."),
    "unmanaged": Obstacle("Not configured here", "Set the groups in the server's own configuration, or adopt it."),
    "configuration": Obstacle(
        "Other configuration",
        "A port's default site sets the groups of all its sites, so adopt them all with `adopt_ciphers: true`. "
        "Otherwise check the server's configuration for a line that sets the groups, or run `zlinux.crypto.site`.",
    ),
}


def obstacles(endpoint: Probed, facts: Facts, wanted: Groups) -> list[str] | None:
    """Keys of OBSTACLES. None if it was not scanned, and empty if nothing is known to be in the way."""
    if endpoint["hybrid"] in (None, "preferred"):
        return None if endpoint["hybrid"] is None else []
    found = [] if "TLSv1.3" in (endpoint["protocols"] or []) else ["no-tls13"]
    service = service_of(endpoint, facts)
    if not (service and service["traits"]["role"]):
        return [*found, "unmanaged"] if "services" in facts else found
    library = service["traits"]["library"]
    if library == "GSKit":
        return [*found, "gskit"]
    if wanted.is_own and wanted.names[0] not in HYBRIDS and "their_groups" not in service:
        found.append("zlinux_tls_groups")
    if library == "JSSE":
        return [*found, *_of_java(endpoint, service, facts, is_explained=bool(found))]
    if "openssl" not in facts or "groups" not in facts["openssl"]:
        return found
    return [*found, *_of_openssl(facts["openssl"]["groups"], wanted)] or ["configuration"]


def _of_openssl(host: OpensslGroups, wanted: Groups) -> Iterator[str]:
    asked = (wanted.is_own and HYBRIDS & set(wanted.names)) or HYBRIDS
    there = asked & set(host["library"])
    # In FIPS mode the library shows only what its FIPS module has.
    if not host["ranks"] or not (there or host["fips"]):
        yield "library"
    if host["fips"] and not there & set(tls_groups.FIPS_HYBRIDS):
        yield "fips"
    if host["system"] is not None and not (there or asked) & set(host["system"]):
        yield "system-policy"


def _of_java(endpoint: Probed, service: ServiceState, facts: Facts, is_explained: bool) -> Iterator[str]:
    if endpoint["hybrid"] == "offered":
        yield "jsse"
    elif "their_groups" in service and not HYBRIDS & set(tls_groups.listed(service["their_groups"])):
        yield "own-setting"
    elif "machine" in facts and facts["machine"]["fips_mode"]:
        yield "fips"
    elif not is_explained:
        yield "library"


def check(endpoints: Sequence[Probed], facts: Facts, wanted: Groups) -> Iterator[Finding]:
    """One for a host, since its endpoints mostly share a cause."""
    by_cause: dict[str, list[str]] = {}
    for endpoint in (each for each in endpoints if each["hybrid"] == "none"):
        titles = [OBSTACLES[each].title for each in obstacles(endpoint, facts, wanted) or []]
        by_cause.setdefault("; ".join(titles) or "Cause not known", []).append(endpoint["name"])
    if by_cause:
        seen = " ".join(f"{cause}: {', '.join(names)}." for cause, names in by_cause.items())
        yield finding("not-post-quantum", None, seen)
