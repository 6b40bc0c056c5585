# SPDX-License-Identifier: GPL-3.0-or-later
"""The host's command zlinux-crypto. It needs no controller and no PIN, and logs in to no token."""

import io
import os
import re
import sys
import time
from typing import List

from ..._base.errors import HostError, cause
from ..._base.shapes import Record
from ..._ledger import lease
from ..._system import disk
from . import examination, metrics, settings
from .examination import Examined

OK, WARNING, CRITICAL, UNKNOWN = range(4)
WORDS = ("OK", "WARNING", "CRITICAL", "UNKNOWN")
RETRY_SECONDS = 5
USAGE = """\
Usage: zlinux-crypto check [--all] | metrics

check    Probe the endpoints and print the errors and warnings. With --all, also the info findings.
         The exit status is 0 (OK), 1 (WARNING), 2 (CRITICAL) or 3 (UNKNOWN), as Nagios expects.
metrics  Write the file for node_exporter's textfile collector, as the timer does.
"""


def main() -> int:
    words = sys.argv[1:]
    output = io.TextIOWrapper(sys.stdout.buffer, "utf-8", "replace", write_through=True)
    if words not in (["check"], ["check", "--all"], ["metrics"]):
        output.write(USAGE)
        return OK if words in (["--help"], ["-h"]) else UNKNOWN
    try:
        if os.geteuid() != 0:
            raise HostError("zlinux-crypto must run as root, to read the tokens and every user's counters.")
        if words == ["metrics"]:
            _write_metrics()
            return OK
        with lease.between_runs():
            examined = examination.examine(_settings())
    except lease.GaveWay:
        problem = "A playbook is running on this host. Try again when it has finished."
    except Exception as error:  # Python's own status would be read as a warning
        problem = cause(error)
    else:
        output.writelines(line + "\n" for line in report(examined, everything="--all" in words))
        return status(examined)
    output.write(f"ZLINUX-CRYPTO UNKNOWN - {_plain(problem)}\n")
    return UNKNOWN


def status(examined: Examined) -> int:
    worst = examined.findings[0]["severity"] if examined.findings else ""
    return {"error": CRITICAL, "warning": WARNING}.get(worst, OK)


def report(examined: Examined, everything: bool) -> List[str]:
    """Its first line is the summary, with Nagios's performance data after the bar."""
    serious = [each for each in examined.findings if each["severity"] != "info"]
    errors = sum(each["severity"] == "error" for each in serious)
    verdicts = (
        ", ".join(f"{each['name']}: {each['verdict']}" for each in examined.endpoints) or "no endpoint was probed"
    )
    summary = ", ".join(dict.fromkeys(each["id"] for each in serious)) or verdicts
    lines = [verdicts] if serious else []
    for each in examined.findings if everything else serious:
        subject = f" ({each['subject']})" if each["subject"] else ""
        lines += [
            f"{each['severity']} {each['id']}: {each['title']}{subject}",
            f"  {each['seen']}",
            f"  Fix: {each['fix']}",
        ]
    headline = f"ZLINUX-CRYPTO {WORDS[status(examined)]} - {_plain(summary)}"
    return [f"{headline} | errors={errors} warnings={len(serious) - errors}", *map(_plain, lines)]


def _write_metrics() -> None:
    while True:
        try:
            with lease.between_runs():
                examined = examination.examine(_settings())
                text = metrics.render(examined, time.time(), sum(os.times()[:4]))
                disk.write_state(examined.settings["metrics"], disk.owned(text.encode()))
            return
        except lease.GaveWay:
            time.sleep(RETRY_SECONDS)


def _settings() -> Record:
    found = settings.load()
    if found is None:
        raise HostError(f"{settings.PATH} is missing. Set `zlinux_monitor: true`, and run zlinux.crypto.site.")
    return found


def _plain(text: str) -> str:
    """A certificate's names come from the network, and a bar would start performance data."""
    return re.sub(r"[|\x00-\x1f\x7f-\x9f]", " ", text)
