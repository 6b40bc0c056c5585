# SPDX-License-Identifier: GPL-3.0-or-later
"""What changed in the key inventory since an earlier report. What was not checked is never a change."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, NamedTuple

from ...module_utils._base.shapes import Record
from .._errors import InputError
from . import key_inventory, key_rows, overview
from .result import SCHEMA

OBSERVED = ("location", "origin", "protection", "private_half", "master_key")
DECLARED = ("status", *key_inventory.NOTES)


class Item(NamedTuple):
    title: str
    facts: Record  # those that are known
    is_stored: bool
    served_by: list[str]
    is_issuer: bool = False
    is_import_source: bool = False


class Snapshot(NamedTuple):
    generated: str
    coverage: str
    stores_read: bool
    items: dict[tuple[Any, ...], Item]
    endpoints: dict[str, Record]  # those that answered
    with_chain: set[str]  # those of them whose chain is known


class Earlier(NamedTuple):
    generated: str
    hosts: dict[str, Snapshot]


def read(location: Path) -> Earlier:
    def condensed(record: Record) -> object:
        """As each host is parsed, so that a fleet is not in memory twice."""
        is_host = {"name", "generated", "status", "endpoints", "findings"} <= record.keys()
        return (record["name"], _snapshot(record)) if is_host else record

    advice = "Name the report.json of an earlier run, or its folder."
    try:
        report = json.loads(location.read_bytes(), object_hook=condensed)
        if report["schema"] != SCHEMA:
            raise InputError(f"{location} has schema {report['schema']!r}, and this release reads {SCHEMA}.")
        if not (isinstance(report["generated"], str) and all(isinstance(each, tuple) for each in report["hosts"])):
            raise TypeError
        return Earlier(_in_utc(report["generated"]), dict(report["hosts"]))
    except OSError as error:
        raise InputError(f"{location} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{location} is not JSON ({error}). {advice}") from None
    except (LookupError, TypeError, AttributeError):
        raise InputError(f"{location} is not a report. {advice}") from None


def since(earlier: Earlier, hosts: Sequence[Record]) -> Record:
    changes: list[Record] = []
    compared = partly = 0
    for host in (each for each in hosts if each["name"] in earlier.hosts):
        before, now = earlier.hosts[host["name"]], _snapshot(host)
        if "not inventoried" not in (before.coverage, now.coverage) and before.generated <= now.generated:
            compared += 1
            partly += "partly inventoried" in (before.coverage, now.coverage)
            changes += [{"host": host["name"], "change": how, "what": what} for how, what in _differences(before, now)]
    uncompared = len({*earlier.hosts, *(host["name"] for host in hosts)}) - compared
    counts = {"compared": compared, "partly_compared": partly, "not_compared": uncompared}
    return {"since": earlier.generated, **counts, "changes": changes}


def _snapshot(host: Record) -> Snapshot:
    inventory = key_inventory.of(host)
    devices = {each["id"]: key_rows.device_name(each) for each in inventory["devices"]}
    items: dict[tuple[Any, ...], Item] = {}

    def declared(entry: Record) -> Record:
        return {fact: entry[fact] or "none" for fact in DECLARED if inventory["with_declarations"]}

    for key in inventory["keys"]:
        is_stored = bool(key["store"]) and ("store" not in key["declared"] or bool(key["device"]))
        if not (is_stored and host.get("key_inventory")):
            continue  # only declared, or only served, and then its certificate stands for it
        where = devices.get(key["device"]) or key["location"]
        facts = {fact: key[fact] for fact in OBSERVED if key[fact] and fact not in key["declared"]}
        title = f"Key {key['name']} ({key['algorithm'] or 'algorithm unknown'}) in {where}"
        is_left = key["status"] == key_inventory.LEFT
        identity = (not is_left and key["fingerprint"]) or (key["location"], key["id"])
        items["key", key["device"], identity] = Item(title, facts | declared(key), True, [], is_import_source=is_left)
    for each in inventory["certificates"]:
        details = f"{each['algorithm']}, serial {each['serial']}, expires {each['not_after'][:10]}"
        title = f"Certificate {each['subject']} ({details})"
        facts = {} if each["is_issuer"] else declared(each)
        items["certificate", each["fingerprint"]] = Item(
            title, facts, bool(each["places"]), each["served_by"], each["is_issuer"]
        )
    for each in (each for each in inventory["devices"] if each["hidden_objects"] is not None):
        facts = {"unnamed private objects": each["hidden_objects"], "cards": each["cards"]}
        items["token", each["id"]] = Item(devices[each["id"]], _known(facts), True, [])
    endpoints = {each["name"]: _served(each) for each in host["endpoints"] if each.get("certificate")}
    leaves = (each for each in inventory["certificates"] if each["chain"] is not None and not each["is_issuer"])
    with_chain, coverage = {name for each in leaves for name in each["served_by"]}, key_inventory.coverage(inventory)
    return Snapshot(_in_utc(host["generated"]), coverage, inventory["stores_read"], items, endpoints, with_chain)


def _in_utc(stamp: str) -> str:
    """PowerShell saves JSON again with local times."""
    try:
        return f"{datetime.fromisoformat(stamp.replace('Z', '+00:00')).astimezone(timezone.utc):%Y-%m-%dT%H:%M:%SZ}"
    except ValueError:
        return stamp


def _served(endpoint: Record) -> Record:
    offered = key_rows.offer_facts(endpoint)
    serial = endpoint["certificate"].get("serial")
    return _known({"certificate serial": serial, "verdict": overview.verdict(endpoint), **offered})


def _known(facts: Record) -> Record:
    return {fact: value for fact, value in facts.items() if value is not None}


def _differences(before: Snapshot, now: Snapshot) -> Iterator[tuple[str, str]]:
    for identity, item in now.items.items():
        if identity in before.items:
            yield from _changed(item.title, before.items[identity].facts, item.facts)
        elif item.is_import_source:  # the file was there before, but only the import makes it known
            if before.stores_read:
                yield "changed", f"{item.title}: imported into a token, and still in this file"
        elif _would_show(before, item) or before.coverage == "inventoried":
            yield "new", item.title
    for identity, item in before.items.items():
        if identity not in now.items and _would_show(now, item):
            yield "removed" if item.is_stored else "no longer served", item.title
    for name in (each for each in now.endpoints if each in before.endpoints):
        yield from _changed(f"Endpoint {name}", before.endpoints[name], now.endpoints[name])


def _would_show(snapshot: Snapshot, item: Item) -> bool:
    """Whether the places that had the item were checked."""
    seen = snapshot.with_chain if item.is_issuer else snapshot.endpoints
    return snapshot.stores_read if item.is_stored else all(name in seen for name in item.served_by)


def _changed(title: str, before: Record, now: Record) -> Iterator[tuple[str, str]]:
    told = [f"{fact} {_told(before[fact], now[fact])}" for fact in now if before.get(fact, now[fact]) != now[fact]]
    if told:
        yield "changed", f"{title}: {'; '.join(told)}"


def _told(before: Any, now: Any) -> str:
    if not (isinstance(before, list) and isinstance(now, list)):
        return f"from {before} to {now}"
    parts = {"with": [it for it in now if it not in before], "without": [it for it in before if it not in now]}
    return "now " + (" and ".join(f"{how} {', '.join(it)}" for how, it in parts.items() if it) or "in another order")
