"""`verify`, the monitor and the checks around a reload, with 100 sites and with one. Each has a key in a token."""

import contextlib
import io
import json
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.monitor import settings
from lab import hosts
from lab.examples import web_host
from lab.remote import Host, playbook

SITES = {"bench-one": 1, "bench-many": 100}
PAIRS = 5


def inventory(name: str) -> dict[str, Any]:
    names = [f"site{number}" for number in range(SITES[name])]
    certificates = {each: {"token": "main", "key": "rsa-2048", "names": [f"{each}.example.com"]} for each in names}
    sites = {each: {"certificate": each, "expect": "token"} for each in names}
    return {name: web_host(zlinux_certificates=certificates, zlinux_apache_sites=sites)}


def seconds_of(work: Path, name: str) -> float:
    started = time.monotonic()
    run = playbook(work, inventory(name), "zlinux.crypto.verify")
    seconds = time.monotonic() - started
    if run.status != 0 or [each["verdict"] for each in run.host()["endpoints"]] != ["token"] * SITES[name]:
        raise SystemExit(f"A site of {name} was not proved:\n{run.output}")
    return round(seconds, 2)


def monitor_percent(work: Path, name: str) -> float:
    """At the default interval, of the unit as its timer starts it and of the server that answers it."""
    playbook(work, {name: {**inventory(name)[name], "zlinux_monitor": True}}, "zlinux.crypto.site", "--tags=monitor")
    host, seconds = Host(name), []
    # The server's workers live on, so their own clocks hold all of its time.
    server = "cat $(pgrep apache2 | sed 's#.*#/proc/&/stat#') | awk '{ticks += $14 + $15} END {print ticks / 100}'"
    own = "awk '/^zlinux_crypto_monitor_cpu_seconds/ {print $2}' /var/lib/prometheus/node-exporter/zlinux_crypto.prom"
    for _reading in range(PAIRS):
        before, after, used = map(
            float, host.sh(f"{server}; systemctl start zlinux-crypto-monitor; {server}; {own}").split()
        )
        seconds.append(used + after - before)
    interval: int = settings.OPTIONS["interval"]["default"]
    return round(100 * statistics.median(seconds) / interval, 2)


def comparison_seconds(name: str) -> float:
    host = Host(name)
    return statistics.median(float(host.sh(f"{host.tool('watch_seconds.py')} apache2.service")) for _run in range(3))


def measure() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        try:
            hosts.start_all(dict.fromkeys(SITES, "debian13-stack"))
            for name in SITES:
                playbook(Path(folder), inventory(name), "zlinux.crypto.site", "--skip-tags=verify")
            pairs = [{name: seconds_of(Path(folder), name) for name in SITES} for _pair in range(PAIRS)]
            percents = [monitor_percent(Path(folder), name) for name in SITES]
            comparisons = [comparison_seconds(name) for name in SITES]
        finally:
            hosts.remove(*SITES)
    ratio = statistics.median(pair["bench-many"] / pair["bench-one"] for pair in pairs)
    return {
        "verify_100_sites_over_1": round(ratio, 2),
        "many_sites_seconds": pairs,
        "monitor_core_percent": percents[0],
        "monitor_100_sites_core_percent": percents[1],
        "comparison_seconds": comparisons[0],
        "comparison_100_sites_seconds": comparisons[1],
    }


if __name__ == "__main__":
    print(json.dumps(measure()))
