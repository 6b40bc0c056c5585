# SPDX-License-Identifier: GPL-3.0-or-later
"""What moves the cards' request counts, on which a verdict rests."""

import functools
import glob
import os
import time
from typing import Callable, Dict, Iterator

from ..._base.errors import NotSetUp
from ..._hardware import ap, libica, openssl
from ..._system import commands, sysfs
from . import outputs

TRIES = 3
SHORTEST_PAUSE = 0.2
KEY = "rsa-3072"  # libica and FIPS mode take it


def caused_by(action: Callable[[], object]) -> int:
    """Other programs can only add requests, so a result of zero is certain. Any other needs idle cards."""
    folders = ap.card_folders()
    if not any(map(ap.usable, ap.read_cards())):
        raise NotSetUp("There is no usable card.")
    rises, idle = [], 0
    for _try in range(TRIES):
        before, began = ap.request_count(folders), time.monotonic()
        action()
        after = ap.request_count(folders)
        if after == before:
            return 0
        rises.append(after - before)
        time.sleep(max(time.monotonic() - began, SHORTEST_PAUSE))
        idle += abs(ap.request_count(folders) - after)
    if idle or min(rises) < 0:
        raise NotSetUp("Other programs were using the cards. Run it again when they are idle.")
    return min(rises)


def of_the_probe() -> Iterator[str]:
    """The probe does these things while it watches the cards, so they must send no request."""
    actions: Dict[str, Callable[[], object]] = {"reading the cards' state": ap.read_cards}
    actions.update({"icastats": libica.read_counters} if commands.which("icastats") else {})
    actions["a signature by OpenSSL with the cards disabled"] = lambda: _sign(openssl.SOFTWARE_ONLY)
    for name, action in actions.items():
        count = caused_by(action)
        if count:
            yield f"{name} makes {count} requests"


def of_plain_openssl() -> Iterator[str]:
    if not any(ap.takes_key(card, KEY) for card in ap.clear_key_cards(ap.read_cards())):
        raise NotSetUp("There is no usable accelerator or CCA card.")
    count = caused_by(lambda: _sign({"OPENSSL_CONF": os.devnull}))
    if bool(count) != openssl.uses_cards():
        yield f"a signature makes {count} requests, and its library {'does not name' if count else 'names'} the device"


def of_questions() -> Iterator[str]:
    """Each of these is assumed to send requests to the cards, so it never runs during a probe."""
    caused_by(lambda: None)
    for name, pattern in (("mkvps", "??.????/mkvps"), ("serialnr", "serialnr")):
        for card in filter(ap.usable, ap.read_cards()):
            for path in sorted(glob.glob(ap.device_path(card["id"]) + pattern))[:1]:
                count = caused_by(functools.partial(sysfs.read, path))
                yield f"{count} for reading {name} of card {card['id']} ({card['type']})"
    for name in ("pkcsstats", "pkcsconf"):
        source = outputs.SOURCES[name]
        try:
            outputs.read(source)
        except NotSetUp:
            continue
        count = caused_by(functools.partial(commands.run, source.command, check=False, env=openssl.SOFTWARE_ONLY))
        yield f"{count} for {' '.join(source.command)}"


@functools.lru_cache(maxsize=None)
def _throwaway_key() -> bytes:
    return openssl.new_key(KEY, openssl.SOFTWARE_ONLY).encode()


def _sign(env: Dict[str, str]) -> None:
    commands.run(["openssl", "dgst", "-sha256", "-sign", "/dev/stdin", os.devnull], stdin=_throwaway_key(), env=env)
