# SPDX-License-Identifier: GPL-3.0-or-later
"""Making handshakes until the counters have decided, or a limit is reached."""

import time
from typing import Callable, Dict, List, NamedTuple

from .._base.probed import Measurement
from .._base.shapes import Record
from . import proof, rule, signals
from .counters import Source
from .signals import Circumstances, Trace
from .windows import Windows

# With no other traffic a result is only a matter of time, so a slow host gets up to this many times the seconds.
OVERTIME = 10


class Limits(NamedTuple):
    fewest: int
    most: int
    seconds: float


class Experiment:
    def __init__(self, known: Circumstances, sources: Dict[str, Source], limits: Limits) -> None:
        self.traces = signals.traces(known)
        self._known, self._sources, self._limits = known, sources, limits
        self._seconds = 0.0

    def run(self, windows_on: Callable[[List[Source]], Windows], accept: Callable[[Record], object]) -> None:
        """`accept` gets the end of each handshake, and may raise to stop."""
        began, every = time.monotonic(), self._series()
        share = self._limits.seconds / max(len(every), 1)
        for number, series in enumerate(every, 1):
            windows = windows_on(self._sources_of(series))
            deadline = max(time.monotonic() + share, began + share * number)
            last_moment = deadline + share * (OVERTIME - 1)
            for made in range(1, self._limits.most + 1):
                answer, measured = windows.around_handshake()
                accept(answer)
                for trace in series:
                    for rises in measured:
                        trace.add(rises)
                is_late = time.monotonic() > deadline
                if (is_late or made >= self._limits.fewest) and not self._goes_on(series, is_late):
                    break
                if time.monotonic() > last_moment:
                    break
            for trace in series:
                trace.timed_out = time.monotonic() > deadline
        self._seconds = time.monotonic() - began

    def verdict(self) -> proof.Verdict:
        return proof.judge(self.traces, self._known)

    def bursts(self) -> List[int]:
        main = self.verdict().charted or next(iter(self.traces.values()))
        return [len(run) for in_burst, run in main.runs() if in_burst]

    def describe(self) -> Measurement:
        charted, used = self.verdict().charted, {trace.signal.source for trace in self.traces.values()}
        return {
            "error_rate": rule.ERROR_RATE,
            "seconds": round(self._seconds, 3),
            "read_by_tool": sorted(name for name in used if not self._sources[name].direct),
            "shared_with": None,
            "chart": charted.chart() if charted else None,
        }

    def _goes_on(self, series: List[Trace], is_late: bool) -> bool:
        places = self.verdict().open
        undecided = [each for each in series if each.signal.place in places and each.outcome == rule.UNDECIDED]
        return any(each.tally.is_quiet or not is_late for each in undecided)

    def _series(self) -> List[List[Trace]]:
        """The tool `pkcsstats` queries the cards, so it never runs while they are watched."""
        traces = self.traces.values()
        apart = [each for each in traces if each.signal.source == "pkcsstats" and not self._sources["pkcsstats"].direct]
        return [series for series in (apart, [each for each in traces if each not in apart]) if series]

    def _sources_of(self, series: List[Trace]) -> List[Source]:
        names = {trace.signal.source for trace in series}
        if self.traces.get("cards") in series:
            # These count the cards' other work, which is subtracted.
            names.update(["icastats"] if self._known.server.libica else [])
            names.update(name for name, source in self._sources.items() if name == "pkcsstats" and source.direct)
        return [source for name, source in self._sources.items() if name in names]
