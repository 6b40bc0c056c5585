# SPDX-License-Identifier: GPL-3.0-or-later
"""The geometry of the benchmark's charts, and the filters that benchmark.html.j2 uses."""

from collections.abc import Callable
from typing import Any

from ...module_utils._base.shapes import Record
from .._benchmark import text
from .._benchmark.figures import TITLES

WIDTH, BARS_AT, LONGEST_BAR = 460, 104, 250
HEADING, ROW, GAP = 19, 18, 7
# The figure, its unit's size, the caption, and the ratio to show beside it.
MEASURES = {
    "rate": (1, "Handshakes a second, more is better", "rate"),
    "bytes_per_second": (2**20, "MB a second, more is better", "rate"),
    "cpu_ms": (1, "CPU milliseconds for each transaction, less is better", "cpu_ms"),
}
BY_THROUGHPUT = ("payloads", "suites")


def rows(series: Record, benchmark: Record) -> list[Record]:
    """Each row with its workload and the results that have figures."""
    found = []
    for row in series["rows"]:
        workload = benchmark["workloads"][row["workload"]]
        results = {TITLES[setup]: {**result, "setup": setup} for setup, result in workload["results"].items()}
        measured = {title: result for title, result in results.items() if result["state"] == "measured"}
        limited = any(result["generator_limited"] for result in measured.values())
        found.append({**row, "workload": workload, "measured": measured, "results": results, "limited": limited})
    return found


def charts(series: Record, shown: list[Record]) -> list[Record]:
    speed = "bytes_per_second" if series["name"] in BY_THROUGHPUT else "rate"
    drawn = (_chart(shown, key) for key in (speed, "cpu_ms"))
    return [chart for chart in drawn if chart["groups"]]


def _chart(shown: list[Record], key: str) -> Record:
    """Bars from zero to the median, on one scale, each with the range of its repeats."""
    unit, caption, relative = MEASURES[key]
    most = max((each[key]["max"] for row in shown for each in row["measured"].values() if each[key]), default=0)
    scale = LONGEST_BAR / most if most else 0
    groups, y = [], 0
    for row in shown:
        figures = {title: result for title, result in row["measured"].items() if result[key]}
        bars = [
            {
                "title": title,
                "setup": result["setup"],
                "y": y + HEADING + index * ROW,
                **{name: round(BARS_AT + result[key][name] * scale, 1) for name in ("min", "max")},
                "width": round(max(1, result[key]["median"] * scale), 1),
                "value": text.number(result[key]["median"] / unit),
                "relative": result["relative"][relative] if result["setup"] != row["workload"]["baseline"] else None,
            }
            for index, (title, result) in enumerate(figures.items())
        ]
        if bars:
            groups.append({"label": row["label"], "y": y, "bars": bars})
            y += HEADING + len(bars) * ROW + GAP
    return {"caption": caption, "width": WIDTH, "height": y, "bars_at": BARS_AT, "groups": groups}


def gaps(shown: list[Record], benchmark: Record) -> list[Record]:
    """What has no figures, once for each reason that the table of set-ups does not give already."""
    found: dict[tuple[str, str], list[str]] = {}
    for row in shown:
        of_host = benchmark["setups"].get(row["workload"]["server"], {})
        for title, result in row["results"].items():
            if result["state"] != "measured" and of_host.get(result["setup"], {}).get("available", True):
                found.setdefault((result["state"], result["reason"]), []).append(f"{row['label']} ({title})")
    return [{"state": state, "reason": reason, "places": places} for (state, reason), places in found.items()]


FILTERS: dict[str, Callable[..., Any]] = {
    "benchmark_rows": rows,
    "benchmark_charts": charts,
    "benchmark_gaps": gaps,
    "benchmark_caveat": text.caveat,
    "benchmark_constants": text.constants,
    "benchmark_number": text.number,
    "benchmark_share": text.share,
    "benchmark_times": text.times,
    "benchmark_title": TITLES.get,
}
