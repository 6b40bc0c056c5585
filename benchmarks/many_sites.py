"""`verify` on a host with 100 sites against one with a single site. Each site has its own key in the soft token."""

import contextlib
import io
import json
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from lab import hosts
from lab.examples import web_host
from lab.remote import playbook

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


def measure() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        try:
            hosts.start_all(dict.fromkeys(SITES, "debian13-stack"))
            for name in SITES:
                playbook(Path(folder), inventory(name), "zlinux.crypto.site", "--skip-tags=verify")
            pairs = [{name: seconds_of(Path(folder), name) for name in SITES} for _pair in range(PAIRS)]
        finally:
            hosts.remove(*SITES)
    ratio = statistics.median(pair["bench-many"] / pair["bench-one"] for pair in pairs)
    return {"verify_100_sites_over_1": round(ratio, 2), "many_sites_seconds": pairs}


if __name__ == "__main__":
    print(json.dumps(measure()))
