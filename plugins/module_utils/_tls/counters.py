# SPDX-License-Identifier: GPL-3.0-or-later
"""The counters that can show where TLS work ran. They are read for all users, and never reset."""

import re
from typing import Callable, Dict, Optional, Sequence

from .. import _accounts, _commands, _hardware
from .._errors import HostError
from .._parsers import pkcsstats
from .._pkcs11 import opencryptoki
from .._pkcs11.token import Token
from .proof import Counter, Reading

Source = Callable[[], Reading]

MECHANISM_WORK = {
    "rsa": re.compile(r"CKM_(SHA\w+_)?RSA_(PKCS|PKCS_PSS|X_509)"),
    "ec": re.compile(r"CKM_ECDSA(_SHA\w+)?"),
    "bulk": re.compile(r"CKM_(AES|DES3)_(CBC|CBC_PAD|GCM|CCM)"),
}


def sources(tokens: Sequence[Token]) -> Dict[str, Source]:
    """Those that work on this host, by name."""
    found: Dict[str, Source] = {}
    config = opencryptoki.read_config() if any(token.uses_pkcsslotd for token in tokens) else None
    if config and config.counts_usage and _works(_pkcsstats):
        found["pkcsstats"] = _pkcsstats
    if _hardware.read_cards():
        found["cards"] = _cards
    return found


def read(active: Dict[str, Source]) -> Reading:
    return {counter: value for source in active.values() for counter, value in source().items()}


def _works(source: Source) -> bool:
    try:
        source()
    except HostError:
        return False
    return True


def _work_of(mechanism: str) -> Optional[str]:
    return next((work for work, pattern in MECHANISM_WORK.items() if pattern.fullmatch(mechanism)), None)


def _pkcsstats() -> Reading:
    _accounts.act_as_member(opencryptoki.GROUP)
    # It fails over one user's unreadable counters, and still prints everyone else's.
    users = pkcsstats.parse(_commands.run(["pkcsstats", "--all", "--json"], check=False).stdout)["users"]
    return {
        Counter(
            "pkcsstats", f"{mechanism} by {user['name']} in slot {slot['slot']}", work, "token", slot["slot"]
        ): count
        for user in users
        for slot in user["slots"]
        for mechanism, count in slot["mechanisms"].items()
        for work in [_work_of(mechanism)]
        if work
    }


def _cards() -> Reading:
    # The driver spreads requests over all cards, so only their sum follows a burst.
    total = sum(card["request_count"] or 0 for card in _hardware.read_cards())
    return {Counter("cards", "requests to Crypto Express cards", "rsa", "hardware"): total}
