# SPDX-License-Identifier: GPL-3.0-or-later
"""The fleet's readiness for a post-quantum key exchange. Its size does not grow with the fleet."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...module_utils._base.shapes import Record
from .._findings.post_quantum import OBSTACLES, Obstacle

MEANINGS = {
    "preferred": "Every client that supports one of the endpoint's hybrid groups gets it.",
    "offered": "Only clients that send a hybrid key share in their first message get a hybrid group.",
    "none": "Every client gets a classical key exchange.",
    "not scanned": "The endpoint did not answer, the scan was off, or the result is from an earlier release.",
}


class Row(NamedTuple):
    obstacle: Obstacle
    endpoints: int
    places: list[int]  # of the hosts


class Readiness(NamedTuple):
    counts: dict[str, int]
    rows: list[Row]


def of(hosts: Sequence[Record]) -> Readiness | None:
    """None if no endpoint was scanned."""
    endpoints = [(place, each) for place, host in enumerate(hosts) for each in host["endpoints"]]
    states = Counter(each.get("hybrid") or "not scanned" for _place, each in endpoints)
    held: dict[str, list[int]] = {}
    for place, endpoint in endpoints:
        for key in endpoint.get("held_back_by") or []:
            held.setdefault(key, []).append(place)
    rows = [Row(obstacle(key), len(places), list(dict.fromkeys(places))) for key, places in held.items()]
    counts = {state: states[state] for state in MEANINGS if states[state]}
    return Readiness(counts, sorted(rows, key=lambda row: -row.endpoints)) if set(counts) - {"not scanned"} else None


def obstacle(key: str) -> Obstacle:
    """A later release may know more of them."""
    return OBSTACLES.get(key, Obstacle(key, ""))
