# SPDX-License-Identifier: GPL-3.0-or-later
"""The counters that can show where TLS work ran. They are read for all users, and never reset."""

import re
from typing import Callable, Dict, Optional, Sequence

from .._base.errors import HostError
from .._base.parsers import pkcsstats
from .._hardware import ap, cpacf, libica, openssl
from .._keys.pkcs11 import opencryptoki
from .._keys.pkcs11.token import Token
from .._system import accounts, commands
from .proof import Counter, Reading

Source = Callable[[], Reading]

MECHANISM_WORK = {
    "rsa": re.compile(r"CKM_(SHA\w+_)?RSA_(PKCS|PKCS_PSS|X_509)"),
    "ec": re.compile(r"CKM_ECDSA(_SHA\w+)?"),
    "bulk": re.compile(r"CKM_(AES|DES3)_(CBC|CBC_PAD|GCM|CCM)"),
}
LIBICA_WORK = {
    **{"RSA-CRT": "rsa", "RSA-ME": "public", "ECDSA-SIGN": "ec"},
    **dict.fromkeys(("AES-GCM", "AES-CBC", "3DES-CBC"), "bulk"),
}


def sources(tokens: Sequence[Token]) -> Dict[str, Source]:
    """Those that work on this host, by name."""
    config = opencryptoki.read_config() if any(token.uses_pkcsslotd for token in tokens) else None
    candidates: Dict[str, Optional[Source]] = {
        "cards": _cards if ap.read_cards() else None,
        "icastats": _icastats,
        "pai": _pai,
        "pkcsstats": _pkcsstats if config and config.counts_usage else None,
    }
    return {name: source for name, source in candidates.items() if source and _works(source)}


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
    accounts.act_as_member(opencryptoki.GROUP)
    # It fails over one user's unreadable counters, and still prints everyone else's.
    shown = commands.run(["pkcsstats", "--all", "--json"], check=False, env=openssl.SOFTWARE_ONLY).stdout
    return {
        Counter("pkcsstats", f"{name} by {user['name']} in slot {slot['slot']}", work, "token", slot["slot"]): count
        for user in pkcsstats.parse(shown)["users"]
        for slot in user["slots"]
        for name, count in slot["mechanisms"].items()
        for work in [_work_of(name)]
        if work
    }


def _cards() -> Reading:
    return {Counter("cards", "requests to Crypto Express cards", "rsa", "hardware"): ap.request_count()}


def _icastats() -> Reading:
    return {
        Counter("icastats", f"{function} in {place} by {user['name'] or 'this user'}", work, place): counts[place]
        for user in libica.counters()
        for function, work in LIBICA_WORK.items()
        for counts in [user["functions"].get(function)]
        if counts
        for place in ("hardware", "software")
    }


def _pai() -> Reading:
    """Signing alone: the probe's own key agreement, verification and decryption move CPACF's other counters."""
    space = (cpacf.counters()["pai"] or {}).get("user", {})
    if space.get("status") != "enabled":
        raise HostError("The PAI counters are not enabled.")
    signing = {name: count for name, count in space["functions"].items() if name.startswith("KDSA-ECDSA-SIGN")}
    return {Counter("pai", f"{name} on CPACF", "ec", "hardware"): count for name, count in signing.items()}
