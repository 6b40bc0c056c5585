# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a counter follows the probe's handshakes, whatever other clients do. Nothing here does I/O.

A fair coin decides for each short window whether it holds a handshake or stays idle.

Refuting needs no statistics: a counter that sees the signatures cannot stand still while one is made.

Proving is a bet on the coin, placed with nothing but the counter's rise. If the handshake adds nothing to the rise,
no bet wins on average, so by Ville's inequality a stake ever grows N-fold with a chance of at most 1 in N. That
holds for any traffic, and whenever the probe chooses to stop.
"""

import statistics
from typing import List, NamedTuple, Optional, Sequence

ERROR_RATE = 1e-6
# More than one, so that a counter that is reset in mid-handshake refutes nothing.
EMPTY_TO_REFUTE = 5
# Each bettor calls a rise high above its level. Half of the stake is on the first, which suits a quiet host.
LEVELS = (0, 1, 2, 3, 4, 6, 8, 11, 15, 20, 30)
# What a bettor believes before the first window, as if it had seen so many that bore it out and so many that did not.
BORNE_OUT, BELIED = 2.0, 0.25
TRACKED, REFUTED, FELL, UNDECIDED = "tracked", "refuted", "fell", "undecided"

# A window is this much longer than the median of so many handshakes.
STRETCH, RECENT_HANDSHAKES = 1.25, 15
SHORTEST_WINDOW, LONGEST_WINDOW = 0.0005, 5.0
# A counter is quiet if no more than this share of the idle windows saw it rise.
QUIET_SHARE = 0.1


class Window(NamedTuple):
    handshake: bool
    # Within the length that was fixed before the coin fell. A window that waited for the server would be long just
    # when other clients keep the server busy, and would take their work for ours.
    rise: int
    # Until the server's signature arrived. None if none did.
    signed_rise: Optional[int] = None


class Bettor:
    def __init__(self, level: int, stake: float) -> None:
        self.level, self.stake = level, stake
        # For low and for high rises, how many windows were idle and how many held a handshake.
        self._seen = [[BORNE_OUT, BELIED], [BELIED, BORNE_OUT]]

    def bet(self, window: Window) -> None:
        low, high = self._seen
        seen = high if window.rise > self.level else low
        # A handshake may well hold up other clients' work. A bet on that would prove nothing.
        if high[1] * low[0] > low[1] * high[0]:
            self.stake *= 2 * seen[window.handshake] / (seen[0] + seen[1])
        seen[window.handshake] += 1


class Tally:
    """`among` counters share the error rate."""

    def __init__(self, among: int = 1) -> None:
        self.windows: List[Window] = []
        self.handshakes = self.empty = 0
        self._bettors = [Bettor(level, 0.5 / (len(LEVELS) - 1) if level else 0.5) for level in LEVELS]
        self._goal = among / ERROR_RATE
        self._won = self._fell = False

    def add(self, window: Window) -> None:
        self.windows.append(window)
        self.handshakes += window.signed_rise is not None
        self.empty += window.signed_rise == 0
        self._fell = self._fell or min(window.rise, window.signed_rise or 0) < 0
        if not self._won:
            for bettor in self._bettors:
                bettor.bet(window)
            self._won = sum(bettor.stake for bettor in self._bettors) >= self._goal

    @property
    def outcome(self) -> str:
        if self._fell:
            return FELL
        if self.empty >= EMPTY_TO_REFUTE:
            return REFUTED
        return TRACKED if self._won and not self.empty else UNDECIDED

    @property
    def is_quiet(self) -> bool:
        idle = [window.rise for window in self.windows if not window.handshake]
        return sum(map(bool, idle)) <= QUIET_SHARE * len(idle)


def window_seconds(latencies: Sequence[float]) -> float:
    """Long enough for most handshakes, and no longer, since other clients' work grows with it."""
    recent = latencies[-RECENT_HANDSHAKES:]
    return min(max(STRETCH * statistics.median_high(recent), SHORTEST_WINDOW), LONGEST_WINDOW)
