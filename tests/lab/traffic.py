"""python -m lab.traffic: the probe's rule against a model of a busy server. It prints the manual's table.

The server has a few workers and one queue, which the probe's handshakes share with other clients'. Those are always
counted. The probe's are counted only if the key is `healthy`, and otherwise hold up a worker all the same.
"""

import bisect
import heapq
import itertools
import random
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ansible_collections.zlinux.crypto.plugins.module_utils._proof import probe, rule

RATES = (0, 20, 60, 150, 500, 1000, 3000)
PATTERNS = ("steady", "bursty", "periodic", "saturating")
TRIALS = 10_000
FEWEST, SECONDS = 20, 20
Results = Counter[tuple[int, str, bool, str]]


class Trial(NamedTuple):
    rate: int
    pattern: str
    healthy: bool


class Server:
    def __init__(self, dice: random.Random, trial: Trial) -> None:
        self._dice, self._trial = dice, trial
        self._signing = dice.uniform(0.0005, 0.003)
        workers = max(dice.choice([1, 2, 4]), int(2 * trial.rate * self._signing) + 1)
        self._clients = 0
        if trial.pattern == "saturating" and trial.rate:
            # Clients that never pause, at a server that can just manage the rate.
            workers = max(round(trial.rate * self._signing), 1)
            self._signing, self._clients = workers / trial.rate, workers * dice.choice([2, 3, 8])
        self._jitter = dice.choice([0, 0.2])
        self._free = [0.0] * workers
        self._counted: list[float] = []
        self._arrivals = self._arrival_times()
        self._due = [0.0] * self._clients or [next(self._arrivals)]

    def count_at(self, moment: float) -> int:
        """Moments never go back by more than a handshake."""
        self._admit_until(moment)
        return bisect.bisect(self._counted, moment)

    def handshake(self, sent: float) -> float:
        """When the signature is back at the probe."""
        self._admit_until(sent)
        return self._serve(sent, self._trial.healthy) + self._dice.uniform(0.0002, 0.001)

    def _admit_until(self, moment: float) -> None:
        while self._due[0] <= moment:
            done = self._serve(heapq.heappop(self._due), counted=True)
            heapq.heappush(self._due, done if self._clients else next(self._arrivals))

    def _serve(self, arrival: float, counted: bool) -> float:
        start = max(arrival, heapq.heappop(self._free))
        done = start + self._signing * self._dice.uniform(1 - self._jitter, 1 + self._jitter)
        heapq.heappush(self._free, done)
        if counted:
            bisect.insort(self._counted, start + self._signing / 4)
        return done

    def _arrival_times(self) -> Iterator[float]:
        rate, moment = self._trial.rate, 0.0
        size = {"bursty": self._dice.choice([5, 30, 100]), "periodic": self._dice.choice([1, 1, 2, 10])}
        together = size.get(self._trial.pattern, 1)
        while rate:
            is_regular = self._trial.pattern == "periodic"
            moment += together / rate if is_regular else self._dice.expovariate(rate / together)
            yield from itertools.repeat(moment, together)
        yield float("inf")


def outcome(seed: int, trial: Trial) -> str:
    """With the probe's default limits. One in twenty of a handshake's readings comes too late to be used."""
    dice = random.Random(seed)
    server, tally = Server(dice, trial), rule.Tally()
    began = dice.uniform(0.5, 1)
    now = server.handshake(began)
    latencies = [now - began]
    for made in range(1, FEWEST * probe.PATIENCE + 1):
        length = rule.window_seconds(latencies)
        while dice.getrandbits(1):
            before, now = server.count_at(now), now + length * 1.02 + 0.00005
            tally.add(rule.Window(False, server.count_at(now) - before))
            now += dice.uniform(0, 0.0005)
        before, signed = server.count_at(now), server.handshake(now)
        timed = server.count_at(now + length) - before if dice.random() > 0.05 else 0
        tally.add(rule.Window(True, timed, server.count_at(signed) - before))
        latencies.append(signed - now)
        now = max(signed, now + length) + dice.uniform(0.0005, 0.002)
        if now > began + SECONDS or (made >= FEWEST and tally.outcome != rule.UNDECIDED):
            break
    return tally.outcome


def run(trials: int = TRIALS) -> Results:
    kinds = itertools.cycle(itertools.product(RATES, PATTERNS, (True, False)))
    return Counter((*kind, outcome(seed, Trial(*kind))) for seed, kind in zip(range(trials), kinds, strict=False))


def table(results: Results) -> str:
    """The share that stays undecided, for a key in the token and for one that is not."""

    def share(rate: int, pattern: str, healthy: bool) -> str:
        counts = {key[3]: count for key, count in results.items() if key[:3] == (rate, pattern, healthy)}
        return f"{counts.get(rule.UNDECIDED, 0) / sum(counts.values()):.0%}"

    rows = [["Other handshakes a second", *map(str.capitalize, PATTERNS)], ["--:"] * (len(PATTERNS) + 1)]
    for rate in RATES:
        rows.append([f"{rate:,}", *(f"{share(rate, each, True)} / {share(rate, each, False)}" for each in PATTERNS)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


if __name__ == "__main__":
    print(table(run()))
