# SPDX-License-Identifier: GPL-3.0-or-later
"""Which counters can speak of an endpoint, given its key and the process that listens. Nothing here does I/O."""

from typing import Callable, Collection, Dict, FrozenSet, Iterator, List, NamedTuple, Optional, Set, Tuple

from .._base import token_types
from .._base.probed import Chart, CounterTrace
from . import rule
from .readings import Counter, Reading

# A chart counts the windows with a rise of 0, 1 and so on, and ends with those of this much or more.
HIGHEST_BAR = 12


class Holder(NamedTuple):
    """A token that shows the served public key."""

    name: str
    type: str
    slot: Optional[int]  # of openCryptoki
    confined_label: Optional[str]  # of the key, if its private half has never left the token
    in_use: bool  # some process has its library loaded


class Server(NamedTuple):
    """What the processes that listen have loaded. The defaults are for a server that cannot be looked into."""

    users: Optional[FrozenSet[int]] = None
    opencryptoki: bool = True
    other_pkcs11: bool = True
    libica: bool = True
    cards: bool = True  # their device is open, or a library that leads to them is loaded
    counted: bool = True  # pkcsstats would see it sign
    signs_without_crt: bool = False  # its ibmca engine is so old that libica counts its signatures as RSA-ME


class Circumstances(NamedTuple):
    algorithm: str  # of the served key
    sources: Collection[str]
    ibm_z: bool = False
    usable_cards: int = 0  # that can take the served key
    key_file: bool = False  # the served key is one that we keep in a file
    lent: bool = False  # the server hands a token a copy of its key file, which no other session can see
    holders: Tuple[Holder, ...] = ()
    secure_slots: Tuple[int, ...] = ()  # of all CCA and EP11 tokens
    server: Server = Server()
    finite_field: bool = False  # the key exchange is DHE, which a card computes like RSA
    client_certificate: bool = False  # the probe sends one, which the server verifies

    @property
    def confined(self) -> Optional[Holder]:
        return next((holder for holder in self.holders if holder.confined_label), None)

    @property
    def secure_key(self) -> bool:
        return any(holder.type in token_types.SECURE for holder in self.holders)


class Signal(NamedTuple):
    """A sum of counters. One that `proves` nothing can still refute its place."""

    source: str
    place: str
    name: str
    includes: Callable[[Counter], bool]
    proves: bool = True
    less: Optional[Callable[[Counter], bool]] = None


class Rises(NamedTuple):
    """Of every counter in one window, as in `rule.Window`."""

    handshake: bool
    timed: Reading
    signed: Optional[Reading] = None
    signed_in_time: bool = True


class Trace:
    """What one signal did during a probe."""

    def __init__(self, signal: Signal, work: str, among: int) -> None:
        self.signal, self.tally = signal, rule.Tally(among)
        self._work = work
        self._moved: Set[Counter] = set()
        self._lessened = False
        self.timed_out = False

    def add(self, rises: Rises) -> None:
        timed, signed = self._sum(rises.timed), None if rises.signed is None else self._sum(rises.signed)
        # A card counts a request as it comes in, and libica when it is done, so in between they do not cancel out.
        unfinished = self._lessened and not rises.signed_in_time
        self.tally.add(rule.Window(rises.handshake, min(timed, 0) if unfinished else timed, signed))

    @property
    def outcome(self) -> str:
        return self.tally.outcome

    @property
    def moved(self) -> bool:
        return bool(self._moved)

    @property
    def name(self) -> str:
        if self._lessened:
            return f"{self.signal.name}, less those for key exchange and blinding"
        return next(iter(self._moved)).name if len(self._moved) == 1 else self.signal.name

    def runs(self) -> Iterator[Tuple[bool, List[int]]]:
        """The rises in each idle gap and each burst, which take turns. It begins and ends with a gap."""
        in_burst = False
        run: List[int] = []
        for handshake, rise in self._rises():
            if handshake != in_burst:
                yield in_burst, run
                in_burst, run = handshake, []
            run.append(rise)
        yield in_burst, run
        if in_burst:
            yield False, []

    def describe(self) -> CounterTrace:
        in_bursts, in_gaps = ([sum(run) for burst, run in self.runs() if burst == kind] for kind in (True, False))
        slots = {counter.slot for counter in self._moved}
        words = {rule.TRACKED: "tracked" if self.signal.proves else "unrelated", rule.REFUTED: "unrelated"}
        return {
            "source": self.signal.source,
            "name": self.name,
            "work": self._work,
            "place": self.signal.place,
            "slot": slots.pop() if len(slots) == 1 else None,
            "outcome": {**words, rule.FELL: "fell"}.get(self.outcome, "drowned"),
            "rises": in_bursts,
            "idle_rises": in_gaps,
            "total": sum(in_bursts),
        }

    def chart(self) -> Chart:
        bars = [(handshake, min(max(rise, 0), HIGHEST_BAR)) for handshake, rise in self._rises()]
        heights = range(max([2, *(rise for _handshake, rise in bars)]) + 1)
        handshakes, idle = ([bars.count((kind, rise)) for rise in heights] for kind in (True, False))
        return {"counter": self.name, "handshake_windows": handshakes, "idle_windows": idle}

    def _rises(self) -> Iterator[Tuple[bool, int]]:
        for window in self.tally.windows:
            if not window.handshake:
                yield False, window.rise
            elif window.signed_rise is not None:
                yield True, window.signed_rise

    def _sum(self, rises: Reading) -> int:
        own = {counter: rise for counter, rise in rises.items() if self.signal.includes(counter)}
        other = sum(rise for counter, rise in rises.items() if self.signal.less and self.signal.less(counter))
        self._moved.update(own)
        self._lessened = self._lessened or other > 0
        total = sum(own.values())
        return min(total, 0) if other >= total else total - max(other, 0)


def traces(known: Circumstances) -> Dict[str, Trace]:
    signals = {name: signal for name, signal in _signals(known) if signal.source in known.sources}
    proving = sum(signal.proves for signal in signals.values())
    return {name: Trace(signal, known.algorithm, max(proving, 1)) for name, signal in signals.items()}


def _signals(known: Circumstances) -> Iterator[Tuple[str, Signal]]:
    """Those for hardware come in the order in which they are named as evidence."""
    server, slots = known.server, {holder.slot for holder in known.holders} - {None}

    def signing(source: str, place: str, own: bool = True) -> Callable[[Counter], bool]:
        users = server.users if own else None
        return lambda counter: (
            (counter.source, counter.work, counter.place) == (source, known.algorithm, place)
            and (users is None or counter.user is None or counter.user in users)
            and (counter.slot is None or not slots or counter.slot in slots)
        )

    def is_card(counter: Counter) -> bool:
        return counter.source == "cards"

    def is_signature_without_crt(counter: Counter) -> bool:
        # Verifying the client's certificate would count the same, and a key in a token does not sign in the engine.
        is_unambiguous = server.signs_without_crt and not (known.client_certificate or known.holders)
        return is_unambiguous and counter.name.startswith("RSA-ME ") and counter.user in (server.users or ())

    def is_other_card_work(counter: Counter) -> bool:
        by_libica = counter.source == "icastats" and counter.place == "hardware"
        by_libica = by_libica and not is_signature_without_crt(counter)
        return counter.work == "public" and (by_libica or counter.slot in known.secure_slots)

    if known.usable_cards:
        requests = "requests to Crypto Express cards"
        if server.cards and not known.finite_field and (known.algorithm == "rsa" or known.secure_key):
            yield "cards", Signal("cards", "hardware", requests, is_card, less=is_other_card_work)
        yield "any card", Signal("cards", "hardware", requests, is_card, proves=False)
    if server.libica:
        for place in ("hardware", "software"):
            yield (
                f"libica {place}",
                Signal("icastats", place, f"libica's signatures in {place}", signing("icastats", place)),
            )
    if known.algorithm == "ec":
        yield "pai", Signal("pai", "hardware", "ECDSA signatures on CPACF", signing("pai", "hardware"))
    if (slots or known.lent) and server.opencryptoki:
        yield (
            "token",
            Signal("pkcsstats", "token", "the server's signatures in the token", signing("pkcsstats", "token")),
        )
    if slots or not (known.holders or known.key_file):
        anyones = signing("pkcsstats", "token", own=False)
        yield "any token", Signal("pkcsstats", "token", "signatures in openCryptoki's tokens", anyones, proves=False)
