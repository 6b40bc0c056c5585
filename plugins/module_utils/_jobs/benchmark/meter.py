# SPDX-License-Identifier: GPL-3.0-or-later
"""What a run cost the measured host, and which counters it moved."""

import os
import time
from typing import Callable, Dict, List, Sequence

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._hardware import ap, cpacf
from ..._proof import counters
from ..._proof.readings import Counter, Interval, Reading
from ..._system import disk, sysfs
from . import processes

IDLE_SECONDS = 0.2
SAMPLE_SECONDS = 0.1
TICK_NAMES = ("user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal")


def host_ticks() -> Dict[str, int]:
    return dict(zip(TICK_NAMES, map(int, (disk.read_text("/proc/stat") or "").split()[1:9])))


def host_load(before: Dict[str, int], after: Dict[str, int]) -> Dict[str, float]:
    """`busy` and `steal` are shares of all CPUs' time."""
    spent = {name: after[name] - before[name] for name in after}
    total = sum(spent.values()) or 1
    working = sum(spent[name] for name in ("user", "nice", "system", "irq", "softirq"))
    return {
        "busy": (working + spent["steal"]) / total,
        "steal": spent["steal"] / total,
        "cpu_seconds": working / os.sysconf("SC_CLK_TCK"),
    }


def cpacf_sources() -> Dict[str, counters.Source]:
    """The whole machine's use of CPACF, where the administrator has enabled its counters."""
    try:
        return {"cpacfstats": counters.Source(_cpacf_use, direct=False)} if _cpacf_use() else {}
    except HostError:
        return {}


def _cpacf_use() -> Reading:
    shown = cpacf.counters()
    values = {name: each["value"] for name, each in (shown["counters"] or {}).items() if each["value"] is not None}
    by_function = (shown["pai"] or {}).get("user", {})
    if not values and by_function.get("status") == "enabled":
        values = {"user programs": sum(count or 0 for count in by_function["functions"].values())}
    return {Counter("cpacfstats", f"CPACF, {name}", "cpacf", "hardware"): count for name, count in values.items()}


class Meter:
    """Begins with an idle gap, which shows what others add to the counters."""

    def __init__(self, read: Callable[[], Reading], servers: Sequence[processes.Process]) -> None:
        self._read, self._servers = read, servers
        self._cards = [card["id"] for card in ap.clear_key_cards(ap.read_cards())]
        self._waiting: List[int] = []
        first, since = read(), time.monotonic()
        ticks = host_ticks()
        time.sleep(IDLE_SECONDS)
        self._idle = host_load(ticks, host_ticks())
        self._gap = Interval(0, first, read())._replace(seconds=time.monotonic() - since)
        self._since = self._sampled = time.monotonic()
        self._ticks, self._spent = host_ticks(), processes.cpu_seconds(servers)

    def sample(self) -> None:
        """Requests that wait in the driver, because every card's own queue is full."""
        if self._cards and time.monotonic() >= self._sampled + SAMPLE_SECONDS:
            self._sampled = time.monotonic()
            counts = (sysfs.read(ap.device_path(card) + "requestq_count") for card in self._cards)
            self._waiting.append(sum(int(count or 0) for count in counts))

    def finish(self) -> Record:
        load, spent = host_load(self._ticks, host_ticks()), processes.cpu_seconds(self._servers) - self._spent
        run = Interval(time.monotonic() - self._since, self._gap.after, self._read())
        moved = [
            {
                **{key: getattr(counter, key) for key in ("source", "name", "work", "place")},
                "rise": run.rise(counter),
                "background": round(self._gap.rise(counter) * run.seconds / self._gap.seconds),
            }
            for counter in sorted(run.after, key=lambda counter: counter[:2])
            if run.rise(counter) or counter.source in ("cards", "cpacfstats")
        ]
        return {
            "server_cpu_seconds": spent if self._servers else None,
            "host_cpu_seconds": load["cpu_seconds"],
            "host_busy": load["busy"],
            "host_busy_before": self._idle["busy"],
            "steal": load["steal"],
            "counters": moved,
            "queue_full": sum(map(bool, self._waiting)) / len(self._waiting) if self._waiting else None,
        }
