# SPDX-License-Identifier: GPL-3.0-or-later
"""Which qeth device gets which settings. No I/O."""

from typing import Dict, List

from ..._base.errors import HostError
from ..._base.facts import QethDevice
from ..._base.shapes import Record
from . import bus_ids, qeth_state

TYPES = ("all", "osa", "hipersockets")
# ethtool's names for setting and for showing them.
OFFLOADS = {
    "checksum_offload": {"rx": "rx-checksumming", "tx": "tx-checksumming"},
    "segmentation_offload": {"tso": "tcp-segmentation-offload"},
}
SETTINGS: Dict[str, Record] = {
    "buffer_count": {"type": "raw"},
    "layer2": {"type": "bool"},
    "mtu": {"type": "int"},
    **{name: {"type": "bool"} for name in OFFLOADS},
}
OPTIONS = {
    "devices": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {"name": {"type": "raw", "required": True}, **SETTINGS},
    }
}
SMALLEST_MTU, LARGEST_OSA_MTU = 576, 9000


def check(wish: Record) -> None:
    bus_ids.require_text(wish["name"])
    count = str(wish["buffer_count"]).lower()
    # The kernel would clamp it without an error.
    if wish["buffer_count"] is not None and count != "auto" and not (count.isdigit() and 8 <= int(count) <= 128):
        raise HostError(f"buffer_count must be from 8 to 128, or auto, and not {wish['buffer_count']!r}.")
    if wish["mtu"] is not None and wish["mtu"] < SMALLEST_MTU:
        raise HostError(f"mtu must be at least {SMALLEST_MTU}.")


def assign(wishes: List[Record], devices: List[QethDevice], memory: int) -> Dict[str, Record]:
    """By bus id. A device's own entry beats its type's, which beats `all`."""
    assigned: Dict[str, Record] = {}
    for wish in wishes:
        check(wish)
    for wish in sorted(wishes, key=lambda each: (each["name"].lower() not in TYPES, each["name"].lower() != "all")):
        for device in _chosen(wish["name"].strip(), devices):
            assigned.setdefault(device["id"], {}).update({key: wish[key] for key in SETTINGS if wish[key] is not None})
    for device in (each for each in devices if each["id"] in assigned):
        own = assigned[device["id"]]
        if "buffer_count" in own:
            is_auto = str(own["buffer_count"]).lower() == "auto"
            own["buffer_count"] = qeth_state.buffers_for(memory) if is_auto else int(own["buffer_count"])
        largest = device["largest_mtu"] or (LARGEST_OSA_MTU if device["type"] == "osa" else own.get("mtu", 0))
        if own.get("mtu", 0) > largest:
            cause = "its frame size in the IOCDS" if device["largest_mtu"] else "OSA"
            raise HostError(
                f"{device['interface'] or device['id']} cannot have MTU {own['mtu']}: {cause} allows {largest}."
            )
    return assigned


def attributes(wanted: Record) -> Dict[str, str]:
    """Those that only an offline device takes. The layer comes first, since changing it resets the others."""
    return {name: str(int(wanted[name])) for name in ("layer2", "buffer_count") if name in wanted}


def features(wanted: Record) -> Dict[str, str]:
    return {word: "on" if wanted[name] else "off" for name in OFFLOADS if name in wanted for word in OFFLOADS[name]}


def _chosen(name: str, devices: List[QethDevice]) -> List[QethDevice]:
    if name.lower() in TYPES:
        return [each for each in devices if name.lower() in ("all", each["type"])]
    chosen = [each for each in devices if each["interface"] == name]
    if not chosen and bus_ids.FORM.fullmatch(name.lower()):
        chosen = [each for each in devices if each["id"] == bus_ids.full(name)]
    if not chosen:
        known = ", ".join(f"{each['interface']} ({each['id']})" for each in devices) or "none"
        raise HostError(f"There is no qeth device {name!r}. This host has: {known}.")
    return chosen
