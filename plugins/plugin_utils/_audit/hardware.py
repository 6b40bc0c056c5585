# SPDX-License-Identifier: GPL-3.0-or-later
"""The checks of the machine, the cards, CPACF and libica. Each gives the live rules the facts that they read."""

import contextlib
from collections.abc import Iterator
from typing import cast

from ...module_utils._base import generations
from ...module_utils._base.facts import CpacfAbility, Cpacfstats
from ...module_utils._base.shapes import Record
from ...module_utils._hardware import ap, cpacf, mainframe
from ...module_utils._hardware.libica import without_zeros
from ...module_utils._rules import cards as card_rules
from ...module_utils._rules import libraries as library_rules
from ...module_utils._rules.catalogue import Finding, finding
from ...module_utils._rules.host import readable
from . import dbginfo
from .collection import Reading
from .folder import Absent

BUS = "sys/bus/ap/"
BUS_FILES = ("ap_domain", "ap_interrupts", "poll_thread", "ap_usage_domain_mask", "ap_adapter_mask", *ap.MASKS)
UNKNOWN_BUS = ap.bus_from(lambda _name: None, driver_loaded=True)
# What lszcrypt says of a queue that zcrypt has given up.
GUEST_STATES = ("in use", "assigned")
SIGNING_FUNCTIONS = ("RSA-CRT", "ECDSA-SIGN")


def machine(reading: Reading, facts: Record) -> Iterator[Finding]:
    uname = reading.optional("uname")
    facts["hardware"]["architecture"] = uname.get("architecture")
    facts["machine"].update(
        distribution=reading.optional("os_release").get("name"),
        kernel=uname.get("kernel"),
        fips_mode=reading.optional("fips").get("enabled"),
    )
    if uname and not uname["architecture"].startswith("s390"):
        facts["hardware"]["ibm_z"] = False
    else:
        facts["hardware"]["ibm_z"] = True if uname else None
        sysinfo = reading.need("sysinfo")
        facts["machine"].update({field: sysinfo[field] for field in mainframe.MACHINE_FIELDS})
        facts["hardware"].update(architecture="s390x", ibm_z=True)
        facts["machine_serial"] = sysinfo["serial"]
    yield from ()


def bus(reading: Reading, facts: Record) -> Iterator[Finding]:
    files = {}
    with reading.part("the AP bus in sysfs"), contextlib.suppress(Absent):
        files = _bus_files(reading)
    settings = ap.bus_from(files.get, driver_loaded=True)
    if not files:
        try:
            settings.update(reading.need("lszcrypt", lambda parsed: parsed["bus"])["bus"])
        except Absent:
            raise Absent("There is no copy of /sys/bus/ap, and no saved lszcrypt -b.") from None
        domains = reading.optional("lszcrypt", lambda parsed: parsed["domains"])
        settings["usage_domains"] = domains["domains"]["usage"] if domains else None
    if settings["usage_domains"] is None:
        reading.gaps.append("Not checked: the default domain. There is no saved lszcrypt -d.")
    if None in (settings["interrupts"], settings["poll_thread"]):
        reading.gaps.append("Not checked: polling. The copy lacks ap_interrupts or poll_thread.")
    facts["bus"] = settings
    yield from card_rules.bus_settings(settings)


def cards(reading: Reading, facts: Record) -> Iterator[Finding]:
    if reading.collection.outputs["z90crypt"] and not reading.collection.outputs["lszcrypt"]:
        listing = reading.need("z90crypt")
    else:
        listing = reading.need("lszcrypt", _lists_states, _states)
    settings = facts.get("bus", UNKNOWN_BUS)
    lists_queues = any(card["queues"] for card in listing["cards"]) or settings["usage_domains"] == []
    found = facts["hardware"]["cards"] = [_card(each, settings, lists_queues) for each in listing["cards"]]
    if found and not lists_queues:
        reading.gaps.append("Not checked: domains. No queue is listed: the output is old or cut, or none is assigned.")
    facts["hardware"]["ibm_z"] = True
    bound = any(card["status"] or card["masked"] for card in found)
    queues = [(card["id"], queue) for card in found for queue in card["queues"] if lists_queues]
    held = [ap.queue_name(card_id, queue["domain"]) for card_id, queue in queues if queue["status"] in GUEST_STATES]
    bus = None if listing.get("driver_loaded") is False else {**settings, "driver_loaded": bound}
    if any(card["status"] == "online" and (card["depth"] is None or card["pending"] is None) for card in found):
        reading.gaps.append("Not checked: how full the queues are. That needs the output of lszcrypt -V.")
    known = {"machine": facts["machine"], "hardware": facts["hardware"], "zcrypt": {"bus": bus, "guest_queues": held}}
    yield from card_rules.check(readable(known), (), needs_clear_key_card=True)


def cpacf_functions(reading: Reading, facts: Record) -> Iterator[Finding]:
    machine_type = facts["machine"]["machine_type"]
    icainfo = reading.optional("icainfo", lambda parsed: _lists_ciphers(parsed) and not parsed["self_test_failed"])
    functions: list[str] | None
    if icainfo:
        functions = cpacf.from_icainfo(icainfo["functions"], machine_type)
        found: CpacfAbility = {"source": "icainfo", "functions": functions, "enabled": "AES-128" in functions}
    elif reading.optional("proc_crypto", _has_cpacf_aes):
        # The driver registers only where CPACF runs AES. Without it, the module may just not be loaded.
        functions = generations.cpacf_of(machine_type)
        found = {"source": "/proc/crypto", "functions": functions, "enabled": True}
    else:
        raise Absent("No working icainfo was saved, and no /proc/crypto that lists CPACF's AES.")
    facts["hardware"].update(cpacf=functions, ibm_z=True)
    yield from library_rules.cpacf_ciphers(found)


def cpacf_counters(reading: Reading, _facts: Record) -> Iterator[Finding]:
    counted = reading.need("cpacfstats", essence=lambda parsed: parsed["pai"].get("user", {}).get("status"))
    yield from library_rules.cpacf_counters(cast(Cpacfstats, {**counted, "problem": None}))


def libica(reading: Reading, _facts: Record) -> Iterator[Finding]:
    icainfo = reading.need("icainfo", essence=lambda each: each["self_test_failed"])
    yield from library_rules.check(readable({"libica": icainfo}))


def libica_counters(reading: Reading, facts: Record) -> Iterator[Finding]:
    users = reading.need("icastats")["users"]
    used = [without_zeros(user) for user in users]
    facts["hardware"].update(libica_counters=used, ibm_z=True)
    if any(user["name"] is None for user in users):
        reading.gaps.append("Not checked: other users' counters. That needs the output of icastats --all.")
    for user in used:
        for name, counts in user["functions"].items():
            if name in SIGNING_FUNCTIONS and counts["software"]:
                seen = f"{name} ran {counts['software']} times in software, and {counts['hardware']} times in hardware."
                yield finding("signatures-counted-in-software", user["name"], seen)


def sysfs_files(reading: Reading, top: str, paths: set[str]) -> dict[str, str]:
    """Those that the collection has, as files below `top` or in dbginfo.sh's archive."""
    folder = reading.collection.folder
    source, files = top, {path: folder.text(path) for path in paths if folder.has(path)}
    if not files:
        source, files = dbginfo.SYSFS_ARCHIVE, dbginfo.sysfs_files(folder, paths)
    reading.sources += [source] if files else []
    return {path: text.strip() for path, text in files.items()}


def _bus_files(reading: Reading) -> dict[str, str]:
    files = sysfs_files(reading, BUS.rstrip("/"), {BUS + name for name in BUS_FILES})
    return {path.removeprefix(BUS): text for path, text in files.items()}


def _lists_states(parsed: Record) -> bool:
    """Not the bus, the domains or the capabilities, nor the short list of old releases."""
    listed = parsed["cards"]
    return listed is not None and all(card["status"] or card["queues"] or card["driver"] for card in listed)


def _states(parsed: Record) -> object:
    return {card["id"]: card["status"] for card in parsed["cards"] if card["status"]}


def _card(listed: Record, settings: Record, lists_queues: bool) -> Record:
    """In the shape that sysfs gives on a live host. Where no queue is listed, a card stands for its queue."""

    def is_masked(device: Record, mask: str, number: int | None) -> bool:
        owned = ap.mask_ids(settings[mask])
        left_out = owned is not None and number is not None and number not in owned
        return left_out or device.get("driver") == "vfio_ap" or device["status"] in (*GUEST_STATES, "unassigned")

    card = {**dict.fromkeys(("depth", "pending", "waiting", "driver")), **listed}
    masked = is_masked(card, "apmask", int(card["id"], 16))
    queues = card["queues"]
    if not lists_queues:
        queues = [{key: card[key] for key in ("status", "request_count", "pending", "waiting")} | {"domain": None}]
    queues = [{"waiting": None, **one, "masked": masked or is_masked(one, "aqmask", one["domain"])} for one in queues]
    # With --queueonly, the card has no line of its own.
    status = card["status"] or next((each["status"] for each in queues if each["status"] == "online"), None)
    return {**card, "depth": ap.real_depth(card["depth"]), "status": status, "masked": masked, "queues": queues}


def _lists_ciphers(parsed: Record) -> bool:
    return any(name.startswith("AES") for name in parsed["functions"])


def _has_cpacf_aes(parsed: Record) -> bool:
    return any(each["s390"] and each["name"] in ("aes", "cbc(aes)", "ecb(aes)") for each in parsed["algorithms"])
