# SPDX-License-Identifier: GPL-3.0-or-later
"""The module `qeth`: settings for the next boot always, and for now with consent."""

import os
import re
from typing import Dict, List, Optional, Set

from ..._base import effects
from ..._base.errors import HostError
from ..._base.facts import QethDevice
from ..._base.shapes import Record
from ..._engine.undo import restoring, steps
from ..._hardware import mainframe
from ..._keys.pkcs11 import process
from ..._ledger.changes import Change
from ..._system import commands, network, sysfs
from . import qeth_boot, qeth_plan, qeth_state, ram_disk

OPTIONS = qeth_plan.OPTIONS


def converge(change: Change, options: Record) -> Record:
    if not os.path.isdir(qeth_state.path("")):
        raise HostError("This host has no qeth driver, and so no OSA or HiperSockets device.")
    devices = qeth_state.devices()
    assigned = qeth_plan.assign(options["devices"], devices, mainframe.memory())
    carriers = network.carrying_this_session()
    chosen = [(device, assigned[device["id"]]) for device in devices if device["id"] in assigned]
    differing = {device["id"]: _differences(change, device, wanted) for device, wanted in chosen}
    image = ram_disk.Image()
    with restoring.all_or_nothing(change, UNDOERS):
        for device, wanted in chosen:
            _persist(change, device, wanted, image)
            _converge_live(change, device, differing[device["id"]], carriers)
    return {"devices": qeth_state.devices()}


def undo(entry: Record) -> None:
    device = next((each for each in qeth_state.devices() if each["id"] == entry["device"]), None)
    if device and device["interface"] not in network.carrying_this_session():
        _set(device, entry["before"])


UNDOERS = {"qeth": steps.apart(undo, "restore the settings of the network device {device}")}


def _persist(change: Change, device: QethDevice, wanted: Record, image: ram_disk.Image) -> None:
    subject, remedy = f"qeth-{device['id']}-boot", image.remedy(change, qeth_boot.persist(change, device, wanted))
    if remedy:  # a reboot does not end this, and the first run after a rebuild does
        change.postpone(subject, f"boot with the settings of {device['interface'] or device['id']}", remedy)
    else:
        change.settle(subject)
    at_boot = qeth_boot.kernel_options(device["id"])
    others = [
        f"{name}={value}" for name, value in qeth_plan.attributes(wanted).items() if at_boot.get(name, value) != value
    ]
    if others:
        change.warnings.append(
            f"rd.znet= on the kernel's command line sets up {device['id']} differently, "
            "and can override this at the next boot. "
            f"Put {','.join(others)} there too."
        )


def _current(device: QethDevice, with_features: bool) -> Dict[str, str]:
    numbers = {"layer2": device["layer2"], "buffer_count": device["buffer_count"], "mtu": device["mtu"]}
    found = {name: str(int(number)) for name, number in numbers.items() if number is not None}
    if with_features and device["interface"]:
        shown = commands.run(["ethtool", "-k", device["interface"]]).stdout
        for words in qeth_plan.OFFLOADS.values():
            found.update({word: offload_state(shown, name) for word, name in words.items()})
    return found


def offload_state(shown: str, name: str) -> str:
    """From `ethtool -k`. A summary line is on if any indented line below it is, and only those are marked [fixed]."""
    found = re.search(rf"(?m)^{name}: (.*)((?:\n[ \t].*)*)", shown)
    parts = re.findall(r": (.*)", found.group(2)) if found else []
    is_fixed = parts and ("on [fixed]" in parts or all("[fixed]" in each for each in parts))
    return (found.group(1) + " [fixed]" * bool(is_fixed)) if found else ""


def _differences(change: Change, device: QethDevice, wanted: Record) -> Dict[str, List[str]]:
    """Before and after, for each setting."""
    link = {**qeth_plan.features(wanted), **({"mtu": str(wanted["mtu"])} if "mtu" in wanted else {})}
    can_ask = bool(qeth_plan.features(wanted)) and (not change.check_mode or commands.which("ethtool") is not None)
    current, differing = _current(device, can_ask), {}
    for name, value in {**qeth_plan.attributes(wanted), **(link if device["interface"] else {})}.items():
        before, *marks = current.get(name, "unknown").split() or ["off", "[fixed]"]
        if before != value and "[fixed]" in marks:
            raise HostError(f"{device['interface']} has its {name} offload fixed {before}, so it cannot be changed.")
        differing.update({name: [before, value]} if before != value else {})
    return differing


def _obstacle(change: Change, device: QethDevice, differing: Record, carriers: Set[str]) -> Optional[str]:
    if not device["online"]:
        return None
    if "layer2" in differing:
        return "a reboot, since changing layer2 creates a new interface"
    if device["interface"] in carriers:
        return "a reboot, since the interface carries Ansible's connection"
    return None if "bounce_interfaces" in change.allowed else "bounce_interfaces in zlinux_allow, or a reboot"


def _converge_live(change: Change, device: QethDevice, differing: Dict[str, List[str]], carriers: Set[str]) -> None:
    subject = f"qeth-{device['id']}"
    before, after = ({name: pair[side] for name, pair in differing.items()} for side in (0, 1))
    what = f"set {', '.join(map(' '.join, after.items()))} on {device['interface'] or device['id']}"
    obstacle = differing and _obstacle(change, device, differing, carriers)
    if obstacle:
        change.postpone(subject, what, obstacle, until_reboot=True)
        return
    if differing:
        change.show(
            f"qeth {device['id']}", *("".join(f"{n} {v}\n" for n, v in each.items()) for each in (before, after))
        )
    if differing and change.begin(what, effects.SERVICES):
        change.journal.record("qeth", device=device["id"], before={n: v for n, v in before.items() if v != "unknown"})
        _set(device, after)
    change.settle(subject)


def _set(device: QethDevice, values: Dict[str, str]) -> None:
    attributes = {name: value for name, value in values.items() if name in ("layer2", "buffer_count")}
    if attributes:
        # In a process that outlives this one, so that no kill leaves the device offline.
        process.isolated(lambda: _set_while_offline(device, attributes), "root", writes=True)
    if "mtu" in values:
        commands.run(["ip", "link", "set", "dev", str(device["interface"]), "mtu", values["mtu"]])
    features = [word for pair in values.items() if pair[0] in ("rx", "tx", "tso") for word in pair]
    if features:
        commands.run(["ethtool", "-K", str(device["interface"]), *features])


def _set_while_offline(device: QethDevice, attributes: Dict[str, str]) -> None:
    online = qeth_state.path(device["id"], "online")
    with network.kept_up(device["interface"] if device["online"] else None):
        try:
            sysfs.write(online, "0")
            for name, value in attributes.items():
                sysfs.write(qeth_state.path(device["id"], name), value)
        finally:
            sysfs.write(online, str(int(device["online"])))
    for name, value in attributes.items():
        if sysfs.read(qeth_state.path(device["id"], name)) != value:
            raise HostError(f"{device['id']} did not keep {name} {value}.")
