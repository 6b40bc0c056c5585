# SPDX-License-Identifier: GPL-3.0-or-later
"""The counters that can show where TLS work ran. They are read for all users, and never reset.

Each is read directly, in microseconds, once that has given the same numbers as the vendor's tool. Otherwise the tool
is asked every time.
"""

import contextlib
import functools
import re
import struct
from typing import Any, Callable, Dict, Iterable, List, NamedTuple, Optional, Sequence

from .._base.errors import HostError
from .._base.parsers import pkcsstats
from .._base.shapes import Record
from .._hardware import ap, cpacf, libica, openssl, segments
from .._hardware.segments import Key, Layout
from .._keys.pkcs11 import opencryptoki, shared_memory
from .._keys.pkcs11.token import Token
from .._system import accounts, commands
from .readings import Counter, Reading

MECHANISM_WORK = {
    "rsa": re.compile(r"CKM_(SHA\w+_)?RSA_(PKCS|PKCS_PSS|X_509)"),
    "ec": re.compile(r"CKM_ECDSA(_SHA\w+)?"),
    "bulk": re.compile(r"CKM_(AES|DES3)_(CBC|CBC_PAD|GCM|CCM)"),
    "public": re.compile(r"CKM_(EC|DH|IBM_EC_X|IBM_ML_KEM|ML_KEM)\w*(DERIVE|KEY_PAIR_GEN|25519|448)"),
}
LIBICA_WORK = {
    **{"RSA-CRT": "rsa", "ECDSA-SIGN": "ec"},
    **dict.fromkeys(("RSA-ME", "ECDH", "EC-KEYGEN", "ECDSA-VERIFY"), "public"),
    **dict.fromkeys(("AES-GCM", "AES-CBC", "3DES-CBC"), "bulk"),
}
CARDS = Counter("cards", "requests to Crypto Express cards", "rsa", "hardware")

Naming = Callable[[Key, int], Counter]


class Source(NamedTuple):
    """`capture` does no more than it must, since the time that it takes lets other clients' work in."""

    capture: Callable[[], Any]
    decode: Callable[[Any], Reading] = dict
    direct: bool = True

    def read(self) -> Reading:
        return self.decode(self.capture())


def sources(tokens: Sequence[Token]) -> Dict[str, Source]:
    """The counter sources that work on this host, by name."""
    config = opencryptoki.read_config() if any(token.uses_pkcsslotd for token in tokens) else None
    openers = {"icastats": _libica, "pai": _pai, **({"pkcsstats": _tokens} if config and config.counts_usage else {})}
    found = {"cards": Source(functools.partial(_cards, ap.card_folders()))} if ap.card_folders() else {}
    for name, open_source in openers.items():
        with contextlib.suppress(HostError):
            found[name] = open_source()
    return found


def read(active: Dict[str, Source]) -> Reading:
    return {counter: value for source in active.values() for counter, value in source.read().items()}


def _first_that_agrees(
    candidates: Iterable[Source], before: Any, shown: Reading, tool: Callable[[], Reading]
) -> Source:
    """`before` was captured before the tool had `shown` its numbers. Counters only rise, so they lie in between."""
    users = {counter.user for counter in shown}
    for source in candidates:
        with contextlib.suppress(HostError):
            low, high = source.decode(before), source.read()
            compared = {*shown, *(counter for counter in low if counter.user in users)}
            if all(low.get(each, 0) <= shown.get(each, 0) <= high.get(each, 0) for each in compared):
                return source
    return Source(tool, direct=False)


def _in_segments(prefix: str, layouts: List[Layout], wanted: Callable[[Key], Any], naming: Naming) -> List[Source]:
    present = segments.read(prefix).values()
    return [
        Source(functools.partial(segments.read, prefix), functools.partial(_decode, narrowed, naming))
        for layout in layouts
        if any(map(layout.fits, present))
        for narrowed in [layout._replace(cells={key: cells for key, cells in layout.cells.items() if wanted(key)})]
    ]


def _decode(layout: Layout, naming: Naming, captured: Dict[int, bytes]) -> Reading:
    found = {}
    for user, segment in captured.items():
        numbers = struct.unpack(layout.format, segment) if layout.fits(segment) else ()
        for key, cells in layout.cells.items() if numbers else ():
            total = sum(map(numbers.__getitem__, cells))
            if total:
                found[naming(key, user)] = total
    return found


def _cards(folders: List[str]) -> Reading:
    return {CARDS: ap.request_count(folders)}


def _tokens() -> Source:
    before = segments.read(segments.OPENCRYPTOKI)
    # Before 3.25 it stops at a user whose group has another number, as on SLES. Root's counters show the layout too.
    users = _pkcsstats("--all", "--all-mechs") or _pkcsstats("--all-mechs")
    layouts = [segments.opencryptoki_layout(user["slots"]) for user in users[:1]]
    direct = _in_segments(segments.OPENCRYPTOKI, layouts, lambda key: _work_of(key[1]), _token_counter)
    return _first_that_agrees(direct, before, _token_reading(users), _token_reading)


@shared_memory.labelling_new()
def _pkcsstats(*options: str) -> List[Record]:
    accounts.act_as_member(opencryptoki.GROUP)
    # It fails over one user's unreadable counters, and still prints those that came before.
    shown = commands.run(["pkcsstats", "--json", *options], check=False, env=openssl.SOFTWARE_ONLY).stdout
    return list(pkcsstats.parse(shown.replace("\n", ""))["users"])  # the parser cleans each of thousands of lines


def _token_reading(users: Optional[List[Record]] = None) -> Reading:
    return {
        _token_counter((slot["slot"], mechanism), accounts.ids(user["name"])[0]): count
        for user in users or _pkcsstats("--all")
        for slot in user["slots"]
        for mechanism, count in slot["mechanisms"].items()
        if _work_of(mechanism)
    }


@functools.lru_cache(maxsize=None)
def _work_of(mechanism: str) -> str:
    return next((work for work, pattern in MECHANISM_WORK.items() if pattern.fullmatch(mechanism)), "")


@functools.lru_cache(maxsize=None)
def _token_counter(key: Key, user: int) -> Counter:
    slot, mechanism = key
    name = f"{mechanism} by {accounts.user_name(user)} in slot {slot}"
    return Counter("pkcsstats", name, _work_of(mechanism), "token", slot, user)


def _libica() -> Source:
    before, users = segments.read(segments.LIBICA), libica.read_counters(key_sizes=True)
    layouts = segments.libica_layouts(users[0]["functions"]) if users else []
    direct = _in_segments(segments.LIBICA, layouts, lambda key: key[0] in LIBICA_WORK, _libica_counter)
    return _first_that_agrees(direct, before, _libica_reading(users), _libica_reading)


def _libica_reading(users: Optional[List[Record]] = None) -> Reading:
    return {
        _libica_counter((function, place), accounts.ids(user["name"] or accounts.user_name())[0]): counts[place]
        for user in users or libica.read_counters()
        for function, counts in user["functions"].items()
        if function in LIBICA_WORK
        for place in ("hardware", "software")
    }


@functools.lru_cache(maxsize=None)
def _libica_counter(key: Key, user: int) -> Counter:
    function, place = key
    name = f"{function} in {place} by {accounts.user_name(user)}"
    return Counter("icastats", name, LIBICA_WORK[function], place, None, user)


def _pai() -> Source:
    try:
        before = cpacf.signatures()
    except HostError:
        before = None
    shown = _pai_by_tool()
    direct = [] if before is None else [Source(cpacf.signatures, _pai_reading)]
    return _first_that_agrees(direct, before, shown, _pai_by_tool)


def _pai_by_tool() -> Reading:
    shown = cpacf.counters()
    space = (shown["pai"] or {}).get("user", {})
    if space.get("status") != "enabled" or shown["hotplug"]:
        raise HostError("The PAI counters are not enabled on every CPU.")
    return _pai_reading(space["functions"])


def _pai_reading(functions: Dict[str, int]) -> Reading:
    """Signing alone: the probe's own key agreement, verification and decryption move CPACF's other counters."""
    signing = (name for name in cpacf.SIGNING_COUNTERS.values() if name in functions)
    return {Counter("pai", f"{name} on CPACF", "ec", "hardware"): functions[name] for name in signing}
