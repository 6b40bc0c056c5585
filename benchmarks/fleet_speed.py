"""A converged run against a plain playbook, and `verify` against a ping, on the same ten containers.

The plain playbook runs first, and the collection then adopts its token and key, and serves them on a second port.
"""

import contextlib
import io
import json
import re
import statistics
import sysconfig
import tempfile
import time
from pathlib import Path
from typing import Any

import yaml

from lab import hosts
from lab.examples import SO_PIN, USER_PIN, web_host
from lab.remote import playbook

NAMES = [f"bench-{number}" for number in range(10)]
ROUNDS = 5
PLAIN = Path(__file__).with_name("plain.yml")
PING = [{"hosts": "all", "gather_facts": False, "become": True, "tasks": [{"ansible.builtin.ping": None}]}]
COMMANDS = {
    "plain": [str(PLAIN)],
    "site": ["zlinux.crypto.site"],
    "site_unverified": ["zlinux.crypto.site", "--skip-tags=verify"],
    "ping": ["ping.yml"],
    "verify": ["zlinux.crypto.verify"],
}


def seconds_of(work: Path, name: str, converged: bool = True) -> float:
    variables = web_host(user_pin=USER_PIN)
    variables["zlinux_apache_sites"]["shop"]["port"] = 8443
    variables.update(user_pin=USER_PIN, so_pin=SO_PIN, multiarch=sysconfig.get_config_var("MULTIARCH"))
    started = time.monotonic()
    run = playbook(work, dict.fromkeys(NAMES, variables), *COMMANDS[name], f"--forks={len(NAMES)}")
    seconds = time.monotonic() - started
    if run.status != 0 or (converged and len(re.findall(r" changed=0 ", run.output)) != len(NAMES)):
        raise SystemExit(f"{name} failed, or changed a host that was converged:\n{run.output}")
    if name in ("site", "verify") and any(run.host(each)["endpoints"][0]["verdict"] != "token" for each in NAMES):
        raise SystemExit(f"{name} did not prove that the token signs on every host:\n{run.output}")
    return seconds


def ratios(work: Path, *quotients: tuple[str, str]) -> tuple[list[float], dict[str, list[float]]]:
    """Each round runs all the commands, and they take turns at going first."""
    names = list(dict.fromkeys(name for quotient in quotients for name in quotient))
    orders = [names[number % len(names) :] + names[: number % len(names)] for number in range(ROUNDS)]
    rounds = [{name: seconds_of(work, name) for name in order} for order in orders]
    medians = [statistics.median(each[over] / each[under] for each in rounds) for over, under in quotients]
    return [round(each, 2) for each in medians], {name: [round(each[name], 2) for each in rounds] for name in names}


def measure() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        work = Path(folder)
        (work / "ping.yml").write_text(yaml.safe_dump(PING))
        try:
            hosts.start_all(dict.fromkeys(NAMES, "debian13-stack"))
            for name in ("plain", "site"):
                seconds_of(work, name, converged=False)
            (speedup, unverified), converged = ratios(work, ("plain", "site"), ("plain", "site_unverified"))
            (over_ping,), verified = ratios(work, ("verify", "ping"))
        finally:
            hosts.remove(*NAMES)
    return {
        "site_speedup": speedup,
        "converged_speedup": unverified,
        "plain_tasks": len(yaml.safe_load(PLAIN.read_text())[0]["tasks"]),
        "verify_over_ping": over_ping,
        "fleet_seconds": {**converged, **verified},
    }


if __name__ == "__main__":
    print(json.dumps(measure()))
