# SPDX-License-Identifier: GPL-3.0-or-later
"""The key inventory as rows, for the page and for keys.csv: each key beside its certificate."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...module_utils._base import token_types
from ...module_utils._base.shapes import Record
from . import key_inventory
from .overview import Entry


class Row(NamedTuple):
    """Either may be empty."""

    key: Record
    certificate: Record
    device: Record
    chain: list[str] | None  # the subjects of its issuers
    endpoints: list[Record]

    @property
    def entry(self) -> Record:
        return self.key or self.certificate


class Offer(NamedTuple):
    """What an endpoint accepts. Null where that is not known."""

    protocols: tuple[str, ...] | None
    suites: tuple[str, ...] | None
    groups: tuple[str, ...] | None


class View(NamedTuple):
    """Hosts go by their places in the report. What many have in common is there once."""

    coverage: dict[str, int]
    gaps: list[Entry]  # each a coverage and its reason
    rows: list[Entry]
    hidden: list[Entry]  # the tokens with objects that cannot be named
    expiries: list[Entry]  # the certificates, the soonest first
    offers: list[Entry]


def rows(host: Record, inventory: Record) -> Iterator[Row]:
    devices = {each["id"]: each for each in inventory["devices"]}
    subjects = {each["fingerprint"]: each["subject"] for each in inventory["certificates"]}
    endpoints = {each["name"]: each for each in host["endpoints"]}
    by_key = defaultdict(list)
    for each in inventory["certificates"]:
        by_key[each["key_fingerprint"]].append(each)

    def row(key: Record, certificate: Record) -> Row:
        chain = certificate.get("chain")
        names = [name for name in (key or certificate)["served_by"] if name in (certificate or key)["served_by"]]
        serving = [endpoints[name] for name in names]
        return Row(
            key, certificate, devices.get(key.get("device"), {}), chain and [subjects[it] for it in chain], serving
        )

    for key in inventory["keys"]:
        yield from (row(key, each) for each in (key["fingerprint"] and by_key.get(key["fingerprint"])) or [{}])
    held = {key["fingerprint"] for key in inventory["keys"] if key["fingerprint"]}
    yield from (row({}, each) for each in inventory["certificates"] if each["key_fingerprint"] not in held)


def soonest_expiry(host: Record) -> str:
    """The day, over its certificates and their chains, whether or not they are served."""
    held = key_inventory.of(host)["certificates"]
    leaves = [each for each in held if not (each["is_issuer"] or _is_retired(each))]
    counted = {fingerprint for each in leaves for fingerprint in (each["fingerprint"], *(each["chain"] or ()))}
    return str(min((each["not_after"] for each in held if each["fingerprint"] in counted), default=""))[:10]


def _is_retired(certificate: Record) -> bool:
    """It is kept only for a rollback."""
    return not certificate["served_by"] and key_inventory.part_of(certificate["name"] or "")[1] is not None


def links(hosts: Sequence[Record], rows: Sequence[Entry]) -> list[str]:
    """HOST/NAME for each row, which holds from one report to the next. A name that comes again gets a number."""
    found, seen = [], Counter[str]()
    for (place,), row in rows:
        link = f"{hosts[place]['name']}/{row.entry['name'] or ''}"
        seen[link] += 1
        found.append(link if seen[link] == 1 else f"{link}/{seen[link]}")
    return found


def with_hidden_objects(inventory: Record) -> list[Record]:
    """Also the tokens that were read and whose objects cannot be counted."""
    was_counted = inventory["stores_read"]
    return [it for it in inventory["devices"] if it["hidden_objects"] or (it["hidden_objects"] is None and was_counted)]


def offer(endpoint: Record) -> Offer:
    newest_first = sorted((endpoint.get("suites") or {}).items(), reverse=True)
    suites = dict.fromkeys(suite for _protocol, listed in newest_first for suite in listed)
    groups = None if endpoint.get("groups") is None else tuple(endpoint["groups"])
    return Offer(tuple(endpoint.get("protocols") or ()) or None, tuple(suites) or None, groups)


def offer_facts(endpoint: Record) -> Record:
    return {fact: None if listed is None else list(listed) for fact, listed in offer(endpoint)._asdict().items()}


def device_name(device: Record) -> str:
    return f"{token_types.of(device['type']).title} {device['label']}"


def device_facts(device: Record) -> Record:
    """An ICA token's keys are clear and belong to no card, although cards sign with them."""
    facts = {"token": device["label"], "token_type": device["type"], "token_serial": device["serial"] or None}
    secure = {"card_serials": device["cards"], "master_key": device["master_key"]}
    return {**facts, **secure} if token_types.of(device["type"]).secure else facts


def view(hosts: Sequence[Record]) -> View:
    coverages: Counter[str] = Counter()
    gaps: dict[tuple[str, str], list[int]] = defaultdict(list)
    offers: dict[Offer, list[int]] = defaultdict(list)
    expiries: dict[object, tuple[list[int], Row]] = {}
    listed: list[Entry] = []
    hidden: list[Entry] = []
    for place, host in enumerate(hosts):
        inventory = key_inventory.of(host)
        coverage = key_inventory.coverage(inventory)
        coverages[coverage] += 1
        for gap in inventory["gaps"]:
            gaps[coverage, gap].append(place)
        for offered in dict.fromkeys(offer(each) for each in host["endpoints"] if each.get("certificate")):
            offers[offered].append(place)
        hidden += [([place], each) for each in with_hidden_objects(inventory)]
        for row in rows(host, inventory):
            is_issuer = not row.key and row.certificate["is_issuer"]
            listed += [] if is_issuer else [([place], row)]
            if row.certificate and not _is_retired(row.certificate):
                identity = (row.certificate["fingerprint"], None if is_issuer else place)
                places, first = expiries.get(identity, ([], row))
                expiries[identity] = (places, first if first.endpoints else row)
                places += [] if place in places[-1:] else [place]
    return View(
        coverages,
        [(places, gap) for gap, places in gaps.items()],
        listed,
        hidden,
        sorted(expiries.values(), key=lambda each: each[1].certificate["not_after"]),
        [(places, offered) for offered, places in offers.items()],
    )
