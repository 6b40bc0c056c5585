"""`site` against a plain playbook, and `verify` against a ping, on ten containers.

For a first run, each side has new hosts. For the other runs the plain playbook goes first, and the collection then
adopts its token and key, and serves them on a second port.
"""

import json
import statistics
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fleet
import yaml

from lab.examples import SO_PIN, USER_PIN, web_host

HOSTS, PAIRS = 10, 3
PLAIN = Path(__file__).with_name("plain.yml")
PLAYBOOKS = {"plain": str(PLAIN), "site": "zlinux.crypto.site", "verify": "zlinux.crypto.verify"}
POLICIES = ("intermediate", "modern")
Pairs = list[dict[str, float]]


def seconds_of(hosts: fleet.Fleet, name: str, changes: bool, policy: str = POLICIES[0]) -> float:
    if name == "ping":
        return hosts.ping_seconds()
    variables = web_host(zlinux_cipher_policy=policy)
    variables["zlinux_apache_sites"]["shop"]["port"] = 8443
    variables.update(user_pin=USER_PIN, so_pin=SO_PIN, multiarch=sysconfig.get_config_var("MULTIARCH"))
    return hosts.seconds_of(variables, PLAYBOOKS[name], changes=changes)


def first_run_seconds(name: str) -> float:
    with fleet.started(HOSTS) as hosts:
        return seconds_of(hosts, name, changes=True)


def in_pairs(names: tuple[str, str], timed: Callable[[str, int], float]) -> Pairs:
    """The two take turns at going first. `timed` gets the name and the number of the pair."""
    return [{name: timed(name, pair) for name in (names[::-1] if pair % 2 else names)} for pair in range(PAIRS)]


def ratio(pairs: Pairs, over: str, under: str) -> float:
    return round(statistics.median(pair[over] / pair[under] for pair in pairs), 2)


def measure() -> dict[str, Any]:
    both = ("plain", "site")
    first = in_pairs(both, lambda name, _pair: first_run_seconds(name))
    with fleet.started(HOSTS) as hosts:
        for name in both:
            seconds_of(hosts, name, changes=True)
        converged = in_pairs(both, lambda name, _pair: seconds_of(hosts, name, changes=False))
        verified = in_pairs(("verify", "ping"), lambda name, _pair: seconds_of(hosts, name, changes=False))
        changed = in_pairs(both, lambda name, pair: seconds_of(hosts, name, True, POLICIES[(pair + 1) % 2]))
    return {
        "site_speedup": ratio(converged, *both),
        "change_speedup": ratio(changed, *both),
        "first_run_speedup": ratio(first, *both),
        "verify_over_ping": ratio(verified, "verify", "ping"),
        "plain_tasks": len(yaml.safe_load(PLAIN.read_text())[0]["tasks"]),
        "fleet_seconds": {"first": first, "converged": converged, "changed": changed, "verified": verified},
    }


if __name__ == "__main__":
    print(json.dumps(measure()))
