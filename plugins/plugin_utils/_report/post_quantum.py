# SPDX-License-Identifier: GPL-3.0-or-later
"""The fleet's readiness for a post-quantum key exchange."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...module_utils._base.shapes import Record
from .._findings.post_quantum import OBSTACLES, Obstacle
from .overview import Entry

MEANINGS = {
    "preferred": "Every client that supports one of the endpoint's hybrid groups gets it.",
    "offered": "Only clients that send a hybrid key share in their first message get a hybrid group.",
    "none": "Every client gets a classical key exchange.",
    "not scanned": "The endpoint did not answer, the scan was off, or the result is from an earlier release.",
}


class Readiness(NamedTuple):
    counts: dict[str, int]
    causes: list[Entry]  # each obstacle, with a host's place for every endpoint that it holds back
    unready: list[Entry]  # the endpoints


def of(hosts: Sequence[Record]) -> Readiness:
    endpoints = [(place, each) for place, host in enumerate(hosts) for each in host["endpoints"]]
    states = Counter(state(each) for _place, each in endpoints)
    held: dict[str, list[int]] = {}
    for place, endpoint in endpoints:
        for key in endpoint.get("held_back_by") or []:
            held.setdefault(key, []).append(place)
    return Readiness(
        {each: states[each] for each in MEANINGS if states[each]},
        sorted(((places, obstacle(key)) for key, places in held.items()), key=lambda each: -len(each[0])),
        [([place], each) for place, each in endpoints if state(each) != "preferred"],
    )


def state(endpoint: Record) -> str:
    return endpoint.get("hybrid") or "not scanned"


def obstacle(key: str) -> Obstacle:
    """A later release may know more of them."""
    return OBSTACLES.get(key, Obstacle(key, ""))
