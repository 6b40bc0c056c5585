# SPDX-License-Identifier: GPL-3.0-or-later
"""Rules about Db2, the network and the disks."""

from collections import defaultdict
from collections.abc import Iterator

from ...module_utils._base.facts import Facts, Qeth
from ...module_utils._base.shapes import Record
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


def hipersockets(qeth: Qeth) -> list[Record]:
    """What `across_hosts` needs of one host. A channel belongs to one machine."""
    return [
        {"network": f"{network} on CHPID {each['chpid']}", "machine": qeth["machine_serial"], "mtu": each["mtu"]}
        for each in qeth["devices"]
        for network in each["networks"]
        if each["type"] == "hipersockets"
    ]


def across_hosts(links_by_host: dict[str, list[Record]]) -> Iterator[tuple[str, Finding]]:
    networks: dict[tuple[str, str], list[tuple[str, int]]] = defaultdict(list)
    for host, links in links_by_host.items():
        for link in links:
            networks[link["network"], link["machine"]].append((host, link["mtu"]))
    for (network, _machine), members in networks.items():
        examples = {mtu: host for host, mtu in reversed(members)}
        for host, mtu in members if len(examples) > 1 else []:
            others = ", ".join(f"{name} has {other}" for other, name in examples.items() if other != mtu)
            yield host, finding("qeth-mtu-mismatch", network, f"This host has MTU {mtu}, and {others}.")


def _qeth(qeth: Qeth) -> Iterator[Finding]:
    for device in qeth["devices"]:
        name, counters = device["interface"] or device["id"], device["counters"]
        if device["online"] and device["buffer_count"] < qeth["advised_buffers"]:
            seen = f"It has {device['buffer_count']}, and the host's memory allows {qeth['advised_buffers']}."
            yield finding("qeth-few-buffers", name, seen)
        lost = {key: count for key, count in counters.items() if count and not key.endswith("packets")}
        packets = sum(count or 0 for key, count in counters.items() if key.endswith("packets"))
        if sum(lost.values()) > TOLERATED_LOSS * packets:
            yield finding("qeth-losing-packets", name, ", ".join(f"{key} {count}" for key, count in lost.items()) + ".")
    for rule in qeth["ineffective_rules"]:
        yield finding("qeth-ineffective-rule", rule, "It sets buffer_count after the device has come online.")
