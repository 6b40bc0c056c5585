# SPDX-License-Identifier: GPL-3.0-or-later
"""A benchmark's plan and figures in words, for the terminal and the page."""

from collections.abc import Iterable

from ...module_utils._base.shapes import Record
from .. import _terminal
from .figures import TITLES
from .plan import connections_text, key_text, size_text

HYPERVISORS = {"zvm": "z/VM", "kvm": "KVM", "lpar": "an LPAR"}


def number(value: float | None) -> str:
    """Three significant digits. A benchmark is not repeatable to more."""
    if value is None:
        return "-"
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 99.95 else f"{value:#.3g}" if value >= 0.01 else f"{value:.4f}"


def share(value: float | None) -> str:
    return "-" if value is None else f"{value:.0%}"


def times(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}x"


def caveat(platform: Record) -> str:
    """What kind of timings these are."""
    hypervisor = HYPERVISORS.get(platform["hypervisor"], platform["hypervisor"])
    machine = " ".join(filter(None, [platform["generation"] or platform["architecture"], f"with {platform['cpus']}"]))
    machine += " CPU" if platform["cpus"] == 1 else " CPUs"
    foreign = "" if platform["ibm_z"] else " They say nothing about IBM Z."
    return {
        "emulated": f"Emulated {machine}. These timings are the emulator's, and say nothing about any hardware.",
        "virtual": f"A guest under {hypervisor}, {machine}. These timings are the guest's, not the machine's.{foreign}",
    }.get(platform["kind"], f"Measured on {machine}.{foreign}")


def constants(workloads: list[Record]) -> str:
    """What a series' workloads have in common."""
    words = {"key": key_text, "suite": str, "payload": size_text, "connections": connections_text}
    first = workloads[0]
    same = (key for key in words if first[key] and all(each[key] == first[key] for each in workloads))
    return ", ".join(words[key](first[key]) for key in same)  # type: ignore[operator]


def of_plan(plan: Record, outline: Record) -> str:
    planned = {tuple(pair) for pair in outline["planned"]}
    rows = [
        [series["title"], row["label"], ", ".join(TITLES[s] for s in TITLES if (row["workload"], s) in planned) or "-"]
        for series in plan["series"]
        for row in series["rows"]
    ]
    absent = [(plan["workloads"][each["workload"]], each["setup"], each["reason"]) for each in outline["lacking"]]
    lacking = _gaps(("not available", *each) for each in absent)
    runs = len(planned) * plan["repeats"]
    load = f"{runs} runs of at least {plan['seconds']} s each, driven from {plan['driver'] or 'the host itself'}"
    load += f", some of them against the live endpoint {plan['endpoint']['name']}" if plan["endpoint"] else ""
    ending = f"{load}. The time limit is {plan['time_limit']} s."
    return _terminal.joined([*_terminal.aligned([["SERIES", "WORKLOAD", "SET-UPS"], *rows]), *lacking, ending])


def of_figures(benchmark: Record) -> str:
    rows = [["WORKLOAD", "SET-UP", "PER SECOND", "RATIO", "SPREAD", "MB/S", "P50 MS", "P99 MS", "CPU MS", "SIGNING"]]
    missing = []
    for series in benchmark["series"]:
        for row in series["rows"]:
            workload = benchmark["workloads"][row["workload"]]
            for setup, result in workload["results"].items():
                if result["state"] == "measured":
                    rows.append([f"{series['name']}: {row['label']}", TITLES[setup], *_cells(result)])
                else:
                    missing.append((result["state"], workload, setup, result["reason"]))
    return _terminal.joined([caveat(benchmark["platform"]), *_terminal.aligned(rows), *_gaps(missing)])


def _gaps(missing: Iterable[tuple[str, Record, str, str]]) -> list[str]:
    """One line for each state and reason."""
    setups: dict[tuple[str, str], list[str]] = {}
    for state, workload, setup, reason in missing:
        setups.setdefault((state, reason), []).append(("JSSE " if workload["server"] == "jsse" else "") + TITLES[setup])
    return [f"{state.capitalize()}, {', '.join(dict.fromkeys(s))}: {reason}" for (state, reason), s in setups.items()]


def _cells(result: Record) -> list[str]:
    rate, latency = result["rate"], result["latency_ms"]
    return [
        *(number(rate["median"]), times(result["relative"]["rate"]), share(rate["spread"])),
        *(number(result["bytes_per_second"]["median"] / 2**20 or None), number(latency["p50"]), number(latency["p99"])),
        *(number((result["cpu_ms"] or {}).get("median")), result["path"]["verdict"]),
    ]
