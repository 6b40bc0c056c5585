"""What clients see of a change: failed requests, and the longest time without an answer."""

import contextlib
import io
import tempfile
from pathlib import Path
from typing import Any

from lab import hosts, under_load
from lab.remote import Host

NAME = "bench-outage"
KEPT = ("requests", "failed", "gap", "download_whole")


def measure() -> dict[str, Any]:
    figures = {f"{server}_{kind}": _on(server, kind) for server in under_load.IMAGES for kind in ("soft", "softhsm")}
    reloads = [each for by_change in figures.values() for name, each in by_change.items() if name != "rotate_pin"]
    rotations = [by_change["rotate_pin"] for by_change in figures.values()]
    return {
        "outages": figures,
        "reload_failed_requests": sum(each["failed"] for each in reloads),
        "rotate_pin_gap": max(each["gap"] for each in rotations),
    }


def _on(server: str, kind: str) -> dict[str, Any]:
    host, figures = Host(NAME), {}
    hosts.start(NAME, under_load.IMAGES[server])
    try:
        with tempfile.TemporaryDirectory() as work, contextlib.redirect_stdout(io.StringIO()):
            under_load.set_up(host, Path(work), under_load.declared(server, kind))
            for name in under_load.CHANGES:
                _result, seen = under_load.change(host, Path(work), server, name, kind)
                figures[name] = {key: seen[key] for key in KEPT}
    finally:
        hosts.remove(NAME)
    for name, each in figures.items():
        print(f"  {server:8}{kind:9}{name:15}{each['failed']:4} of {each['requests']:4} failed, gap {each['gap']} s")
    return figures
