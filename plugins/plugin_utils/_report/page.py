# SPDX-License-Identifier: GPL-3.0-or-later
"""The report as one HTML page that needs no script and no network."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

import jinja2

from ...module_utils._tls.proof import VERDICTS
from .._ciphers import catalogue
from .result import STATUSES, Record

MEANINGS = {
    "hardware": "A card's or CPACF's counter followed the handshakes.",
    "token": "The PKCS#11 token signed. No counter says where it computed.",
    "software": "The key operation ran on the CPUs.",
    "unproven": "The endpoint serves, but nothing shows where it signs.",
    "down": "No handshake.",
}
HYPERVISORS = {"zvm": "z/VM", "kvm": "KVM"}


def render(report: Record) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["grade"] = catalogue.grade_of
    hosts = sorted(report["hosts"], key=lambda host: STATUSES.index(host["status"]))
    counts = Counter(endpoint["verdict"] for host in hosts for endpoint in host["endpoints"])
    verdicts = {verdict: counts[verdict] for verdict in VERDICTS}
    return environment.get_template("page.html.j2").render(
        report=report, hosts=hosts, verdicts=verdicts, meanings=MEANINGS, hypervisors=HYPERVISORS
    )
