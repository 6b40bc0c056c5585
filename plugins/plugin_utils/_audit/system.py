# SPDX-License-Identifier: GPL-3.0-or-later
"""The checks of tokens, OpenSSL's configuration, SELinux, the network and the disks."""

import fnmatch
import itertools
from collections.abc import Iterator
from typing import cast

from ...module_utils._base.facts import QethDevice
from ...module_utils._base.parsers import openssl_conf, pasted
from ...module_utils._base.shapes import Record
from ...module_utils._keys.pkcs11.token import condition_of
from ...module_utils._rules import host as host_rules
from ...module_utils._rules import libraries as library_rules
from ...module_utils._rules import system as system_rules
from ...module_utils._rules.catalogue import Finding
from ...module_utils._stack.channel import dasd_state, qeth_state
from ...module_utils._stack.ibmca import config
from .._findings.fleet import hipersockets
from .collection import Reading
from .folder import Absent, Unreadable

MOST_INCLUDES = 50
MOST_DEVICES = 4096
# Generated from the crypto policy, so they never load ibmca.
POLICY_FILES = "/etc/crypto-policies/"
RULES = qeth_state.RULES.lstrip("/")


def tokens(reading: Reading, facts: Record) -> Iterator[Finding]:
    listed = reading.need("pkcsconf", lambda parsed: parsed["tokens"] is not None, lambda parsed: parsed["tokens"])
    unflagged = [each["slot"] for each in listed["tokens"] if not each["flags"]]
    reading.gaps += [f"Not checked: slot {slot}. Its flags are missing." for slot in unflagged]
    found = facts["tokens"] = [
        {key: each[key] for key in ("type", "label", "model", "slot", "flags")}
        | {"library": None, "keys": {}, "wrong_permissions": []}
        | {"condition": condition_of(each["flags"])}
        for each in listed["tokens"]
        if each["flags"]
    ]
    # With no inventory, every token that was ever set up counts as one that the host needs.
    needed = [{**each, "name": each["label"]} for each in found if each["condition"] in ("ready", "locked")]
    state = {"tokens": found, "problems": [], "interrupted_change": False}
    yield from host_rules.check(host_rules.readable({"pkcs11": state}), needed)


def ibmca(reading: Reading, facts: Record) -> Iterator[Finding]:
    text, count = reading.need("openssl_cnf")["text"], itertools.count(1)

    def read_included(path: str) -> list[str]:
        texts = []
        if next(count) > MOST_INCLUDES:
            raise Unreadable(f"openssl.cnf is over the limit of {MOST_INCLUDES} included files.")
        if not path.startswith(POLICY_FILES):
            with reading.part(f"{path}, which openssl.cnf includes"):
                texts = _included(reading, path, count)
        return texts

    system_wide = config.in_effect(openssl_conf.parse(text, read_included))
    state = {"trial": None, "system_wide": system_wide and {**system_wide, "managed": config.BEGIN in text}}
    known = host_rules.readable({"machine": facts["machine"], "ibmca": state})
    for found in library_rules.ibmca(known, facts["hardware"]["cpacf"]):
        # A setting that seems to be missing may be in a file that was not collected.
        if not (reading.gaps and found["id"] == "ibmca-ineffective"):
            yield found


def selinux(reading: Reading, _facts: Record) -> Iterator[Finding]:
    yield from library_rules.check(host_rules.readable({"selinux": reading.need("audit_log")}))


def qeth(reading: Reading, facts: Record) -> Iterator[Finding]:
    listed = _bounded(reading.need("lsqeth")["devices"], "lsqeth")
    if not listed:
        return
    devices: list[Record] = [
        {"id": each["id"] or "unknown", "interface": each["name"], "chpid": each["chpid"]}
        | {"networks": [], "counters": {}}
        | {"type": qeth_state.kind_of(each["card_type"]), "buffer_count": each["buffer_count"] or 0}
        | {"online": each["online"] is not False and each["buffer_count"] is not None}
        for each in listed
    ]
    state = {"devices": devices, "advised_buffers": 0, "machine_serial": facts.get("machine_serial")}
    state["ineffective_rules"] = []
    with reading.part("buffer counts"):
        state["advised_buffers"] = qeth_state.buffers_for(reading.need("meminfo")["bytes"])
        if any(each["buffer_count"] is None for each in listed):
            raise Absent("The saved lsqeth does not show the buffer count of every device.")
    with reading.part("lost packets"):
        _add_by_interface(devices, {name: {"counters": each} for name, each in reading.need("net_dev").items()})
    with reading.part("udev rules"):
        state["ineffective_rules"] = _ineffective_rules(reading, devices)
    links = [each for each in devices if each["type"] == "hipersockets"]
    if links:
        with reading.part("the MTUs of HiperSockets"):
            if not state["machine_serial"]:
                raise Absent("No /proc/sysinfo says which machine this is.")
            _add_by_interface(links, reading.need("addresses"))
    known = host_rules.readable({"qeth": state})
    facts["hipersockets"] = hipersockets(known["qeth"])
    yield from system_rules.check(known)


def dasd(reading: Reading, _facts: Record) -> Iterator[Finding]:
    with_uids = reading.optional("lsdasd", _is_list_of_uids)
    listed = _bounded((with_uids or reading.need("lsdasd"))["devices"], "lsdasd")
    online = [{**each, "alias": each["status"] == "alias"} for each in listed if each["status"] != "offline"]
    if with_uids:
        devices = dasd_state.with_aliases(online)
    elif any(each["alias"] or not each["type"] for each in online):
        raise Absent("Only lsdasd -u says which volume an alias serves.")
    else:
        volumes = [each["id"] for each in online if each["type"].startswith("ECKD")]
        devices = [{"id": volume, "alias": False, "uid": None, "aliases": []} for volume in volumes]
    yield from system_rules.check({"dasd": {"devices": devices}})


def _is_list_of_uids(parsed: Record) -> bool:
    """A disk without a UID, such as an FBA disk, is listed with only its name."""
    return any(each["uid"] or (each["name"] and not (each["status"] or each["device"])) for each in parsed["devices"])


def _included(reading: Reading, path: str, count: Iterator[int]) -> list[str]:
    """The host's absolute path, looked up in the collection."""
    folder, name = reading.collection.folder, path.lstrip("/")
    if not (path.startswith("/") and folder.has(name)):
        raise Absent("It was not collected.")
    files = [f"{name}/{each}" for each in folder.names(name) if each.endswith((".cnf", ".conf"))]
    if any(next(count) > MOST_INCLUDES for _file in files):
        raise Unreadable(f"openssl.cnf is over the limit of {MOST_INCLUDES} included files.")
    return [pasted.unquoted(folder.text(each)) for each in (files if folder.is_folder(name) else [name])]


def _bounded(devices: list[Record], tool: str) -> list[Record]:
    """Some rules compare every device with every other."""
    if len(devices) > MOST_DEVICES:
        raise Unreadable(f"{tool} lists more than the limit of {MOST_DEVICES:,} devices.")
    return devices


def _add_by_interface(devices: list[Record], by_name: Record) -> None:
    for device in devices:
        device.update(by_name.get(device["interface"], {}))
    missing = [each["interface"] for each in devices if each["interface"] and each["interface"] not in by_name]
    if missing:
        raise Absent(f"The saved list lacks {', '.join(missing)}.")


def _ineffective_rules(reading: Reading, devices: list[Record]) -> list[str]:
    folder = reading.collection.folder
    if not folder.has(RULES):
        raise Absent(f"There is no copy of /{RULES}.")
    names = folder.names(RULES)
    reading.sources.append(RULES)
    return [
        f"/{RULES}/{name}"
        for name in fnmatch.filter(names, "51-qeth*.rules")
        if qeth_state.is_ineffective(folder.text(f"{RULES}/{name}"), cast(list[QethDevice], devices), names)
    ]
