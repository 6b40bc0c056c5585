# SPDX-License-Identifier: GPL-3.0-or-later
"""What clients see of every TLS listener and name of a server, before a change and after it."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Collection, Dict, Iterator, List, NamedTuple, Optional, Sequence, Set, Tuple, cast

from .._base.cache import cached_reads
from .._base.configuration import Configuration, Site
from .._base.name_matching import example_of, find
from .._base.shapes import Record, TypedDict
from .._base.stored import Service
from .._proof import differences, view
from .._proof.view import View
from .._system.listeners import Socket
from . import startup
from .asked import Asked, within

CLIENTS = 4
ANSWER_SECONDS, GREETING_SECONDS = 15, 3
# A difference counts once it has lasted this long: nginx fetches an OCSP response only after the first handshake.
SETTLE_SECONDS = 3
LOOPBACK = {"*": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


class Target(TypedDict):
    host: str
    port: int
    sni: Optional[str]
    timeout: float
    preamble: Optional[str]
    site: Optional[int]  # among those of the configuration
    is_alias: bool  # another name of the site gets the whole examination


class Snapshot(TypedDict):
    """It is stored with the pending restart, so that a run that was interrupted is compared too."""

    entry: Optional[Service]
    sites: Optional[List[Site]]
    targets: List[Target]
    views: List[View]
    scope: str  # of what the change can ask for
    taken_over: List[str]


class Outcome(NamedTuple):
    """Sentences, each for all the names that it is true of."""

    asked: List[str]
    unasked: List[str]


def targets(
    configuration: Configuration, sockets: Sequence[Socket], declared: Collection[int], proxied: Collection[int] = ()
) -> List[Target]:
    """A port that the kernel has chosen will be another after a restart."""
    sites = configuration.sites or []
    known = tls_ports(configuration, declared)
    usable = [each for each in sockets if each.port not in configuration.plain_ports]
    usable = [each for each in usable if each.port in known or each.port not in _ephemeral_ports()]
    with ThreadPoolExecutor(CLIENTS) as pool:
        places = sorted({(each.port, each.address) for each in usable})
        greeted = list(pool.map(lambda each: _greeted(each, each[0] in known, each[0] in proxied), places))
    listening = {each: target for each, target in greeted if target}
    found = [{**target, "site": _default_of(each, sites)} for each, target in listening.items()]
    for number, site in enumerate(sites):
        for target in _ways_to(site, listening):
            names = list(dict.fromkeys(filter(None, map(example_of, site["names"]))))
            found += [{**target, "sni": name, "site": number, "is_alias": name != names[0]} for name in names]
    unique = {(each["host"], each["port"], each["sni"]): each for each in reversed(found)}
    return cast(List[Target], list(reversed(list(unique.values()))))


def look(wanted: Sequence[Target]) -> List[View]:
    with ThreadPoolExecutor(CLIENTS) as pool:
        return list(pool.map(_look_at, wanted))


def _look_at(target: Target) -> View:
    """A busy server can lose one of so many connections."""
    examine = view.glance if target["is_alias"] else view.look
    seen = examine(dict(target))
    return examine(dict(target)) if seen["error"] == view.TOO_SLOW else seen


def unexamined(before: Snapshot, known: Collection[int]) -> List[str]:
    """The `known` TLS ports that gave no greeting, and the names that gave no answer in time."""
    silent = sorted(set(known) - {each["port"] for each in before["targets"]})
    slow = [target for target, seen in zip(before["targets"], before["views"]) if seen["error"] == view.TOO_SLOW]
    return list(dict.fromkeys([*(f"port {port}" for port in silent), *map(_title, slow)]))


def tls_ports(configuration: Configuration, declared: Collection[int]) -> Set[int]:
    return {
        *declared,
        *filter(None, (each["port"] for site in configuration.sites or [] for each in site["addresses"])),
    }


def attributed(wanted: Sequence[Target], views: Sequence[View], sites: Sequence[Site]) -> List[Target]:
    """Where another site answers for a name than the one that lists it, its certificate tells which."""
    with cached_reads():
        leaves = [[startup.leaf_in(pair["certificate"]) for pair in site["pairs"]] for site in sites]
    held = [{each.fingerprint for each in own if each} for own in leaves]
    found = []
    for target, seen in zip(wanted, views):
        served, number = {each["fingerprint"] for each in seen.get("certificates", {}).values()}, target["site"]
        if number is not None and held[number] and not served & held[number]:
            number = next((other for other, own in enumerate(held) if served & own), number)
        found.append(cast(Target, {**target, "site": number}))
    return found


def compare(before: Snapshot, after: Optional[Service], patience: float = 0) -> Outcome:
    """`patience` is how long the server may still take to open a port."""
    asked, started = _asked(before, after), time.monotonic()
    found: Dict[int, List[differences.Difference]] = {}
    doubtful = list(range(len(asked)))
    while True:
        for number, seen in zip(doubtful, look([before["targets"][each] for each in doubtful])):
            found[number] = differences.between(before["views"][number], seen, before["targets"][number]["sni"])
        doubtful = [each for each in doubtful if not all(it.is_asked(asked[each]) for it in found[each])]
        is_silent = any(differences.LISTENER in it.causes for each in doubtful for it in found[each])
        if not doubtful or time.monotonic() > started + SETTLE_SECONDS + (patience if is_silent else 0):
            break
        time.sleep(0.5)
    said = [(number, each) for number in sorted(found) for each in found[number]]
    return Outcome(
        _sentences([(before["targets"][at], each.text) for at, each in said if each.is_asked(asked[at])]),
        _sentences([(before["targets"][at], each.text) for at, each in said if not each.is_asked(asked[at])]),
    )


def _asked(before: Snapshot, after: Optional[Service]) -> List[Set[str]]:
    sites = before["sites"] or []
    asked = Asked(before["entry"], after, sites, before["taken_over"])
    of_sites = [asked.of_site(site) for site in sites]
    served = [seen.get("certificates") for seen in before["views"]]
    found = []
    for target, certificates in zip(before["targets"], served):
        if target["site"] is not None:
            found.append(of_sites[target["site"]])
        elif sites:
            found.append(asked.of_ports([target["port"]]))
        else:
            found.append(
                asked.of_ports([it["port"] for it, own in zip(before["targets"], served) if own == certificates])
            )
    return [within(before["scope"], each) for each in found]


def _sentences(said: Sequence[Tuple[Target, str]]) -> List[str]:
    places: Dict[str, List[str]] = {}
    for target, text in said:
        places.setdefault(text, []).append(_title(target))
    return [f"{', '.join(dict.fromkeys(where))}: {text}" for text, where in places.items()]


def _title(target: Target) -> str:
    return f"{target['sni']}:{target['port']}" if target["sni"] else f"port {target['port']}"


def _greeted(socket: Tuple[int, str], is_known: bool, is_proxied: bool) -> Tuple[Tuple[int, str], Optional[Record]]:
    """How to reach it, if it speaks TLS. Another protocol may never answer, so only a known port gets much time."""
    port, address = socket
    plain = {"host": LOOPBACK.get(address, address), "port": port, "sni": None, "is_alias": False}
    for preamble in ("proxy_protocol", None) if is_proxied else (None, "proxy_protocol"):
        target = {**plain, "preamble": preamble, "timeout": ANSWER_SECONDS}
        if view.speaks_tls(target if is_known else {**target, "timeout": GREETING_SECONDS}):
            return socket, target
    return socket, None


def _default_of(socket: Tuple[int, str], sites: Sequence[Site]) -> Optional[int]:
    port, address = socket
    site = find({"address": LOOPBACK.get(address, address), "port": port, "server_name": None}, sites)
    return next((number for number, each in enumerate(sites) if each is site), None)


def _ways_to(site: Site, listening: Dict[Tuple[int, str], Record]) -> Iterator[Record]:
    """One for each of its ports."""
    ways: Dict[int, Record] = {}
    for listen in site["addresses"]:
        address = listen["address"]
        for bound in ("0.0.0.0", "::") if address == "*" else (address, "::" if ":" in address else "0.0.0.0", "::"):
            for (port, own), target in listening.items():
                if own == bound and listen["port"] in (None, port):
                    ways.setdefault(port, target if address in LOOPBACK else {**target, "host": address})
        for (port, _own), target in listening.items() if address == "*" else ():
            if listen["port"] in (None, port):  # httpd serves it on whatever addresses it listens on
                ways.setdefault(port, target)
    return iter(ways.values())


def _ephemeral_ports() -> range:
    with open("/proc/sys/net/ipv4/ip_local_port_range", encoding="ascii") as stream:
        first, last = map(int, stream.read().split())
    return range(first, last + 1)
