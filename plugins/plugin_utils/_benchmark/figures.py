# SPDX-License-Identifier: GPL-3.0-or-later
"""From a plan and its runs to the `benchmark` block of a host's result, with the path that the counters show."""

import statistics
from collections.abc import Iterable

from ...module_utils._base.shapes import Record
from ...module_utils._jobs.benchmark.marks import PERCENTILES

SATURATED = 0.85
TITLES = {"software": "Software", "cpacf": "CPACF", "cards": "CPACF + cards", "token": "Token", "live": "Live"}
MOSTLY = 0.9


def summarise(plan: Record, measured: Record) -> Record:
    return {
        **{key: plan[key] for key in ("profile", "seconds", "repeats", "driver", "series")},
        **{key: measured[key] for key in ("platform", "tools", "token_type", "setups", "endpoint", "stopped")},
        "workloads": {name: _workload(name, plan, measured) for name in plan["workloads"]},
    }


def _workload(name: str, plan: Record, measured: Record) -> Record:
    workload = plan["workloads"][name]
    results = {setup: _result(name, setup, plan, measured) for setup in workload["setups"]}
    # Software, or where the host cannot run that, the set-up nearest to it.
    baseline = next((setup for setup, result in results.items() if result["state"] == "measured"), None)
    for result in results.values():
        if baseline and result["state"] == "measured":
            result["relative"] = {key: ratio(result[key], results[baseline][key]) for key in ("rate", "cpu_ms")}
    described = {key: value for key, value in workload.items() if key != "setups"}
    return {**described, "suite": (workload["suite"] or {}).get("iana"), "baseline": baseline, "results": results}


def ratio(figure: Record | None, base: Record | None) -> float | None:
    return round(figure["median"] / base["median"], 3) if figure and base and base["median"] else None


def _result(name: str, setup: str, plan: Record, measured: Record) -> Record:
    def own(kind: str) -> list[Record]:
        return [each for each in measured[kind] if (each["workload"], each["setup"]) == (name, setup)]

    for kind, state in (("lacking", "not available"), ("failed", "failed")):
        if own(kind):
            return {"state": state, "reason": own(kind)[0]["reason"]}
    runs, workload, platform = own("runs"), plan["workloads"][name], measured["platform"]
    if not runs:
        return {"state": "not run", "reason": measured["stopped"]["reason"]}
    endpoint = measured["endpoint"] if setup == "live" else {"local": True, "key": workload["key"]}
    shared = not plan["driver"]
    host_cpu = _spread(_host_cpu_ms(run, shared, platform["cpus"]) for run in runs if endpoint["local"])
    transactions = sum(run["transactions"] for run in runs)
    # s_time counts the response's header too.
    size = workload["payload"] or sum(run["bytes"] for run in runs) / transactions
    return {
        "state": "measured",
        "repeats": len(runs),
        "transactions": transactions,
        "resumed": sum(run["resumed"] for run in runs),
        "rate": _spread(run["rate"] for run in runs),
        "bytes_per_second": _spread(run["rate"] * size for run in runs),
        "latency_ms": {f"p{each}": _median(run["latency_ms"][f"p{each}"] for run in runs) for each in PERCENTILES},
        "cpu_ms": host_cpu if setup == "live" else _spread(_each(run["server_cpu_seconds"], run) for run in runs),
        "host_cpu_ms": host_cpu,
        "generator_cpu_ms": _median(_each(run["generator_cpu_seconds"], run) for run in runs),
        "generator_limited": 2 * sum(is_limited(run, workload["connections"], shared) for run in runs) > len(runs),
        **{key: _median(run[key] for run in runs) for key in ("host_busy", "host_busy_before", "steal", "queue_full")},
        "counters": counters(runs),
        "path": judge(runs, setup, endpoint["key"], platform["ibm_z"], endpoint["local"]),
    }


def is_limited(run: Record, connections: int, shared: bool) -> bool:
    """Whether the clients computed for longer than they waited, took the server's CPUs, or ran out of their own."""
    spent = run["generator_cpu_seconds"]
    if spent > connections * run["seconds"] / 2:
        return True
    both = spent + run["server_cpu_seconds"] if run["server_cpu_seconds"] else run["host_cpu_seconds"]
    return bool(run["generator_busy"] >= SATURATED and (not shared or spent >= both / 3))


def _each(cpu_seconds: float, run: Record) -> float:
    return float(1000 * cpu_seconds / run["transactions"])


def _host_cpu_ms(run: Record, shared: bool, cpus: int) -> float:
    """With the kernel's work and the cards' polling, less the clients and what the host was doing before."""
    others = run["host_busy_before"] * cpus * run["seconds"] + (run["generator_cpu_seconds"] if shared else 0)
    return _each(max(run["host_cpu_seconds"] - others, run["server_cpu_seconds"] or 0), run)


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(statistics.median(known), 4) if known else None


def _spread(figures: Iterable[float]) -> Record | None:
    """`spread` is the range over the median, and unknown without a repeat."""
    values = [round(value, 4) for value in figures]
    if not values:
        return None
    median, least, most = statistics.median(values), min(values), max(values)
    spread = round((most - least) / median, 3) if len(values) > 1 and median else None
    return {"median": round(median, 4), "min": least, "max": most, "spread": spread, "values": values}


def counters(runs: list[Record]) -> list[Record]:
    """Added up over the runs. `background` is what the idle gap before each run says that others added."""
    total: dict[tuple[str, str], Record] = {}
    for counter in (counter for run in runs for counter in run["counters"]):
        summed = total.setdefault((counter["source"], counter["name"]), {**counter, "rise": 0, "background": 0})
        summed.update({key: summed[key] + counter[key] for key in ("rise", "background")})
        summed["fell"] = summed.get("fell", False) or counter["rise"] < 0
    return list(total.values())


def judge(runs: list[Record], setup: str, key: str, ibm_z: bool, sees_host: bool = True) -> Record:
    """The verdicts of `verify`, and `resumed` where there was next to no private-key operation to judge."""
    transactions, resumed = (sum(run[name] for run in runs) for name in ("transactions", "resumed"))
    full, algorithm = transactions - resumed, key.partition("-")[0]
    signing = [each for each in counters(runs) if each["work"] == algorithm]
    audible = [each for each in signing if not each["fell"] and 0 <= each["background"] < full / 2]

    def tracking(place: str) -> Record | None:
        followed = (each for each in audible if each["rise"] - each["background"] >= MOSTLY * full)
        counter = next((each for each in followed if each["place"] == place), None)
        reason = counter and f"The count of {counter['name']} rose by {counter['rise']} in {full} full handshakes."
        return _verdict(place, reason) if reason else None

    if resumed >= MOSTLY * transactions:
        return _verdict("resumed", f"{resumed} of {transactions} handshakes were resumed, and needed no private key.")
    if not sees_host:
        return _verdict("unproven", "The endpoint is on another host, whose counters cannot be read from here.")
    tracked = tracking("software") or tracking("hardware")
    if tracked:
        return tracked
    cards = [each for each in signing if each["source"] == "cards"]
    if ibm_z and algorithm == "rsa" and all(not each["fell"] and each["rise"] < full / 10 for each in cards):
        requests = sum(each["rise"] for each in cards)
        return _verdict("software", f"The key is RSA, and cards took {requests} requests in {full} full handshakes.")
    return tracking("token") or _by_setup(setup, algorithm, ibm_z, drowned=len(audible) < len(signing))


def _by_setup(setup: str, algorithm: str, ibm_z: bool, drowned: bool) -> Record:
    if setup == "token":
        return _verdict(
            "token", "No counter shows it, but the server was given only a reference to the key in the token."
        )
    if setup != "live" and not ibm_z:
        return _verdict("software", "The key is in a file, and the host has no IBM Z hardware.")
    if drowned:
        return _verdict(
            "unproven", "Other traffic masked the benchmark's share of a counter, or the counter was reset."
        )
    if setup == "software" and algorithm == "ec":
        return _verdict("software", "The server was kept off CPACF and the cards.")
    return _verdict("unproven", "No counter rose with the handshakes.")


def _verdict(verdict: str, reason: str) -> Record:
    return {"verdict": verdict, "reason": reason}
