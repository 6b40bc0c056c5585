# SPDX-License-Identifier: GPL-3.0-or-later
"""A deck for TCP/IP for VSE, which its operator submits, and the Linux side of the link."""

import ipaddress
import re
from typing import Dict, List

from ..._base.errors import HostError
from ..._base.facts import Vse, VsePeer
from ..._base.shapes import Record
from ..._ledger import records
from ..._ledger.changes import Change
from ..._system import network

FOLDER = "/etc/zlinux-crypto/vse"
# Null, export, DES and 3DES: every suite that the VSE paper knows.
BROKEN_CIPHERS = ("0001", "0002", "0008", "0009", "000A", "0062")
CIPHERS = ("C027", "C014", "C013", "003D", "003C", "0035", "002F", *BROKEN_CIPHERS)
VERSIONS = {"TLSv1.2": "0303", "TLSv1.1": "0302", "TLSv1": "0301", "SSLv3": "0300"}
LARGEST_MTU = {"osa": 9000, "hipersockets": 57344}
LARGEST_SEGMENT = {"osa": 32768, "hipersockets": 65535}
SETTINGS = ("max_segment", "window", "window_depth", "close_depth", "transfer_buffers", "telnetd_buffers")
PEER_OPTIONS: Dict[str, Record] = {
    "address": {"type": "str", "required": True},
    "port": {"type": "int", "default": 443},
    "pass_port": {"type": "int", "no_log": False},
    "keyring": {"type": "str", "required": True, "no_log": False},
    "ciphers": {"type": "list", "elements": "raw", "default": ["C027", "C014"]},
    "oldest_protocol": {"type": "str", "default": "TLSv1.2"},
    "legacy": {"type": "bool", "default": False},
    "link_type": {"type": "str", "choices": list(LARGEST_MTU), "default": "hipersockets"},
    "device": {"type": "raw"},
    "mtu": {"type": "int"},
    **{name: {"type": "int"} for name in SETTINGS},
}
OPTIONS = {
    "peers": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {"name": {"type": "str", "required": True}, **PEER_OPTIONS},
    }
}


def converge(change: Change, options: Record) -> Record:
    decks, noted = {}, {}
    for peer in options["peers"]:
        linux = linux_side(peer["address"])
        if linux["mtu"] is None:
            raise HostError(f"This host has no route to the VSE peer {peer['name']} at {peer['address']}.")
        if peer["mtu"] not in (None, linux["mtu"]):
            raise HostError(
                f"The VSE peer {peer['name']} has MTU {peer['mtu']}, and {linux['interface']} here has {linux['mtu']}. "
                "The larger side's packets would be lost. Make them equal."
            )
        decks[peer["name"]] = deck({**peer, "mtu": linux["mtu"]})
        noted[peer["name"]] = {"name": peer["name"], "address": peer["address"], "deck_mtu": linux["mtu"]}
    for name, text in decks.items():
        change.write_own(f"{FOLDER}/{name}.deck", text)
    change.write_file(records.path("vse.json"), records.as_file({"peers": list(noted.values())}))
    return {"decks": decks}


def describe() -> Vse:
    return {"peers": [_peer(noted) for noted in (records.load(records.path("vse.json")) or {}).get("peers", [])]}


def _peer(noted: VsePeer) -> VsePeer:
    linux = linux_side(noted["address"])
    return {**noted, "interface": linux["interface"], "mtu": linux["mtu"]}


def linux_side(address: str) -> Record:
    interface = network.towards(_address(address))
    return {"interface": interface, "mtu": network.number(interface, "mtu")}


def deck(peer: Record) -> str:
    """No line is longer than a card's 71 columns."""
    _address(peer["address"])
    name, mtu, kind = peer["name"].upper(), peer["mtu"], peer["link_type"]
    keyring = re.fullmatch(r"(\w{1,7})\.(\w{1,8})\.(\w{1,8})", peer["keyring"].upper(), re.ASCII)
    if not re.fullmatch(r"[A-Z][A-Z0-9]{0,11}", name) or not keyring:
        raise HostError("A peer's name is up to 12 letters and digits, and its keyring is LIBRARY.SUBLIBRARY.MEMBER.")
    segment = min(LARGEST_SEGMENT[kind], (mtu or LARGEST_MTU[kind]) - 40)
    ranges = {"mtu": (576, LARGEST_MTU[kind]), "max_segment": (576, max(576, segment)), "window": (576, 65535)}
    for setting in ("port", "pass_port", "mtu", *SETTINGS):
        least, most = ranges.get(setting, (1, 65535))
        if peer[setting] is not None and not least <= peer[setting] <= most:
            raise HostError(f"{setting} must be from {least} to {most} here, and not {peer[setting]}.")
    daemon = [
        *(f"ID={name}", f"PORT={peer['port']}", f"PASSPORT={peer['pass_port'] or peer['port']}"),
        f"CIPHER={_ciphers(peer)}",
        *map("=".join, zip(("CERTLIB", "CERTSUB", "CERTMEM"), keyring.groups())),
        *("TYPE=1", f"MINVERS={VERSIONS[peer['oldest_protocol']]}", "DRIVER=SSLD"),
    ]
    lines = ["* WRITTEN BY ZLINUX.CRYPTO"]
    lines += [f"SET {setting.upper()}={peer[setting]}" for setting in SETTINGS if peer[setting] is not None]
    lines += _link(name, peer["device"], mtu) if peer["device"] is not None else [f"* THE LINK MUST HAVE MTU={mtu}"]
    return "\n".join([*lines, "DEFINE TLSD," + ", -\n       ".join(daemon), ""])


def _address(address: str) -> str:
    try:
        return str(ipaddress.IPv4Address(address))
    except ValueError:
        raise HostError(f"{address!r} is not an IPv4 address.") from None


def _link(name: str, device: object, mtu: int) -> List[str]:
    """Read, write and data path are three devices in a row."""
    if not isinstance(device, str) or not re.fullmatch(r"[0-9A-Fa-f]{2}[02468ACEace]", device):
        raise HostError(f"device must be an even address of three hexadecimal digits, in quotes, and not {device!r}.")
    read = int(device, 16)
    return [
        f"DEFINE LINK,ID={name}LINK,TYPE=OSAX, -",
        f"       DEV=({read:03X},{read + 1:03X}),DATAPATH={read + 2:03X},MTU={mtu}",
    ]


def _ciphers(peer: Record) -> str:
    if not peer["ciphers"] or not all(isinstance(code, str) for code in peer["ciphers"]):
        raise HostError("ciphers must list codes in quotes, since YAML reads some of them as numbers.")
    codes = list(dict.fromkeys(code.upper().zfill(4) for code in peer["ciphers"]))
    if not set(codes) <= set(CIPHERS) or peer["oldest_protocol"] not in VERSIONS:
        raise HostError(f"ciphers takes {', '.join(CIPHERS)}, and oldest_protocol takes {', '.join(VERSIONS)}.")
    if not peer["legacy"] and (set(codes) & set(BROKEN_CIPHERS) or peer["oldest_protocol"] != "TLSv1.2"):
        raise HostError("The VSE paper's ciphers, and protocols before TLSv1.2, are broken. They need `legacy: true`.")
    # Older levels know only the codes of one byte.
    return "".join(code[2:] if all(each < "01" for each in codes) else code for code in codes)
