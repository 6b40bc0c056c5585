# SPDX-License-Identifier: GPL-3.0-or-later
"""Rules about why a service or an endpoint does not reach hardware that the host has."""

from typing import Dict, Iterator, List, Mapping, Optional, Tuple

from .._base import token_types
from .._base.facts import Card, Facts, ServiceState
from .._base.probed import Probed
from .._hardware import ap
from .catalogue import Finding, finding

# libica refuses shorter keys in FIPS mode. Before 4.4.2 its limit was 2048.
SMALLEST_FIPS_RSA = 3072


def managed(facts: Facts) -> List[ServiceState]:
    return facts["services"]["services"] if "services" in facts else []


def uses_ibmca(service: ServiceState) -> bool:
    return (service["interface"] or "").startswith("ibmca")


def service_of(endpoint: Probed, facts: Facts) -> Optional[ServiceState]:
    for service in managed(facts):
        if any((each["name"], each["port"]) == (endpoint["name"], endpoint["port"]) for each in service["endpoints"]):
            return service
    return None


def key_of(endpoint: Probed) -> str:
    """Such as rsa-3072. Empty if it served no certificate."""
    return endpoint["certificate"]["key"] if endpoint["certificate"] else ""


def token_type(endpoint: Probed) -> Optional[str]:
    return endpoint["token"]["type"] if endpoint["token"] else None


def needs_clear_key_card(endpoints: List[Probed]) -> bool:
    """True unless every key is known to need no such card."""
    may_be_rsa = [each for each in endpoints if (key_of(each) or "rsa").startswith("rsa")]
    return not endpoints or any(token_type(each) not in token_types.SECURE for each in may_be_rsa)


def check(facts: Facts, endpoints: List[Probed], logged_errors: Mapping[str, str]) -> Iterator[Finding]:
    cards = ap.clear_key_cards(facts["hardware"]["cards"]) if "hardware" in facts else []
    late = dict(_late_starters(facts)) if cards else {}
    for endpoint in endpoints:
        unfit = _why_key_is_unfit(endpoint, cards, facts)
        if unfit:
            yield finding("key-unfit-for-card", endpoint["name"], unfit)
    for service in managed(facts):
        for error in service["logged_errors"]:
            if error["id"] in logged_errors:
                yield finding(logged_errors[error["id"]], service["unit"], f"Its error log says {error['line']}")
        for group in service["missing_groups"]:
            seen = f"{service['user']} is not listed in the group {group}."
            yield finding("user-outside-group", service["unit"], seen)
        if cards and service["libica"] and service["may_open_device"] is False:
            device = facts["zcrypt"]["device"] if "zcrypt" in facts else None
            rights = f"the group {device['group']} and mode {device['mode']}" if device else "a group and mode"
            yield finding(
                "card-device-denied",
                service["unit"],
                f"{ap.DEVICE} has {rights}, which deny access to {service['user']}.",
            )
            late.pop(service["unit"], None)
    for unit, seen in late.items():
        yield finding("service-started-before-card", unit, seen)
    for unit, seen in off_the_cards(facts, endpoints).items():
        if unit not in late:
            yield finding("service-left-cards", unit, seen)


def off_the_cards(facts: Facts, endpoints: List[Probed]) -> Dict[str, str]:
    """What was seen of each managed service that signs in software, with nothing between it and a usable card."""
    cards = ap.clear_key_cards(facts["hardware"]["cards"]) if "hardware" in facts else []
    found: Dict[str, str] = {}
    if not cards or "libica" in facts["failed"]:  # its FIPS mode is the other likely cause
        return found
    for endpoint in filter(signs_rsa_in_software, endpoints):
        service = service_of(endpoint, facts)
        cause = service and not _why_key_is_unfit(endpoint, cards, facts) and _likely_cause(service, endpoint, facts)
        if service and cause and service["may_open_device"] is not False:
            seen = f"Card {cards[0]['id']} is usable, yet {endpoint['name']} signs in software. {cause}"
            found.setdefault(service["unit"], seen)
    return found


def _likely_cause(service: ServiceState, endpoint: Probed, facts: Facts) -> Optional[str]:
    """None if the key's path does not lead to the cards."""
    library = service["traits"]["library"]
    if uses_ibmca(service) and "RSA" in service["ibmca_algorithms"]:
        return "libica looks for cards only when it is loaded, so the service has probably started during an outage."
    if token_type(endpoint) == "ica" or (service["libica"] and library == "JSSE"):
        gives_up = (
            "The ICA token stops asking the cards once it has found none online, at its start or for a signature."
        )
        return None if "token" in endpoint["refuted"] else gives_up
    is_direct = library == "OpenSSL" and "offload" in facts and facts["offload"]["openssl_uses_cards"]
    gives_up = "OpenSSL stops asking the cards once it has found none online."
    return gives_up if is_direct and endpoint["expect"] == "hardware" else None


def _late_starters(facts: Facts) -> Iterator[Tuple[str, str]]:
    for user in facts["libica"]["loaded_by"] if "libica" in facts else []:
        # pkcsslotd and its like load libica without ever needing a card.
        if not user["has_device"] and user["unit"] != "pkcsslotd.service":
            yield user["unit"], f"It has libica loaded, but does not have {ap.DEVICE} open."
    for unit in facts["zcrypt"]["started_before_card"] if "zcrypt" in facts else []:
        yield unit, "It has been running since before the first card was brought online."


def signs_rsa_in_software(endpoint: Probed) -> bool:
    return endpoint["verdict"] == "software" and key_of(endpoint).startswith("rsa")


def _why_key_is_unfit(endpoint: Probed, cards: List[Card], facts: Facts) -> Optional[str]:
    key = key_of(endpoint)
    if not cards or not key.startswith("rsa") or endpoint["verdict"] == "hardware":
        return None
    if not any(ap.takes_key(card, key) for card in cards):
        largest = max(card["largest_rsa"] for card in cards)
        return f"The key is {key}, and the usable cards take up to {largest} bits."
    in_fips_mode = "libica" in facts and facts["libica"]["fips_active"]
    if in_fips_mode and int(key[4:]) < SMALLEST_FIPS_RSA and signs_rsa_in_software(endpoint):
        return f"The key is {key}, and recent libica refuses keys under {SMALLEST_FIPS_RSA} bits in FIPS mode."
    return None
