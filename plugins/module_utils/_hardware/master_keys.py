# SPDX-License-Identifier: GPL-3.0-or-later
"""The master keys of the coprocessors. Reading them sends the card requests, so it is never done during a probe."""

from typing import List

from .._base import token_types
from .._base.cache import cached, forget
from .._base.facts import Card, KeyedQueue, Registers
from .._base.parsers import mkvps
from .._system import sysfs
from . import ap


@cached
def read_queues() -> List[KeyedQueue]:
    """The CCA and EP11 queues that can take a request."""
    queues = [queue for card in ap.read_cards() if card["mode"] in token_types.SECURE for queue in _queues(card)]
    if queues:
        forget(ap.read_cards)  # their request counts have moved
    return queues


def _queues(card: Card) -> List[KeyedQueue]:
    online = [each for each in card["queues"] if each["status"] == "online" and ap.usable(card)]
    serial = sysfs.read(ap.device_path(card["id"]) + "serialnr") if online else None
    names = [ap.queue_name(card["id"], each["domain"]) for each in online]
    return [{"name": name, "mode": str(card["mode"]), "serial": serial or None, "keys": _keys(name)} for name in names]


def _keys(queue: str) -> Registers:
    text = sysfs.read(ap.device_path(queue) + "/mkvps")
    keys: Registers = mkvps.parse(text)["queues"][0]["keys"] if text else {}
    return keys
