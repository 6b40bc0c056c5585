# SPDX-License-Identifier: GPL-3.0-or-later
"""What the collection reads by itself, against what IBM's tools say. Each function yields the differences."""

from typing import Any, Dict, Iterator, Mapping, Sequence

from ..._hardware import ap, cpacf

CARD_FIELDS = ("type", "mode", "status", "hwtype", "depth")
BUS_FIELDS = ("domain", "max_domain", "interrupts", "rescan_seconds", "poll_thread", "poll_timeout")
# The rows of icastats that a verdict on an RSA key rests on.
COUNTED_FUNCTIONS = ("RSA-CRT", "RSA-ME")
# pkcsconf leaves out the flags that are younger than itself.
TOKEN_FLAGS = ("TOKEN_INITIALIZED", "USER_PIN_INITIALIZED", "USER_PIN_COUNT_LOW", "USER_PIN_LOCKED")
Fields = Mapping[str, Any]
ByName = Mapping[str, Fields]


def cards(before: Sequence[Fields], listed: Sequence[Fields], after: Sequence[Fields]) -> Iterator[str]:
    """sysfs is read on both sides of lszcrypt, since the counts move on a busy host."""
    listed = [{**card, "depth": ap.real_depth(card.get("depth"))} for card in listed]
    earlier, shown, later = _devices(before), _devices(listed), _devices(after)
    if not any(card["queues"] for card in listed):  # s390-tools 1 lists cards alone
        earlier = {name: device for name, device in earlier.items() if "." not in name}
    yield from _records(earlier, shown, CARD_FIELDS, "lszcrypt")
    for name in sorted({*earlier} & {*shown} & {*later}):
        first, counted, last = (each[name]["request_count"] for each in (earlier, shown, later))
        if None not in (first, counted, last) and not first <= counted <= last:
            yield f"{name}: lszcrypt counts {counted} requests, and sysfs {first} before it and {last} after it"


def bus(ours: Fields, listed: Fields) -> Iterator[str]:
    return _records({"the bus": ours}, {"the bus": listed}, BUS_FIELDS, "lszcrypt")


def domains(ours: Fields, listed: Fields) -> Iterator[str]:
    return _records({"the bus": ours}, {"the bus": {"usage_domains": listed["usage"]}}, ["usage_domains"], "lszcrypt")


def machine(found: Fields) -> Iterator[str]:
    if found["generation"] is None:
        yield f"the machine type {found['machine_type']} is not known"
    if found["hypervisor"] is None:
        yield "the hypervisor is not known"


def cpacf_functions(ours: Fields, rows: Dict[str, Any]) -> Iterator[str]:
    """Only for the functions that have a row of their own in icainfo."""
    listed = cpacf.from_icainfo(rows, None)
    for function in ("3DES", "AES-128", "SHA-1", "SHA-256", "SHA-512", "SHA-3", "GHASH"):
        has_row = any(name in rows for name in cpacf.FUNCTIONS[function][2])
        if has_row and (function in ours["functions"]) != (function in listed):
            yield f"{function}: only {'icainfo' if function in listed else 'sysfs'} says that CPACF has it"


def counters(users: Sequence[Fields]) -> Iterator[str]:
    for function in COUNTED_FUNCTIONS:
        if any(function not in user["functions"] for user in users):
            yield f"icastats has no row {function}"


def tokens(ours: Sequence[Fields], listed: Sequence[Fields]) -> Iterator[str]:
    def by_slot(found: Sequence[Fields]) -> ByName:
        return {f"slot {each['slot']}": {flag: flag in (each["flags"] or ()) for flag in TOKEN_FLAGS} for each in found}

    return _records(by_slot(ours), by_slot(listed), TOKEN_FLAGS, "pkcsconf")


def qeth(ours: Sequence[Fields], listed: Sequence[Fields]) -> Iterator[str]:
    fields = ("card_type", "chpid", "online", "layer2", "buffer_count")
    return _records(_by_id(ours), _by_id(listed), fields, "lsqeth")


def dasd(ours: Sequence[Fields], listed: Sequence[Fields]) -> Iterator[str]:
    online = [{**each, "alias": each["status"] == "alias"} for each in listed if each["status"] != "offline"]
    return _records(_by_id(ours), _by_id(online), ["alias"], "lsdasd")


def _by_id(devices: Sequence[Fields]) -> ByName:
    return {device["id"]: device for device in devices}


def _devices(found: Sequence[Fields]) -> ByName:
    queues = {ap.queue_name(card["id"], queue["domain"]): queue for card in found for queue in card["queues"]}
    return {**_by_id(found), **queues}


def _records(ours: ByName, theirs: ByName, fields: Sequence[str], tool: str) -> Iterator[str]:
    """A value that the tool does not give, or that we do not read for such a device, is no difference."""
    for name in sorted({*ours, *theirs}):
        if name not in theirs or name not in ours:
            yield f"{name}: only {tool if name in theirs else 'the collection'} sees it"
            continue
        for field in fields:
            read, listed = ours[name].get(field), theirs[name].get(field)
            if field in ours[name] and listed is not None and read != listed:
                yield f"{name}: {field} is {read} to the collection, and {listed} to {tool}"
