# SPDX-License-Identifier: GPL-3.0-or-later
"""Checking and reporting 2,000 hosts, over a one-task `debug` play on them.

One host has a mistake in its variables, so `site` checks all of them, connects to none, and reports on each.
"""

import contextlib
import io
import json
import resource
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import yaml

from lab.examples import web_host
from lab.remote import playbook

HOSTS, PAIRS = 2000, 3
DEBUG = [{"hosts": "all", "gather_facts": False, "tasks": [{"ansible.builtin.debug": None}]}]
COMMANDS = {"debug": "debug.yml", "site": "zlinux.crypto.site"}


def inventory() -> str:
    own: dict[str, Any] = {f"web{number:04}.example.com": None for number in range(HOSTS)}
    own[max(own)] = {"zlinux_cipher_policy": "mistyped"}
    return str(yaml.safe_dump({"web": {"vars": web_host(), "hosts": own}}))


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def seconds_of(work: Path, name: str) -> dict[str, float]:
    hosts = inventory()
    started, used = time.monotonic(), cpu_seconds()
    run = playbook(work, hosts, COMMANDS[name])
    seconds = {"wall": time.monotonic() - started, "cpu": cpu_seconds() - used}
    is_whole = f"{HOSTS - 1} untouched" in run.output if name == "site" else run.status == 0
    if not is_whole:
        raise SystemExit(f"{name} did not go through all hosts:\n{run.output[-6000:]}")
    return {kind: round(value, 1) for kind, value in seconds.items()}


def measure() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        work = Path(folder)
        (work / "debug.yml").write_text(yaml.safe_dump(DEBUG))
        pairs = [{name: seconds_of(work, name) for name in COMMANDS} for _pair in range(PAIRS)]

    def ratio(kind: str) -> float:
        return round(statistics.median(pair["site"][kind] / pair["debug"][kind] for pair in pairs), 2)

    return {
        "inventory_check_over_debug": ratio("cpu"),
        "inventory_check_over_debug_wall": ratio("wall"),
        "inventory_check_seconds": {name: [pair[name] for pair in pairs] for name in COMMANDS},
    }


if __name__ == "__main__":
    print(json.dumps(measure()))
