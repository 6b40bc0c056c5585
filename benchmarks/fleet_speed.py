"""`site` against a plain playbook, and `verify` against a ping, on ten containers. Each side has hosts of its own."""

import json
import statistics
import sysconfig
from pathlib import Path
from typing import Any

import fleet
import yaml

from lab.examples import SO_PIN, USER_PIN, web_host

HOSTS, PAIRS = 10, 3
PLAIN = Path(__file__).with_name("plain.yml")
PLAYBOOKS = {"plain": str(PLAIN), "site": "zlinux.crypto.site"}


def declared(policy: str) -> dict[str, Any]:
    for_plain = {"user_pin": USER_PIN, "so_pin": SO_PIN, "multiarch": sysconfig.get_config_var("MULTIARCH")}
    return {**web_host(zlinux_cipher_policy=policy), **for_plain}


def seconds_of(side: str) -> dict[str, float]:
    with fleet.started(HOSTS) as hosts:
        seconds = {
            "first": hosts.seconds_of(declared("intermediate"), PLAYBOOKS[side], changes=True),
            "converged": hosts.seconds_of(declared("intermediate"), PLAYBOOKS[side], changes=False),
            "change": hosts.seconds_of(declared("modern"), PLAYBOOKS[side], changes=True),
        }
        if side == "site":
            seconds["verify"] = hosts.seconds_of(declared("modern"), "zlinux.crypto.verify", changes=False)
            seconds["ping"] = hosts.ping_seconds()
    return seconds


def measure() -> dict[str, Any]:
    orders = [sorted(PLAYBOOKS, reverse=bool(number % 2)) for number in range(PAIRS)]
    pairs = [{side: seconds_of(side) for side in order} for order in orders]

    def speedup(run: str) -> float:
        return round(statistics.median(pair["plain"][run] / pair["site"][run] for pair in pairs), 2)

    return {
        "site_speedup": speedup("converged"),
        "change_speedup": speedup("change"),
        "first_run_speedup": speedup("first"),
        "verify_over_ping": round(
            statistics.median(each["site"]["verify"] / each["site"]["ping"] for each in pairs), 2
        ),
        "plain_tasks": len(yaml.safe_load(PLAIN.read_text())[0]["tasks"]),
        "fleet_seconds": pairs,
    }


if __name__ == "__main__":
    print(json.dumps(measure()))
