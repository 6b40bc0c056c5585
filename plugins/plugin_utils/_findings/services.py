# SPDX-License-Identifier: GPL-3.0-or-later
"""Rules about why a service or an endpoint does not reach hardware that the host has."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...module_utils._hardware import ap
from .._ciphers import catalogue, offload
from .catalogue import Finding, finding

Record = dict[str, Any]

# libica refuses shorter keys in FIPS mode. Before 4.4.2 its limit was 2048.
SMALLEST_FIPS_RSA = 3072
IHS_ERRORS = {
    **dict.fromkeys(("SSL0153E", "SSL0154E"), "ihs-token-not-found"),
    "SSL0155E": "ihs-pin-refused",
    "SSL0104E": "ihs-key-database",
    **dict.fromkeys(("SSL0223E", "SSL0227E"), "ihs-certificate-missing"),
    "SSL0222W": "ihs-no-shared-suite",
    **dict.fromkeys(("SSL0600E", "SSL0603E"), "ihs-session-cache"),
}


def service_of(endpoint: Record, facts: Record) -> Record | None:
    for service in facts["services"].get("services", []):
        if any((each["name"], each["port"]) == (endpoint["name"], endpoint["port"]) for each in service["endpoints"]):
            return dict(service)
    return None


def needs_clear_key_card(endpoints: list[Record]) -> bool:
    """Unless every key is known to do without one."""
    return not endpoints or any(
        (each["certificate"] or {"key": "rsa"})["key"].startswith("rsa") and (each["token"] or {}).get("type") != "ep11"
        for each in endpoints
    )


def classify_suites(endpoint: Record, facts: Record) -> list[Record] | None:
    """None where the host has no hardware, or the endpoint's path is not known."""
    service = service_of(endpoint, facts)
    if not (
        service and endpoint["certificate"] and facts["hardware"].get("ibm_z") and "cpacf" in facts.get("offload", {})
    ) or service.get("product"):  # Java and GSKit have CPACF code of their own
        return None
    path = offload.path_of((endpoint["token"] or {}).get("type"), (service["interface"] or "").startswith("ibmca"))
    stack = offload.Stack(facts["offload"], path, endpoint["certificate"]["key"])
    accepted = dict.fromkeys(name for names in (endpoint["suites"] or {}).values() for name in names)
    return [stack.classify(catalogue.find(name)) for name in accepted if not name.startswith("0x")]


def check(facts: Record, endpoints: list[Record]) -> Iterator[Finding]:
    cards = ap.clear_key_cards(facts["hardware"].get("cards", []))
    late = dict(_late_starters(facts)) if cards else {}
    for endpoint in endpoints:
        unfit = _why_key_is_unfit(endpoint, cards, facts)
        service = service_of(endpoint, facts)
        if unfit:
            yield finding("key-unfit-for-card", endpoint["name"], unfit)
        elif cards and service and service["libica"] and _signs_rsa_in_software(endpoint):
            seen = f"Card {cards[0]['id']} is usable and it signs in software, so that is the likely cause."
            late.setdefault(service["unit"], seen)
        yield from _suites(endpoint, facts)
    for service in facts["services"].get("services", []):
        for error in service.get("logged_errors", []):
            if error["id"] in IHS_ERRORS:
                yield finding(IHS_ERRORS[error["id"]], service["unit"], f"Its error log says {error['line']}")
        for group in service["missing_groups"]:
            yield finding(
                "user-outside-group", service["unit"], f"{service['user']} is not listed in the group {group}."
            )
        if cards and service["libica"] and service["may_open_device"] is False:
            device = facts["zcrypt"]["device"]
            seen = f"It has the group {device['group']} and mode {device['mode']}, which shut out {service['user']}."
            yield finding("card-device-denied", service["unit"], seen)
            late.pop(service["unit"], None)
    for unit, seen in late.items():
        yield finding("service-started-before-card", unit, seen)


def _late_starters(facts: Record) -> Iterator[tuple[str, str]]:
    for user in facts.get("libica", {}).get("loaded_by", []):
        # pkcsslotd and its like load libica without ever needing a card.
        if not user["has_device"] and user["unit"] != "pkcsslotd.service":
            yield user["unit"], f"It has libica loaded, and {ap.DEVICE} is not open in it."
    for unit in facts.get("zcrypt", {}).get("started_before_card", []):
        yield unit, "It has been running since before the first card was brought online."


def _signs_rsa_in_software(endpoint: Record) -> bool:
    return bool(endpoint["verdict"] == "software" and endpoint["certificate"]["key"].startswith("rsa"))


def _why_key_is_unfit(endpoint: Record, cards: list[Record], facts: Record) -> str | None:
    key = (endpoint["certificate"] or {}).get("key", "")
    if not cards or not key.startswith("rsa") or endpoint["verdict"] == "hardware":
        return None
    if not any(ap.takes_key(card, key) for card in cards):
        largest = max(card["largest_rsa"] for card in cards)
        return f"The key is {key}, and the usable cards take up to {largest} bits."
    if (
        int(key[4:]) < SMALLEST_FIPS_RSA
        and facts.get("libica", {}).get("fips_active")
        and _signs_rsa_in_software(endpoint)
    ):
        return f"The key is {key}, and recent libica refuses keys under {SMALLEST_FIPS_RSA} bits in FIPS mode."
    return None


def _suites(endpoint: Record, facts: Record) -> Iterator[Finding]:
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
