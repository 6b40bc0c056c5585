# SPDX-License-Identifier: GPL-3.0-or-later
"""Rules about the AP bus and its cards."""

from typing import Container, Iterator, List, Sequence

from .._base.facts import Bus, Card, Facts, Queue
from .._hardware import ap
from .._stack.zcrypt.plan import OUTSIDE_LINUX
from .catalogue import Finding, finding

OUT_OF_SERVICE = {"offline": "card-offline", "deconfig": "card-deconfigured", "chkstop": "card-check-stopped"}
NEARLY_FULL = 0.75


def check(facts: Facts, kept_offline: Sequence[str], needs_clear_key_card: bool) -> Iterator[Finding]:
    """What the inventory asks for, or what costs this host's keys nothing, is only an `info`."""
    if "zcrypt" not in facts:
        return
    bus, hypervisor = facts["zcrypt"]["bus"], facts["machine"]["hypervisor"] if "machine" in facts else None
    outside_linux = OUTSIDE_LINUX.get(hypervisor, OUTSIDE_LINUX[None])
    if_needed = None if needs_clear_key_card else "info"
    if bus is None:
        seen = "There is no AP bus. Either the module ap is not loaded, or no card is assigned."
        yield finding("zcrypt-not-loaded", None, f"{seen} {outside_linux}", if_needed)
        return
    if "hardware" not in facts:
        yield from bus_settings(bus)
        return
    cards = facts["hardware"]["cards"]
    # A card without a domain is often not listed at all.
    unlisted = [each for each in bus["adapters"] or [] if bus["usage_domains"] == [] and each not in _ids(cards)]
    for card_id in unlisted + _ids([card for card in cards if not card["queues"]]):
        yield finding("card-without-domain", f"card {card_id}", f"Card {card_id} has no queue. {outside_linux}")
    if not cards and not unlisted:
        yield finding("no-card", None, f"The AP bus is empty. {outside_linux}", if_needed)
    elif cards and not bus["driver_loaded"]:
        yield finding("zcrypt-not-loaded", None, f"No driver is bound to card {', '.join(_ids(cards))}.")
    starved = needs_clear_key_card and not ap.clear_key_cards(cards)
    for card in cards:
        yield from _card(card, kept_offline, starved, facts["zcrypt"]["guest_queues"])
    yield from _capacity([card for card in cards if ap.usable(card)], needs_clear_key_card)
    yield from bus_settings(bus)


def _ids(cards: List[Card]) -> List[str]:
    return [card["id"] for card in cards]


def _queue_name(card: Card, queue: Queue) -> str:
    """Saved output of an old driver names no domain."""
    return card["id"] if queue["domain"] is None else ap.queue_name(card["id"], queue["domain"])


def _card(card: Card, kept_offline: Sequence[str], starved: bool, guest_queues: Container[str]) -> Iterator[Finding]:
    subject, title = f"card {card['id']}", f"card {card['id']} ({card['type'] or card['mode']})"
    queues = {_queue_name(card, queue): queue for queue in card["queues"]}
    # A card's state is that of all its queues, so they are named only where they differ.
    for status, finding_id in OUT_OF_SERVICE.items():
        listed = [name for name, queue in queues.items() if queue["status"] == status]
        affected = [card["id"]] if card["status"] == status else [] if card["status"] in OUT_OF_SERVICE else listed
        if affected:
            which = f"The {title}" if affected == [card["id"]] else f"The queue {', '.join(affected)} of the {title}"
            declared = status == "offline" and set(affected) <= set(kept_offline)
            seen = f"{which} is {status}{', as the inventory declares' if declared else ''}."
            yield finding(finding_id, subject, seen, "info" if declared and not starved else None)
    masked = [name for name, queue in queues.items() if queue["masked"]]
    if card["masked"] or (masked and len(masked) == len(queues)):
        held = ", ".join(name for name in masked if name in guest_queues) or "none of them"
        seen = f"zcrypt has no queue of the {title}. KVM guests hold {held}."
        yield finding("card-masked", subject, seen, None if starved else "info")
    for name, queue in queues.items():
        requests = (queue["pending"] or 0) + (queue["waiting"] or 0)
        if card["depth"] and requests >= NEARLY_FULL * card["depth"]:
            seen = f"The queue {name} holds {requests} requests, and its depth is {card['depth']}."
            yield finding("queue-near-depth", subject, seen)


def _capacity(usable: List[Card], needs_clear_key_card: bool) -> Iterator[Finding]:
    clear = ap.clear_key_cards(usable)
    if usable and not clear and needs_clear_key_card:
        is_guest = any(card.get("ignored_by_libica") for card in usable)
        modes = "in EP11 mode" + (
            ", or CCA cards, which libica ignores in a Secure Execution guest" if is_guest else ""
        )
        yield finding("only-ep11-cards", None, f"The usable cards are {', '.join(_ids(usable))}, {modes}.")
    elif len(clear or usable) == 1:
        (card,) = clear or usable
        yield finding("single-card", f"card {card['id']}", f"Card {card['id']} ({card['type']}) has no backup.")


def bus_settings(bus: Bus) -> Iterator[Finding]:
    if bus["interrupts"] and bus["poll_thread"]:
        yield finding("polling-with-interrupts", None, "poll_thread and ap_interrupts are both 1.")
    if bus["usage_domains"] and bus["domain"] not in (None, *bus["usage_domains"]):
        seen = f"The default domain is {bus['domain']}, and the host has {', '.join(map(str, bus['usage_domains']))}."
        yield finding("default-domain-unavailable", None, seen)
