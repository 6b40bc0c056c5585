# SPDX-License-Identifier: GPL-3.0-or-later
"""What we expect of the kernel's attributes, and of how devices get their settings at boot."""

import glob
import os
import re
from typing import Iterator

from ..._base.errors import NotSetUp
from ..._base.parsers import proc_crypto
from ..._hardware import ap, cpacf, mainframe
from ..._stack import ipsec
from ..._stack.channel import dasd_state, qeth_boot, qeth_state, ram_disk
from ..._system import disk, sysfs

DASD_UID = re.compile(r"\w+\.\w+\.[0-9a-f]{4}\.([0-9a-f]{2}|xx)(\.\w+)?")


def attributes() -> Iterator[str]:
    """Those that a role writes must be there and writable. Nothing is written."""
    paths = [qeth_state.path(each["id"], name) for each in qeth_state.devices() for name in ("buffer_count", "layer2")]
    paths += [ap.device_path(card["id"]) + "online" for card in ap.read_cards() if card["driver"]]
    if ap.read_bus():
        paths += map(ap.bus_path, ("ap_domain", "poll_thread", "poll_timeout", "config_time", *ap.MASKS))
        for name in (each for each in ap.MASKS if os.path.exists(ap.bus_path(each))):
            if not re.fullmatch(r"0x[0-9a-f]{64}", sysfs.read(ap.bus_path(name)) or ""):
                yield f"{name} is not 0x and 64 digits"
    disks = dasd_state.describe()["devices"]
    if not paths and not disks:
        raise NotSetUp("There is no card, qeth device or DASD.")
    for path in paths:
        if not os.path.exists(path) or not os.stat(path).st_mode & 0o200:
            yield f"{path} is {'read-only' if os.path.exists(path) else 'missing'}"
    yield from (
        f"{each['id']}: its uid has another form" for each in disks if not DASD_UID.fullmatch(each["uid"] or "")
    )


def boot_image() -> Iterator[str]:
    rules = sorted(glob.glob(f"{qeth_state.RULES}/4[012]-*.rules"))
    image = ram_disk.Image()
    if not (image.path and rules):
        raise NotSetUp(f"There is no {'udev rule for a device' if image.path else 'known initial RAM disk'}.")
    held = [rule for rule in rules if os.path.basename(rule) in image.rules()]
    yield f"{image.path} holds {len(image.rules())} udev rules, and {len(held)} of the {len(rules)} for devices in /etc"
    yield from (f"its {os.path.basename(rule)} is older than the file" for rule in image.outdated(held))


def kernel_options() -> Iterator[str]:
    """Beside the running values, they show whether the command line or the stored settings won."""
    named = [(each["id"], qeth_boot.kernel_options(each["id"])) for each in qeth_state.devices()]
    if not any(options for _device, options in named):
        raise NotSetUp("No rd.znet= gives a qeth device an option.")
    for device, options in named:
        for name in (each for each in ("layer2", "buffer_count") if each in options):
            yield f"{device}: {name} is {options[name]} there, and {sysfs.read(qeth_state.path(device, name))} now"


def ipsec_drivers() -> Iterator[str]:
    if not mainframe.is_ibm_z() or not os.path.isdir(sysfs.path("module/aes_s390")):
        raise NotSetUp("The module aes_s390 is not loaded.")
    algorithms = proc_crypto.parse(disk.read_text("/proc/crypto") or "")["algorithms"]
    if {"AES-256", "GHASH"} <= set(cpacf.capabilities()["functions"] or []) and not ipsec.accelerated(algorithms):
        yield "CPACF has AES and GHASH, but /proc/crypto lists no driver for them"
