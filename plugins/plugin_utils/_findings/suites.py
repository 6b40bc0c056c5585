# SPDX-License-Identifier: GPL-3.0-or-later
"""Rules about the protocols and cipher suites that an endpoint accepts."""

from collections.abc import Iterator

from ...module_utils._base.facts import Facts
from ...module_utils._base.probed import Probed
from ...module_utils._base.shapes import Record
from ...module_utils._rules.catalogue import Finding, finding
from ...module_utils._rules.services import key_of, service_of, token_type, uses_ibmca
from .._ciphers import catalogue, offload

OLD_PROTOCOLS = ("TLSv1.1", "TLSv1", "SSLv3")


def check(endpoint: Probed, facts: Facts, legacy_allowed: bool) -> Iterator[Finding]:
    yield from _protocol(endpoint, legacy_allowed)
    yield from _offload(endpoint, facts)


def accepted_suites(endpoint: Probed) -> list[str]:
    return list(dict.fromkeys(name for names in (endpoint["suites"] or {}).values() for name in names))


def classify_suites(endpoint: Probed, facts: Facts) -> list[Record] | None:
    """None where the host has no hardware, or the endpoint's path is not known."""
    service, key = service_of(endpoint, facts), key_of(endpoint)
    has_hardware = "hardware" in facts and facts["hardware"]["ibm_z"] and "offload" in facts
    # The other libraries have CPACF code of their own.
    if not (has_hardware and key and service and service["traits"]["library"] == "OpenSSL"):
        return None
    stack = offload.Stack(facts["offload"], offload.path_of(token_type(endpoint), uses_ibmca(service)), key)
    return [stack.classify(catalogue.find(name)) for name in accepted_suites(endpoint) if not name.startswith("0x")]


def _protocol(endpoint: Probed, legacy_allowed: bool) -> Iterator[Finding]:
    # Mail servers accept anonymous suites on purpose, since a sender that finds none in common goes on in plain text.
    is_tolerable = legacy_allowed or endpoint.get("preamble") == "smtp"
    for grade, severity in (("broken", "warning" if is_tolerable else None), ("weak", None)):
        graded = [name for name in accepted_suites(endpoint) if catalogue.grade_of(name) == grade]
        if graded:
            yield finding(f"{grade}-suites", endpoint["name"], f"It accepts {', '.join(graded)}.", severity)
    old = [protocol for protocol in endpoint["protocols"] or [] if protocol in OLD_PROTOCOLS]
    if old:
        yield finding("old-protocols", endpoint["name"], f"It accepts {', '.join(old)}.")
    if endpoint["resumption"] is False:
        yield finding(
            "no-resumption", endpoint["name"], "A client that tried to resume its session got a full handshake."
        )


def _offload(endpoint: Probed, facts: Facts) -> Iterator[Finding]:
    classes = classify_suites(endpoint, facts) or []
    partly = [each for each in classes if each["offload"] != "full"]
    if partly:
        agreed = next((each for each in partly if each["suite"] == endpoint["suite"]), None)
        avoidable = agreed and agreed["cipher"] == "software" and any(each["cipher"] == "cpacf" for each in classes)
        by_parts: dict[str, list[str]] = {}
        for each in partly:
            by_parts.setdefault(", ".join(offload.in_software(each)), []).append(each["suite"])
        seen = " ".join(f"{parts.capitalize()}: {', '.join(names)}." for parts, names in by_parts.items())
        yield finding("suite-not-offloaded", endpoint["name"], seen, "warning" if avoidable else None)
