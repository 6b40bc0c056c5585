# SPDX-License-Identifier: GPL-3.0-or-later
"""IPsec on CPACF: the kernel's modules, the ESP proposals that they speed up, and the driver behind each SA."""

import os
import re
from typing import Dict, Iterator, List, Optional, Tuple

from .._base import effects
from .._base.errors import HostError
from .._base.facts import Association, Ipsec
from .._base.parsers import proc_crypto
from .._base.shapes import Record
from .._hardware import mainframe
from .._ledger.changes import Change
from .._system import commands, disk

MODULES = ("aes_s390", "ghash_s390", "sha256_s390", "sha512_s390")
MODULES_FILE = "/etc/modules-load.d/zlinux-crypto-ipsec.conf"
# What the kernel has to run on CPACF for it, and its names in strongSwan and Libreswan.
PROPOSALS = (
    (("gcm(aes)",), "aes256gcm16", "aes_gcm256"),
    (("gcm(aes)",), "aes128gcm16", "aes_gcm128"),
    (("cbc(aes)", "sha512"), "aes256-sha512", "aes256-sha2_512"),
    (("cbc(aes)", "sha256"), "aes256-sha256", "aes256-sha2_256"),
)
DROP_INS = {"strongswan": ["/etc/swanctl/conf.d", "/etc/strongswan/swanctl/conf.d"], "libreswan": ["/etc/ipsec.d"]}
OPTIONS = {"daemon": {"type": "str", "choices": list(DROP_INS)}}


def converge(change: Change, options: Record) -> Record:
    daemon = options["daemon"]
    folder = next(filter(os.path.isdir, DROP_INS[daemon]), None) if daemon else None
    if daemon and folder is None:
        raise HostError(f"{daemon} is not installed: there is no {DROP_INS[daemon][0]}.")
    loaded = [name for name in MODULES if mainframe.is_ibm_z() and _load(change, name)]
    text = "".join(line + "\n" for line in ["# Managed by zlinux.crypto", *loaded])
    change.write_own(MODULES_FILE, text)
    chosen = accelerated(_algorithms())
    if not chosen:
        change.warnings.append("The kernel runs no ESP cipher on CPACF here, so AES-GCM is proposed, in software.")
    proposals = [libre if daemon == "libreswan" else strong for _needs, strong, libre in chosen or PROPOSALS[:2]]
    if folder:
        change.write_own(f"{folder}/00-zlinux-crypto.conf", drop_in(daemon, proposals))
    return {"modules": loaded, "proposals": proposals}


def accelerated(algorithms: List[Record]) -> List[Tuple[Tuple[str, ...], str, str]]:
    # Recent kernels reach CPACF's hashes through library code, whose driver does not say so.
    fast = {each["name"] for each in algorithms if each["s390"]}
    fast |= {each["name"] for each in algorithms if re.fullmatch(r"sha\d+-lib", each["driver"] or "") and fast}
    fast |= {"gcm(aes)"} if {"ctr(aes)", "ghash"} <= fast else set()
    return [each for each in PROPOSALS if set(each[0]) <= fast]


def drop_in(daemon: str, proposals: List[str]) -> str:
    """A template that connections opt in to. A default could cut off a peer that knows none of these."""
    if daemon == "libreswan":
        body = f"# Use it with: also=zlinux-crypto-esp\nconn zlinux-crypto-esp\n\tesp={','.join(proposals)}\n"
    else:
        listed = ", ".join(each + "-ecp384-ecp256-modp3072" for each in proposals)
        body = f"# Use it with: CHILD : zlinux-crypto-esp\nzlinux-crypto-esp {{\n    esp_proposals = {listed}\n}}\n"
    return "# Managed by zlinux.crypto\n" + body


def describe() -> Ipsec:
    algorithms = _algorithms()
    # Without `nokeys` the listing has every SA's keys.
    listing = commands.run(["ip", "xfrm", "state", "list", "nokeys"]).stdout
    return {
        "proposals": [each[1] for each in accelerated(algorithms)],
        "associations": list(associations(listing, algorithms)),
    }


def describe_managed() -> Ipsec:
    return describe() if os.path.exists(MODULES_FILE) else {"proposals": None, "associations": []}


def associations(listing: str, algorithms: List[Record]) -> Iterator[Association]:
    """The kernel names no SA's driver. It is the instance of the SA's algorithm that has users."""
    for block in re.split(r"(?m)^src ", listing)[1:]:
        head = re.match(r"(\S+) dst (\S+)\s+proto esp spi (0x\w+)", block)
        names: Dict[str, str] = dict(re.findall(r"^\s+(aead|enc|auth)(?:-trunc)? (\S+)", block, re.MULTILINE))
        if not head or not names:
            continue
        both = "auth" in names and "enc" in names
        inner = f"({names['auth']},{names['enc']})" if both else f"({names.get('aead') or names.get('enc')})"
        instances = [
            each for each in algorithms if re.match(r"(seqiv|echainiv)\(", each["name"]) and inner in each["name"]
        ]
        drivers = sorted({each["driver"] for each in instances if (each["refcnt"] or 0) > 1})
        yield {
            "source": head.group(1),
            "destination": head.group(2),
            "spi": head.group(3),
            "algorithm": " with ".join(names[kind] for kind in ("aead", "enc", "auth") if kind in names),
            "drivers": drivers,
            "cpacf": _share(drivers),
        }


def _share(drivers: List[str]) -> Optional[str]:
    """Null if it cannot be told, as when older SAs still hold another driver."""
    if len(drivers) != 1:
        return None
    parts = re.findall(r"([\w-]+)[,)]", drivers[0])
    fast = ["s390" in part or re.search(r"sha\d+-lib", part) for part in parts]
    return "none" if "s390" not in drivers[0] else "full" if all(fast) else "partial"


def _algorithms() -> List[Record]:
    return list(proc_crypto.parse(disk.read_text("/proc/crypto") or "")["algorithms"])


def _load(change: Change, name: str) -> bool:
    """A kernel may have it built in or merged away, and CPACF may lack its function. Neither is a failure."""
    if os.path.exists(f"/sys/module/{name}/initstate"):
        return True
    if not change.check_mode:
        change.try_out()
        commands.run(["modprobe", name], check=False)
        loads = os.path.exists(f"/sys/module/{name}/initstate")
    elif os.path.exists(MODULES_FILE):  # an earlier run found out which ones CPACF has the function for
        loads = name in (disk.read_text(MODULES_FILE) or "").split()
    else:
        loads = "insmod" in commands.run(["modprobe", "--show-depends", name], check=False).stdout
    if loads and change.begin(f"load the kernel module {name}", effects.LASTING):
        change.journal.record("module", name=name)
    return loads
