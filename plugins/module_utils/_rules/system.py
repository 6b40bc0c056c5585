# SPDX-License-Identifier: GPL-3.0-or-later
"""Rules about Db2, the network and the disks."""

from typing import Iterator

from .._base.facts import Facts, Qeth
from .catalogue import Finding, finding

# Every busy interface drops a stray packet now and then.
TOLERATED_LOSS = 0.001


def check(facts: Facts) -> Iterator[Finding]:
    if "qeth" in facts:
        yield from _qeth(facts["qeth"])
    lonely = [each["id"] for each in facts["dasd"]["devices"] if each["aliases"] == []] if "dasd" in facts else []
    if lonely:
        yield finding("dasd-without-aliases", None, f"No online alias serves {', '.join(lonely)}.")
    for each in facts["ipsec"]["associations"] if "ipsec" in facts else []:
        if each["cpacf"] in ("none", "partial"):
            seen = f"{each['algorithm']} from {each['source']} runs through {each['drivers'][0]}."
            yield finding("ipsec-in-software", f"{each['destination']} {each['spi']}", seen)
    for instance in facts["db2"]["instances"] if "db2" in facts else []:
        if not instance["running"]:
            yield finding("db2-stopped", instance["name"], "It has no db2sysc process.")
    if "db2" in facts and facts["db2"]["has_libaio"] is False:
        yield finding("db2-library-missing", None, "libaio.so.1 cannot be loaded.")
    for peer in facts["vse"]["peers"] if "vse" in facts else []:
        if peer["mtu"] != peer["deck_mtu"]:
            seen = f"Its deck has MTU {peer['deck_mtu']}, and this side {peer['mtu']}."
            yield finding("vse-mtu-mismatch", peer["name"], seen)


def _qeth(qeth: Qeth) -> Iterator[Finding]:
    for device in qeth["devices"]:
        name, counters = device["interface"] or device["id"], device["counters"]
        if device["online"] and device["buffer_count"] < qeth["advised_buffers"]:
            seen = f"It has {device['buffer_count']} buffers, and the host's memory allows {qeth['advised_buffers']}."
            yield finding("qeth-few-buffers", name, seen)
        lost = {key: count for key, count in counters.items() if count and not key.endswith("packets")}
        packets = sum(count or 0 for key, count in counters.items() if key.endswith("packets"))
        if sum(lost.values()) > TOLERATED_LOSS * packets:
            yield finding("qeth-losing-packets", name, ", ".join(f"{key} {count}" for key, count in lost.items()) + ".")
    for rule in qeth["ineffective_rules"]:
        yield finding("qeth-ineffective-rule", rule, "It sets buffer_count after the device has come online.")
