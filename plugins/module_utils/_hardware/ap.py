# SPDX-License-Identifier: GPL-3.0-or-later
"""The AP bus as sysfs shows it: its settings, the Crypto Express cards and their queues, and what guests hold."""

import contextlib
import glob
import io
import json
import os
import re
from typing import Callable, Dict, List, Optional, Sequence, Set

from .._base.cache import cached, per_call
from .._base.facts import Activity, Bus, Card, CardAbility, Queue
from .._base.parsers import pasted
from .._system import disk, sysfs

DEVICE = "/dev/z90crypt"
MDEVCTL_DEFINITIONS = "/etc/mdevctl.d/matrix"

MODE_BITS = {"cca": 0x10000000, "accelerator": 0x08000000, "ep11": 0x04000000}
RSA_4096_BITS = 0x60000000
CEX3C, CEX4 = 9, 10
# libica and OpenSSL send clear keys to these alone.
CLEAR_KEY_MODES = ("accelerator", "cca")
MASKS = ("apmask", "aqmask")


def bus_path(attribute: str = "") -> str:
    return sysfs.path("bus/ap", attribute)


def device_path(name: str) -> str:
    """Of a card such as 0a, or a queue such as 0a.0005."""
    return sysfs.path("devices/ap", "card" + name[:2], name if "." in name else "")


def queue_name(card_id: str, domain: int) -> str:
    return f"{card_id}.{domain:04x}"


def mask_ids(text: Optional[str]) -> Optional[List[int]]:
    """The leftmost bit is ID 0."""
    if not text or not re.fullmatch(r"0x[0-9a-fA-F]{1,64}", text):
        return None
    bits = int(text[2:].ljust(64, "0"), 16)
    return [number for number in range(256) if bits >> (255 - number) & 1]


def read_bus() -> Optional[Bus]:
    if not os.path.isdir(bus_path()):
        return None
    driver_loaded = bool(glob.glob(bus_path("drivers/cex*")) or glob.glob(device_path("??") + "online"))
    return bus_from(lambda name: sysfs.read(bus_path(name)), driver_loaded)


def bus_from(read: Callable[[str], Optional[str]], driver_loaded: bool) -> Bus:
    domain, polling, interrupts = (pasted.number(read(name)) for name in ("ap_domain", "poll_thread", "ap_interrupts"))
    adapters = mask_ids(read("ap_adapter_mask"))
    return {
        "driver_loaded": driver_loaded,
        "domain": None if domain == -1 else domain,
        "max_domain": pasted.number(read("ap_max_domain_id")),
        "interrupts": None if interrupts is None else bool(interrupts),
        "poll_thread": None if polling is None else bool(polling),
        "poll_timeout": pasted.number(read("poll_timeout")),
        "rescan_seconds": pasted.number(read("config_time")),
        "apmask": read("apmask"),
        "aqmask": read("aqmask"),
        "usage_domains": mask_ids(read("ap_usage_domain_mask")),
        "adapters": None if adapters is None else [f"{number:02x}" for number in adapters],
    }


def read_masks() -> Dict[str, Set[int]]:
    """Without masks, zcrypt owns everything."""
    found = {name: mask_ids(sysfs.read(bus_path(name))) for name in MASKS}
    return {name: set(range(256) if ids is None else ids) for name, ids in found.items()}


@cached
def read_cards() -> List[Card]:
    masks = read_masks()
    return [_card(folder[-2:], masks) for folder in card_folders()]


def request_count(folders: Sequence[str]) -> int:
    """Of these cards together, since the driver spreads requests over them. One that is gone counts as zero."""
    total = 0
    for folder in folders:
        try:
            total += int(os.pread(_kept_open(folder + "/request_count").fileno(), 32, 0))
        except (OSError, ValueError):
            continue
    return total


@per_call
def _kept_open(attribute: str) -> io.FileIO:
    """The probe reads it many times in a millisecond, and sysfs gives a fresh value at each read from the start."""
    return io.FileIO(attribute)


def usable(card: Card) -> bool:
    """A card without an online queue takes no request, whatever its own status says."""
    return card["status"] == "online" and any(queue["status"] == "online" for queue in card["queues"])


def clear_key_cards(cards: List[Card]) -> List[Card]:
    """Those that can take RSA for libica and OpenSSL now."""
    return [card for card in cards if usable(card) and takes_clear_keys(card)]


def takes_clear_keys(card: Card) -> bool:
    return card["mode"] in CLEAR_KEY_MODES and not card.get("ignored_by_libica")


def in_secure_guest() -> bool:
    """Whether this host is an IBM Secure Execution guest."""
    return sysfs.read(sysfs.path("firmware/uv/prot_virt_guest")) == "1"


def takes_key(card: CardAbility, spec: str) -> bool:
    """Whether a key such as rsa-4096 is small enough for it."""
    return not spec.startswith("rsa") or int(spec[4:]) <= card["largest_rsa"]


def takes_ec(card: CardAbility) -> bool:
    """Whether the card does EC with a clear key, as libica sends it."""
    return card["mode"] == "cca" and (card["hwtype"] or 0) >= CEX4


def guest_queues() -> Dict[str, str]:
    """Each queue that is assigned to a KVM guest, running or only defined, with its mediated device."""
    held = {}
    for definition in glob.glob(MDEVCTL_DEFINITIONS + "/*"):
        with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError):
            held.update(dict.fromkeys(_defined_queues(definition), os.path.basename(definition)))
    for matrix in glob.glob(sysfs.path("devices/vfio_ap/matrix/*/matrix")):
        queues = re.findall(r"[0-9a-f]{2}\.[0-9a-f]{4}", sysfs.read(matrix) or "")
        held.update(dict.fromkeys(queues, os.path.basename(os.path.dirname(matrix))))
    for status in glob.glob(device_path("??") + "??.????/status"):
        if sysfs.read(status) in ("in use", "assigned"):
            held.setdefault(os.path.basename(os.path.dirname(status)), "of vfio-ap")
    return held


def _defined_queues(definition: str) -> List[str]:
    attributes = [pair for entry in json.loads(disk.read_text(definition) or "")["attrs"] for pair in entry.items()]
    adapters, domains = (
        [int(value, 0) for name, value in attributes if name == kind] for kind in ("assign_adapter", "assign_domain")
    )
    return [queue_name(f"{adapter:02x}", domain) for adapter in adapters for domain in domains]


def card_folders() -> List[str]:
    return sorted(glob.glob(sysfs.path("devices/ap/card[0-9a-f][0-9a-f]")))


def _card(card_id: str, masks: Dict[str, Set[int]]) -> Card:
    folder = device_path(card_id)
    functions, hwtype = int(sysfs.read(folder + "ap_functions") or "0", 16), _number(folder + "hwtype")
    depth = _number(folder + "depth")
    mode = next((mode for mode, bit in MODE_BITS.items() if functions & bit), None)
    masked = int(card_id, 16) not in masks["apmask"]
    domains = sorted(int(queue[-4:], 16) for queue in glob.glob(f"{folder}{card_id}.????"))
    activity = _activity(folder)
    takes_4096 = hwtype is None or hwtype >= CEX3C or functions & RSA_4096_BITS == RSA_4096_BITS

    def queue(domain: int) -> Queue:
        own = _activity(f"{folder}{queue_name(card_id, domain)}/", activity)
        return {"domain": domain, "masked": masked or domain not in masks["aqmask"], **own}

    return {
        "id": card_id,
        "type": sysfs.read(folder + "type"),
        "mode": mode,
        "ignored_by_libica": mode == "cca" and in_secure_guest(),
        "hwtype": hwtype,
        "depth": real_depth(depth),
        "largest_rsa": 4096 if takes_4096 else 2048,
        "masked": masked,
        **activity,
        "queues": [queue(domain) for domain in domains],
    }


def real_depth(shown: Optional[int]) -> Optional[int]:
    """A multiple of four. Older kernels show one less, and an older lszcrypt adds one on any kernel."""
    return None if shown is None else {3: shown + 1, 1: shown - 1}.get(shown % 4, shown)


def _activity(folder: str, card: Optional[Activity] = None) -> Activity:
    """A card's count of unanswered requests is the sum of its queues', so those of an idle card are not read."""
    try:
        driver: Optional[str] = os.readlink(folder + "driver").rpartition("/")[2]
    except OSError:
        driver = None
    return {
        "status": _status(folder),
        "request_count": _number(folder + "request_count"),
        "pending": 0 if card and card["pending"] == 0 else _number(folder + "pendingq_count"),
        "waiting": 0 if card and card["waiting"] == 0 else _number(folder + "requestq_count"),
        "driver": driver,
    }


def _status(folder: str) -> Optional[str]:
    """In lszcrypt's words. `online` can stay 1 on a device that is deconfigured or check-stopped."""
    if sysfs.read(folder + "config") == "0":
        return "deconfig"
    if sysfs.read(folder + "chkstop") == "1":
        return "chkstop"
    return {"1": "online", "0": "offline"}.get(sysfs.read(folder + "online") or "") or sysfs.read(folder + "status")


def _number(path: str) -> Optional[int]:
    return pasted.number(sysfs.read(path))
