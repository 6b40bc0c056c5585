# SPDX-License-Identifier: GPL-3.0-or-later
"""Making one handshake among idle windows, and reading the counters at both ends of each."""

import random
import statistics
import time
from typing import Any, List, NamedTuple, Optional, Sequence, Tuple

from .._base.shapes import Record
from . import readings, rule
from .clean_client import CleanClient
from .counters import Source
from .readings import Reading
from .signals import Rises

# Each is so many seconds, and a share of the window. Sleeping ends late, so the last stretch is waited out awake.
AWAKE = (0.0003, 0.05)
# A handshake's window may overrun by this much, and every idle window does.
SLACK = (0.00005, 0.02)
LOOKS = 6
COIN = random.SystemRandom()


class Capture(NamedTuple):
    raw: List[Any]
    ended: float


class Windows:
    def __init__(self, tls: CleanClient, target: Record, sources: Sequence[Source], first_latency: float) -> None:
        self._tls, self._step, self._sources = tls, [target, "step"], sources
        self._first_latency = first_latency
        self._latencies: List[float] = []
        self._capture_seconds: List[float] = []

    def around_handshake(self) -> Tuple[Record, List[Rises]]:
        """Returns the client's answer too. The connection is made before the coin falls, and finished afterwards."""
        answer = self._tls.call(*self._step)
        if answer:
            return answer, []
        length = rule.window_seconds(self._latencies or [self._first_latency])
        found = []
        while COIN.getrandbits(1):
            found.append(self._idle(length))
        answer, rises = self._handshake(length)
        return answer or self._tls.call(*self._step), [*found, rises]

    def _idle(self, length: float) -> Rises:
        before = self._capture()
        end = before.ended + length + _margin(SLACK, length)
        return Rises(False, self._rises(before, self._capture_at(end, length)))

    def _handshake(self, length: float) -> Tuple[Record, Rises]:
        """A reading that comes late is not used, so that this window is never longer than an idle one."""
        before = self._capture()
        self._tls.send(self._step)
        end, usual = before.ended + length, statistics.median_low(self._capture_seconds[-rule.RECENT_HANDSHAKES :])
        taken, signed = self._await_signature(before.ended, length, LOOKS if usual < length / (2 * LOOKS) else 1)
        if not signed or signed.ended < end:
            taken.append(self._capture_at(end, length))
        answer = self._tls.answer()
        signed = signed or self._capture()
        self._latencies.append(signed.ended - before.ended)

        deadline = end + _margin(SLACK, length) + usual
        in_time = [each for each in (*taken, signed) if each.ended <= deadline]
        timed = self._rises(before, max(in_time, key=lambda each: each.ended)) if in_time else {}
        # An answer this early means that the handshake ended without a signature.
        return answer, Rises(True, timed, None if answer else self._rises(before, signed), signed.ended <= deadline)

    def _await_signature(self, began: float, length: float, looks: int) -> Tuple[List[Capture], Optional[Capture]]:
        """It reads on the way too, since on a busy host this process may not get to run at the window's end."""
        taken: List[Capture] = []
        for look in range(1, looks + 1):
            if self._tls.answers_within(began + (length - _margin(AWAKE, length)) * look / looks - time.monotonic()):
                return taken, self._capture()
            if look < looks:
                taken.append(self._capture())
        return taken, None

    def _capture_at(self, moment: float, length: float) -> Capture:
        sleep = moment - _margin(AWAKE, length) - time.monotonic()
        if sleep > 0:
            time.sleep(sleep)
        while time.monotonic() < moment:
            pass
        return self._capture()

    def _capture(self) -> Capture:
        began = time.monotonic()
        capture = Capture([source.capture() for source in self._sources], time.monotonic())
        self._capture_seconds.append(capture.ended - began)
        return capture

    def _rises(self, before: Capture, after: Capture) -> Reading:
        found: Reading = {}
        for source, first, second in zip(self._sources, before.raw, after.raw):
            if first != second:
                found.update(readings.rises(source.decode(first), source.decode(second)))
        return found


def _margin(margin: Tuple[float, float], length: float) -> float:
    return margin[0] + margin[1] * length
