# SPDX-License-Identifier: GPL-3.0-or-later
"""The report as one HTML page. It needs no network, and its script only pages, searches, filters and sorts."""

import base64
import functools
import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from ...module_utils._base.shapes import Record
from ...module_utils._proof.proof import VERDICTS
from ...module_utils._proof.signals import HIGHEST_BAR
from .._ciphers import catalogue
from . import benchmark, key_rows, master_keys, overview, paging, post_quantum, search

FOLDER = Path(__file__).parent
STYLES = ("page.css", "host.css", "benchmark.css", "keys.css")
SCRIPTS = ("paging.js", "address.js", "printing.js", "page.js")
MEANINGS = {
    "hardware": "The counter of a Crypto Express card or of CPACF rose with the handshakes.",
    "token": "The PKCS#11 token signed. No counter shows whether it used hardware.",
    "software": "The handshakes were signed in software, on the CPUs.",
    "unproven": "The endpoint works, but no counter shows where it signs. Some places may still be refuted.",
    "down": "No handshake succeeded.",
    overview.WAITING: "The site is not configured until its CA issues the certificate.",
}
HYPERVISORS = {"zvm": "z/VM", "kvm": "KVM"}
# Up to this many hosts start expanded.
FEW_HOSTS = 3


def render(report: Record) -> str:
    return "".join(pieces(report))


def pieces(report: Record) -> Iterator[str]:
    hosts = overview.worst_first(report["hosts"])
    own = overview.of_this_run(hosts)
    standings = Counter(map(overview.standing, hosts))
    verdicts = Counter(overview.verdict(endpoint) for host in hosts for endpoint in host["endpoints"])
    style = "".join((FOLDER / name).read_text(encoding="utf-8") for name in STYLES)
    script = "".join((FOLDER / name).read_text(encoding="utf-8") for name in SCRIPTS)
    places = {host["name"]: place for place, host in enumerate(hosts)}
    changes = (report.get("key_changes") or {}).get("changes", [])
    register, key_table = key_rows.view(hosts), master_keys.rows(hosts)
    template = _environment().get_template("page.html.j2")
    stream = template.stream(
        report=report,
        hosts=hosts,
        earlier_count=len(hosts) - len(own),
        expanded=len(hosts) <= FEW_HOSTS,
        groups=overview.group_findings(hosts),
        register=register,
        key_links=key_rows.links(hosts, register.rows),
        lists=paging.Lists(),
        host_entries=[([place], host) for place, host in enumerate(hosts)],
        host_facts=[_facts(host) for host in hosts],
        key_changes=[([places[each["host"]]], each) for each in changes if each["host"] in places],
        master_keys=[(list(row.queues), row) for row in key_table],
        master_key_queues=[[" ".join(each) for each in row.queues.values()] for row in key_table],
        readiness=post_quantum.of(hosts),
        standings={word: standings[word] for word in reversed(overview.STANDINGS)},
        outcomes={word: number for word, number in reversed(overview.count_outcomes(hosts).items()) if number},
        verdicts={**dict.fromkeys(VERDICTS, 0), **verdicts},
        outside_tokens=sum(
            each["verdict"] == "unproven" and "token" in (each.get("refuted") or [])
            for host in hosts
            for each in host["endpoints"]
        ),
        playbooks=sorted({host["playbook"] for host in own if host.get("playbook")}),
        runs=sorted({host["run"] for host in own if host.get("run")}),
        style=style,
        script=script,
        policy=f"default-src 'none'; base-uri 'none'; form-action 'none'; "
        f"style-src '{_digest(style)}'; script-src '{_digest(script)}'",
    )
    stream.enable_buffering(200)
    yield from map(overview.printable, stream)


@functools.cache
def _environment() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(FOLDER)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(grade=catalogue.grade_of, verdict=overview.verdict, tone=_tone, with_code=_with_code)
    environment.filters.update(benchmark.FILTERS, soonest_expiry=key_rows.soonest_expiry)
    environment.filters.update(rise_label=_rise_label, rises_in_words=_rises_in_words)
    environment.filters.update(device_name=key_rows.device_name, in_address=_in_address)
    environment.globals.update(overview=overview, post_quantum=post_quantum, meanings=MEANINGS, hypervisors=HYPERVISORS)
    environment.globals.update(paging=paging, search=search)
    return environment


def _facts(host: Record) -> Record:
    """What page.js filters by, as lists, and what it sorts by."""
    standing = overview.standing(host)
    return {
        "name": overview.printable(host["name"]),
        "status": [standing],
        "outcome": [host.get("outcome")],
        "verdict": [overview.verdict(each) for each in host["endpoints"]],
        "finding": [each["id"] for each in host["findings"]],
        "rank": overview.STANDINGS.index(standing),
        "outcomeRank": overview.outcome_rank(host),
        "expiry": key_rows.soonest_expiry(host),
        "hybrid": [post_quantum.state(each) for each in host["endpoints"]],
        "attention": len(overview.needing_attention(host)),
    }


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _tone(word: object) -> str:
    """A word as one class name."""
    return re.sub(r"[^a-z0-9]+", "-", str(word))


def _with_code(text: str) -> Markup:
    """The catalogue puts commands between backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _in_address(name: str) -> str:
    return quote(overview.printable(name))


def _rise_label(rise: int) -> str:
    return f"{rise}+" if rise == HIGHEST_BAR else str(rise)


def _rises_in_words(windows: list[int]) -> str:
    return ", ".join(f"{count} with a rise of {_rise_label(rise)}" for rise, count in enumerate(windows) if count)
