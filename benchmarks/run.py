"""make bench: takes every figure of the collection's own speed, and holds it against its target."""

import json
import os
import platform
from importlib.metadata import version
from typing import Any

import facts_speed
import fleet_speed
import inventory_check
import many_sites
import outages
import playbook_pings
import report_scale

from lab import BUILD, caches

# The least and the most that each may be.
TARGETS = {
    "site_speedup": (2.5, None),
    "change_speedup": (1.5, None),
    "first_run_speedup": (1.5, None),
    "renewal_none_due_pings": (None, 3),
    "discover_pings": (None, 3),
    "rollback_pings": (None, 5),
    "renewal_new_key_pings": (None, 6),
    "rotate_pin_pings": (None, 7),
    "verify_over_ping": (None, 3),
    "verify_100_sites_over_1": (None, 5),
    "monitor_core_percent": (None, 1),
    "monitor_100_sites_core_percent": (None, 1),
    "comparison_100_sites_seconds": (None, 20),
    "reload_failed_requests": (None, 0),
    "rotate_pin_gap": (None, 2),
    "inventory_check_over_debug": (None, 3),
    "facts_over_ping": (None, 2),
    "report_growth": (None, 12),
    "report_peak_mb": (None, 300),
}


def main() -> None:
    caches.turn_off()
    machine = {"cores": os.cpu_count(), "architecture": platform.machine(), "ansible-core": version("ansible-core")}
    results: dict[str, Any] = {"machine": machine}
    for benchmark in (fleet_speed, playbook_pings, many_sites, outages, inventory_check, facts_speed, report_scale):
        print(f"Measuring {benchmark.__name__}", flush=True)
        results.update(benchmark.measure())
    location = BUILD / "bench" / "results.json"
    location.parent.mkdir(parents=True, exist_ok=True)
    location.write_text(json.dumps(results, indent=1) + "\n")

    print(f"\n{'MEASURE':32}{'RESULT':>8}  {'TARGET':14}MET")
    for key, (least, most) in TARGETS.items():
        met = results[key] >= least if least else results[key] <= most
        target = f"{least} or more" if least else f"{most} or less"
        print(f"{key:32}{results[key]:8}  {target:14}{'yes' if met else 'NO'}")
    for key in sorted(each for each in results if each.endswith("_pings") and each not in TARGETS):
        print(f"{key:32}{results[key]:8}")
    print(f"\nThe plain playbook has {results['plain_tasks']} tasks. All figures are in {location}.")


if __name__ == "__main__":
    main()
