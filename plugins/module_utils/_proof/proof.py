# SPDX-License-Identifier: GPL-3.0-or-later
"""From counter readings around bursts of handshakes to a verdict. Nothing here does I/O."""

import math
from typing import Dict, List, NamedTuple, Optional, Sequence, Tuple

from .._base.probed import CounterTrace

VERDICTS = ("hardware", "token", "software", "unproven", "down")
# One signature can count more than once: a token's inner mechanism, or a card request for RSA blinding.
COUNTS_PER_HANDSHAKE = (1, 2, 3)
FEWEST_BULK_RECORDS = 8
REMOTE = "The endpoint is on another host, whose counters cannot be read from here."


class Counter(NamedTuple):
    source: str
    name: str
    work: str  # rsa, ec, bulk, or public for RSA without the private key
    place: str  # what it proves when it tracks: hardware, software or token
    slot: Optional[int] = None


Reading = Dict[Counter, int]


class Interval(NamedTuple):
    """A burst, or an idle gap when it has no handshakes."""

    handshakes: int
    seconds: float
    before: Reading
    after: Reading

    def rise(self, counter: Counter) -> int:
        return self.after.get(counter, 0) - self.before.get(counter, 0)


class Trace(NamedTuple):
    counter: Counter
    outcome: str  # tracked, flat, drowned, fell or unrelated
    rises: List[int]
    idle_rises: List[int]

    def describe(self) -> CounterTrace:
        return {
            "source": self.counter.source,
            "name": self.counter.name,
            "work": self.counter.work,
            "place": self.counter.place,
            "slot": self.counter.slot,
            "outcome": self.outcome,
            "rises": self.rises,
            "idle_rises": self.idle_rises,
            "total": sum(self.rises),
        }


class Circumstances(NamedTuple):
    algorithm: str  # of the served key
    ibm_z: bool
    usable_cards: int  # that can take the served key
    key_file: bool  # the served key is one that we keep in a file
    confined_key: Optional[str]  # names the token key that was served, if it has never left its token
    token_is_counted: bool  # pkcsstats would see that token sign


class Verdict(NamedTuple):
    verdict: str
    evidence: Optional[str]  # the kind: a counter's source, "served key", or None
    reason: str


def trace(counter: Counter, intervals: Sequence[Interval]) -> Trace:
    """`intervals` alternate, beginning and ending with a gap."""
    gaps, bursts = intervals[0::2], intervals[1::2]
    rises, idle_rises = [burst.rise(counter) for burst in bursts], [gap.rise(counter) for gap in gaps]
    return Trace(counter, _outcome(gaps, bursts, idle_rises, rises), rises, idle_rises)


def traces(intervals: Sequence[Interval], work: str) -> List[Trace]:
    seen = {counter for interval in intervals for counter in (*interval.before, *interval.after)}
    found = [trace(counter, intervals) for counter in sorted(seen, key=lambda c: c[:2]) if counter.work == work]
    public = [counter for counter in seen if (counter.work, counter.place) == ("public", "hardware")]
    return [_without(public, each, intervals) if each.counter.source == "cards" else each for each in found]


def _without(public: Sequence[Counter], cards: Trace, intervals: Sequence[Interval]) -> Trace:
    """Blinding adds a public-key request to some signatures and not to others. libica counts those apart."""
    signing = cards.counter._replace(name=f"{cards.counter.name}, less libica's public-key operations")
    rises = [each.rise(cards.counter) - sum(map(each.rise, public)) for each in intervals]
    rest = [each._replace(before={}, after={signing: rise}) for each, rise in zip(intervals, rises)]
    explained = trace(signing, rest)
    return explained if cards.outcome == "unrelated" and explained.outcome == "tracked" else cards


def _outcome(gaps: Sequence[Interval], bursts: Sequence[Interval], idle_rises: List[int], rises: List[int]) -> str:
    if min(rises + idle_rises) < 0:
        return "fell"
    if not any(rises + idle_rises):
        return "flat"
    rates = [rise / gap.seconds for rise, gap in zip(idle_rises, gaps)]
    # For each burst: what other traffic should have added, and how far off that guess may be.
    noise: List[Tuple[float, float]] = []
    for burst in bursts:
        expected = sum(idle_rises) / sum(gap.seconds for gap in gaps) * burst.seconds
        noise.append((expected, 3 * math.sqrt(expected) + (max(rates) - min(rates)) * burst.seconds / 2))
    if any(expected + doubt >= burst.handshakes / 2 for burst, (expected, doubt) in zip(bursts, noise)):
        return "drowned"
    for factor in COUNTS_PER_HANDSHAKE:
        if all(
            0 <= rise - factor * burst.handshakes <= expected + doubt + burst.handshakes // 10
            for rise, burst, (expected, doubt) in zip(rises, bursts, noise)
        ):
            return "tracked"
    return "unrelated"


def is_inconclusive(found: Sequence[Trace]) -> bool:
    """Whether larger bursts might tell more."""
    tracked_places = {each.counter.place for each in found if each.outcome == "tracked"}
    return any(each.outcome in ("drowned", "unrelated") and each.counter.place not in tracked_places for each in found)


def judge(found: Sequence[Trace], sizes: Sequence[int], known: Circumstances) -> Verdict:
    def tracking(place: str) -> Optional[Trace]:
        return next((each for each in found if each.outcome == "tracked" and each.counter.place == place), None)

    def by_counter(verdict: str, tracked: Trace) -> Verdict:
        rises = f"rose by {_listed(tracked.rises)} during bursts of {_listed(sizes)} handshakes"
        return Verdict(verdict, tracked.counter.source, f"The count of {tracked.counter.name} {rises}.")

    # libica's own word that it signed in software outranks card requests, which a key exchange can cause too.
    tracked = tracking("software")
    if tracked:
        return by_counter("software", tracked)
    rsa_on_z = known.ibm_z and known.algorithm == "rsa"
    if rsa_on_z and not known.usable_cards:
        return Verdict("software", "cards", "The key is RSA, which CPACF cannot do, and no usable card can take it.")
    tracked = tracking("hardware")
    if tracked:
        return by_counter("hardware", tracked)
    cards = [each for each in found if each.counter.source == "cards"]
    if rsa_on_z and all(each.outcome == "flat" for each in cards):
        return Verdict("software", "cards", "The key is RSA, which CPACF cannot do, and no card took a request.")

    tracked = tracking("token")
    if tracked and not known.key_file:
        return by_counter("token", tracked)
    tokens_idle = all(each.outcome == "flat" for each in found if each.counter.place == "token")
    if known.confined_key and not (known.token_is_counted and tokens_idle):
        return Verdict(
            "token",
            "served key",
            f"The served public key is that of {known.confined_key}. Its private half was generated there and read "
            "back as sensitive and never extractable, so nothing else can have signed.",
        )
    return Verdict("unproven", None, _why_unproven(found, known))


def judge_bulk(transfer: Interval, gap: Interval, size: int) -> Tuple[str, Optional[str]]:
    """The verdict on a data transfer, and the counter behind it. A record holds at most 16 KiB."""
    records = size // 16384
    for place in ("hardware", "software", "token"):
        for counter in (each for each in transfer.after if (each.work, each.place) == ("bulk", place)):
            background = gap.rise(counter) * transfer.seconds / gap.seconds
            audible = records >= FEWEST_BULK_RECORDS and 0 <= background < records / 4
            if audible and transfer.rise(counter) - background >= records:
                return place, f"{counter.source}: {counter.name}"
    return "unproven", None


def _why_unproven(found: Sequence[Trace], known: Circumstances) -> str:
    outcomes = {each.outcome: each.counter for each in found if not (known.key_file and each.counter.place == "token")}
    if "fell" in outcomes:
        return f"The counter {outcomes['fell'].name} fell during the probe, so something reset it."
    if "drowned" in outcomes:
        return f"Other traffic on the counter {outcomes['drowned'].name} drowned the bursts."
    if known.key_file:
        return "The key is in a file, and no counter sees where OpenSSL computes with it."
    return "No counter followed the bursts, and the served key is not one that is known to exist only in a token."


def _listed(numbers: Sequence[int]) -> str:
    return ", ".join(str(number) for number in numbers)
