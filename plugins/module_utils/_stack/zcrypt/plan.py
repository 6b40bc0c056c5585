# SPDX-License-Identifier: GPL-3.0-or-later
"""From the settings and the bus as it is to the writes that are needed, or why not. Nothing here does I/O."""

from typing import Dict, List, NamedTuple, Optional, Set, Tuple, Union

from ..._base.errors import HostError
from ..._base.facts import Bus, Card, Queue
from ..._hardware import ap
from .settings import Settings

# Who can give Linux a card or a domain.
OUTSIDE_LINUX = {
    "lpar": "Only the HMC can change that, under Crypto in the partition's activation profile.",
    "zvm": "Only z/VM can change that, with a CRYPTO statement in the guest's directory entry.",
    "kvm": "Only the KVM host can change that, through the guest's vfio-ap device.",
    None: "Only the HMC, z/VM or the KVM host can change that.",
}


class Machine(NamedTuple):
    bus: Optional[Bus]
    cards: List[Card]
    masks: Dict[str, Set[int]]
    guests: Dict[str, str]
    hypervisor: Optional[str]

    @property
    def outside_linux(self) -> str:
        return OUTSIDE_LINUX[self.hypervisor]

    def device(self, name: str) -> Union[Card, Queue, None]:
        for card in (each for each in self.cards if each["id"] == name[:2]):
            queues = (queue for queue in card["queues"] if ap.queue_name(card["id"], queue["domain"]) == name)
            return next(queues, None) if "." in name else card
        return None


class Plan(NamedTuple):
    settings: Settings  # those that can take effect now, with only the mask bits that differ
    notes: List[str]
    blocked: List[str]  # cards and queues that Linux cannot bring online
    gains_first_card: bool


def make(wanted: Settings, machine: Machine, may_lose_last_card: bool) -> Plan:
    if machine.bus is None:
        if wanted.bus or wanted.online or any(wanted.masks.values()):
            raise HostError(f"This host has no AP bus, so no card or domain is assigned to it. {machine.outside_linux}")
        return Plan(wanted, [], [], False)
    masks = _masks_after(wanted, machine)
    _require_guests_keep_their_queues(machine, masks)
    notes: List[str] = []
    bus = _bus_settings(wanted, machine.bus, masks, machine.outside_linux, notes)
    online, blocked = _switches(wanted, machine, masks, notes)
    before = [card for card in machine.cards if ap.usable(card)]
    after = [card for card in machine.cards if _will_be_usable(card, online, masks)]
    clear_before, clear_after = ([card for card in cards if ap.takes_clear_keys(card)] for cards in (before, after))
    lost = clear_before if not clear_after and clear_before else before if not after else []
    if lost and not may_lose_last_card:
        raise HostError(
            f"That would take the last usable card ({', '.join(card['id'] for card in lost)}) out of service, and its "
            "work would fall back to the CPUs or fail. If you mean it, "
            "set `zlinux_zcrypt_allow_last_card_offline: true`."
        )
    changed_bits = {name: {bit: bit in masks[name] for bit in masks[name] ^ machine.masks[name]} for name in masks}
    settings = wanted._replace(bus=bus, masks=changed_bits, online=online)
    return Plan(settings, notes, blocked, bool(clear_after) and not clear_before)


def _owns(masks: Dict[str, Set[int]], name: str) -> bool:
    return int(name[:2], 16) in masks["apmask"] and ("." not in name or int(name[3:], 16) in masks["aqmask"])


def _masks_after(wanted: Settings, machine: Machine) -> Dict[str, Set[int]]:
    for name in ap.MASKS:
        if wanted.masks[name] and machine.bus and machine.bus.get(name) is None:
            raise HostError(f"This kernel has no {name}.")
    return {
        name: {bit for bit in range(256) if wanted.masks[name].get(bit, bit in machine.masks[name])}
        for name in ap.MASKS
    }


def _require_guests_keep_their_queues(machine: Machine, masks: Dict[str, Set[int]]) -> None:
    """Only recent kernels refuse this themselves."""
    taken = [queue for queue in sorted(machine.guests) if _owns(masks, queue) and not _owns(machine.masks, queue)]
    if taken:
        listed = ", ".join(f"{queue} (mediated device {machine.guests[queue]})" for queue in taken)
        raise HostError(f"These masks would take queues from KVM guests: {listed}. Unassign them there first.")


def _bus_settings(
    wanted: Settings, bus: Bus, masks: Dict[str, Set[int]], outside_linux: str, notes: List[str]
) -> Dict[str, int]:
    settings = dict(wanted.bus)
    domain = settings.get("ap_domain")
    if domain is not None:
        if domain > (bus["max_domain"] or 255):
            raise HostError(f"This machine's domains go up to {bus['max_domain']}, so there is no domain {domain}.")
        # The kernel would accept it, and requests for the default domain would then fail.
        if bus["usage_domains"] is not None and domain not in bus["usage_domains"]:
            assigned = ", ".join(map(str, bus["usage_domains"])) or "none"
            raise HostError(f"Domain {domain} is not assigned to this host, which has: {assigned}. {outside_linux}")
        if domain not in masks["aqmask"]:
            raise HostError(f"Domain {domain} cannot be the default, because aqmask hides it from zcrypt.")
    if bus["interrupts"] and settings.get("poll_thread"):
        del settings["poll_thread"]
        notes.append("The poll thread stays off: the cards raise interrupts here, so the kernel never polls.")
    return settings


def _switches(
    wanted: Settings, machine: Machine, masks: Dict[str, Set[int]], notes: List[str]
) -> Tuple[Dict[str, bool], List[str]]:
    online, blocked = {}, []
    for name, state in wanted.online.items():
        device, card = machine.device(name), machine.device(name[:2])
        if device is None or card is None:
            known = ", ".join(each["id"] for each in machine.cards) or "none"
            missing = f"This host has no {'queue' if '.' in name else 'card'} {name}. Its cards are: {known}."
            if state:
                raise HostError(f"{missing} {machine.outside_linux}")
            notes.append(f"{missing} If it appears, it will be set offline.")
        elif not _owns(masks, name):
            if state:
                raise HostError(f"{name} cannot be online, because apmask or aqmask hides it from zcrypt.")
        elif state and device["status"] in ("deconfig", "chkstop"):
            blocked.append(name)
        elif state and card["status"] == "offline" and not wanted.online.get(name[:2]):
            raise HostError(f"The queue {name} cannot be online while its card is offline. Declare the card online.")
        else:
            online[name] = state
    return online, blocked


def _will_be_usable(card: Card, online: Dict[str, bool], masks: Dict[str, Set[int]]) -> bool:
    def is_online(device: Union[Card, Queue], name: str, unless_declared: Optional[bool] = None) -> bool:
        if device["status"] in ("deconfig", "chkstop") or not _owns(masks, name):
            return False
        # What zcrypt gets back through the masks starts online.
        by_itself = device["masked"] or device["status"] == "online"
        return bool(online.get(name, unless_declared or by_itself))

    switched_on = online.get(card["id"]) and card["status"] == "offline"
    return is_online(card, card["id"]) and any(
        is_online(queue, ap.queue_name(card["id"], queue["domain"]), switched_on) for queue in card["queues"]
    )
