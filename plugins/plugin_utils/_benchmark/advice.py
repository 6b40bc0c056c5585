# SPDX-License-Identifier: GPL-3.0-or-later
"""The findings of a benchmark: what makes its figures doubtful, and what they suggest."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...module_utils._base.shapes import Record
from ...module_utils._rules.catalogue import Finding, finding
from .figures import TITLES, ratio
from .plan import key_text

WORTHWHILE = 1.2
WIDE_SPREAD, MUCH_STEAL, BUSY_BEFORE = 0.2, 0.1, 0.25
FEW = 100
OFTEN_FULL = 0.5
SAME_BUT_FOR = ("server", "key", "payload", "path", "connections", "resumed", "client_auth")


class Cell(NamedTuple):
    place: str
    workload: Record
    setup: str
    result: Record

    def __str__(self) -> str:
        return f"{self.place} ({TITLES[self.setup]})"


def check(benchmark: Record) -> list[Finding]:
    cells = list(_cells(benchmark))
    measured = [cell for cell in cells if cell.result["state"] == "measured"]
    found = [*_incomplete(benchmark, cells), *_doubts(benchmark, measured), *_paths(benchmark, measured)]
    found += _queues(measured)
    # An emulator distorts even the ratios between timings, so it gets no advice.
    return found if benchmark["platform"]["kind"] == "emulated" else [*found, *_gains(measured)]


def _cells(benchmark: Record) -> Iterator[Cell]:
    places: dict[str, str] = {}
    for series in benchmark["series"]:
        for row in series["rows"]:
            places.setdefault(row["workload"], f"{series['title']}: {row['label']}")
    for name, workload in benchmark["workloads"].items():
        yield from (Cell(places[name], workload, setup, result) for setup, result in workload["results"].items())


def _listed(cells: list[Cell]) -> str:
    return "; ".join(map(str, cells[:3])) + (f"; and {len(cells) - 3} more" if len(cells) > 3 else "")


def _incomplete(benchmark: Record, cells: list[Cell]) -> Iterator[Finding]:
    for setup in TITLES:
        failed = [cell for cell in cells if cell.setup == setup and cell.result["state"] == "failed"]
        if failed:
            yield finding("benchmark-run-failed", setup, f"{_listed(failed)}. {failed[0].result['reason']}")
    stopped = benchmark["stopped"]
    if stopped and stopped["cause"] == "endpoint":
        yield finding("benchmark-endpoint-stopped", benchmark["endpoint"]["name"], stopped["reason"])
    elif stopped:
        yield finding("benchmark-cut-short", None, stopped["reason"], None if stopped["cause"] == "time" else "error")


def _doubts(benchmark: Record, cells: list[Cell]) -> Iterator[Finding]:
    platform = benchmark["platform"]
    if platform["kind"] == "emulated":
        yield finding("benchmark-emulated", None, f"This {platform['architecture']} host runs in an emulator.")
    limited = [cell for cell in cells if cell.result["generator_limited"]]
    if limited:
        seen = f"In {len(limited)} of {len(cells)} measurements: {_listed(limited)}."
        yield finding("benchmark-generator-limit", benchmark["driver"], seen)
    signs = {
        f"The repeats differ by more than {WIDE_SPREAD:.0%}": lambda each: (each["rate"]["spread"] or 0) > WIDE_SPREAD,
        f"The hypervisor took more than {MUCH_STEAL:.0%} of the CPU time": lambda each: each["steal"] > MUCH_STEAL,
        f"The host was over {BUSY_BEFORE:.0%} busy beforehand": lambda each: each["host_busy_before"] > BUSY_BEFORE,
        f"There were fewer than {FEW} transactions": lambda each: each["transactions"] < FEW,
    }
    counts = {text: sum(map(shows, (cell.result for cell in cells))) for text, shows in signs.items()}
    if any(counts.values()):
        seen = " ".join(f"{text} in {count} of {len(cells)} measurements." for text, count in counts.items() if count)
        yield finding("benchmark-noisy", None, seen)
    refused = [c for c in cells if c.workload["resumed"] and c.result["resumed"] < c.result["transactions"] / 2]
    if refused:
        yield finding("benchmark-not-resumed", None, f"Most handshakes were full ones in: {_listed(refused)}.")


def _paths(benchmark: Record, cells: list[Cell]) -> Iterator[Finding]:
    has_cards = benchmark["setups"]["openssl"]["cards"]["available"]
    on_cards = {"cards", *(["token"] if has_cards and benchmark["token_type"] == "ica" else [])}
    rsa = [cell for cell in cells if (cell.workload["key"] or "").startswith("rsa") and not cell.workload["resumed"]]
    for setup in TITLES:
        own = [cell for cell in rsa if cell.setup == setup]
        astray = [cell for cell in own if (cell.result["path"]["verdict"] == "hardware") != (setup in on_cards)]
        if astray:
            yield finding("benchmark-path-differs", setup, f"{_listed(astray)}. {astray[0].result['path']['reason']}")
    idle = [cell for cell in cells if cell.setup == "cpacf" and _used_no_more_cpacf(cell)]
    if idle:
        yield finding("benchmark-path-differs", "cpacf", f"{_listed(idle)}. CPACF counted no more than in software.")


def _used_no_more_cpacf(cell: Cell) -> bool:
    def each_transaction(result: Record) -> float | None:
        counted = [each for each in result.get("counters", []) if each["work"] == "cpacf"]
        return sum(each["rise"] - each["background"] for each in counted) / result["transactions"] if counted else None

    own, software = each_transaction(cell.result), each_transaction(cell.workload["results"].get("software", {}))
    return own is not None and software is not None and "AES" in cell.workload["suite"] and own <= software


def _queues(cells: list[Cell]) -> Iterator[Finding]:
    on_cards = [cell for cell in cells if cell.result["path"]["verdict"] == "hardware"]
    fullest = max(on_cards, key=lambda cell: cell.result["queue_full"] or 0, default=None)
    if fullest and (fullest.result["queue_full"] or 0) >= OFTEN_FULL:
        share, busy = fullest.result["queue_full"], fullest.result["host_busy"]
        seen = f"Requests waited for a card {share:.0%} of the time, with the CPUs {busy:.0%} busy, in {fullest}."
        yield finding("benchmark-add-card", None, seen)


def _gains(cells: list[Cell]) -> Iterator[Finding]:
    """Each compares like with like, at the most connections and in the set-up with the most hardware."""
    order = ["token", "software", "cpacf", "cards", "live"]
    plain = [cell for cell in cells if not cell.workload["client_auth"] and cell.result["repeats"] > 1]
    plain.sort(key=lambda c: (c.workload["server"] == "jsse", -order.index(c.setup), -c.workload["connections"]))
    full = [cell for cell in plain if not cell.workload["resumed"]]

    def pairs(among: list[Cell], setups: tuple[str, ...] = (), **changed: Any) -> Iterator[tuple[Cell, Cell]]:
        for one in among:
            wanted = [{**one.workload, **changed}[key] for key in SAME_BUT_FOR]
            for other in plain:
                same_suite = "key" in changed or other.workload["suite"] == one.workload["suite"]
                alike = same_suite and wanted == [other.workload[key] for key in SAME_BUT_FOR]
                if alike and other is not one and other.setup in (setups or (one.setup,)):
                    yield one, other

    for slow, fast in list(pairs(full, resumed=True))[:1]:
        if fast.result["path"]["verdict"] == "resumed":
            yield from _gain("benchmark-cache-sessions", fast, slow, f"Compared with {slow}, resuming gave")
    rsa = [cell for cell in full if (cell.workload["key"] or "").startswith("rsa")]
    for slow, fast in list(pairs(rsa, key="ec-p256"))[:1]:
        words = f"Compared with {key_text(slow.workload['key'])} ({TITLES[slow.setup]}), ECDSA P-256 gave"
        yield from _gain("benchmark-use-ecdsa", fast, slow, words)
    proved = [cell for cell in rsa if cell.setup == "cards" and cell.result["path"]["verdict"] == "hardware"]
    for fast, slow in list(pairs(proved, ("cpacf", "software")))[:1]:
        yield from _gain("benchmark-use-cards", fast, slow, f"Compared with {slow}, the cards gave")
    for slow, fast in list(pairs([cell for cell in full if cell.setup == "token"], ("cards", "cpacf", "software")))[:1]:
        yield from _gain(
            "benchmark-token-cost", fast, slow, f"Compared with {slow}, a key file ({TITLES[fast.setup]}) gave"
        )


def _gain(kind: str, fast: Cell, slow: Cell, opening: str) -> Iterator[Finding]:
    """Reports a gain only if the worst repeat of `fast` beats the best of `slow`, without a loss of throughput."""
    rates, costs = ((fast.result[key], slow.result[key]) for key in ("rate", "cpu_ms"))
    quicker = rates[0]["min"] >= WORTHWHILE * rates[1]["max"]
    cheaper = all(costs) and 0 < WORTHWHILE * costs[0]["max"] <= costs[1]["min"]
    if quicker or (cheaper and rates[0]["max"] * WORTHWHILE >= rates[1]["min"]):
        cost = f" at {ratio(*costs):.2f} times the CPU for each transaction" if ratio(*costs) else ""
        yield finding(kind, None, f"{opening} {ratio(*rates):.1f} times the rate{cost}.")
