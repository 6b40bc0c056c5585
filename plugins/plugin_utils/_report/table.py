# SPDX-License-Identifier: GPL-3.0-or-later
"""The report as a short table for the terminal."""

from collections import Counter
from pathlib import Path

from ...module_utils._base.shapes import Record
from .. import _terminal
from . import overview, store
from .result import STATUSES

MOST_ROWS = 40
MOST_NAMED = 10
MOST_ALIKE = 3
HEADINGS = ("HOST", "STATUS", "OUTCOME", "ENDPOINT", "KEY", "VERDICT", "EVIDENCE", "FINDINGS")


def render(report: Record, folder: Path) -> str:
    """The hosts of this run. Their errors come last."""
    hosts = overview.worst_first(overview.of_this_run(report["hosts"]))
    rows = [row for host in hosts for row in _folded([_row(host, endpoint) for endpoint in _parts(host)])]
    lines = _aligned(rows[:MOST_ROWS])
    if len(rows) > MOST_ROWS:
        lines.append(f"... and {len(rows) - MOST_ROWS} more")
    totals = {"Hosts": Counter(map(overview.standing, hosts)), "Outcomes": overview.count_outcomes(hosts)}
    lines.append("")
    for title, counts in totals.items():
        if any(counts.values()):
            lines.append(f"{title}: " + ", ".join(f"{number} {word}" for word, number in counts.items() if number))
    if kept := len(report["hosts"]) - len(hosts):
        lines.append(f"Other hosts in the report, from earlier runs: {kept}")
    lines += [f"Plans: {folder / store.PLANS}"] if any(host.get("plan") for host in hosts) else []
    return _terminal.joined([*lines, f"Report: {folder / store.FILES['html']}", *_errors(hosts)])


def conclusion(hosts: list[Record]) -> dict[str, str]:
    """The `status` and `msg` by which a play on the controller fails."""
    failing = [host["name"] for host in hosts if host["status"] in ("fail", "unreachable")]
    message = f"The report has errors on {_listed(failing)}." if failing else ""
    worst = min((host["status"] for host in hosts), key=STATUSES.index, default="pass")
    return {"status": worst, "msg": _terminal.one_line(message)}


def _errors(hosts: list[Record]) -> list[str]:
    """One that many hosts share, such as a mistake in their group's variables, stands once."""
    sharing: dict[tuple[str, str, str], list[str]] = {}
    for host in hosts:
        for each in (finding for finding in host["findings"] if finding["severity"] == "error"):
            title = each["title"] + (f" ({each['subject']})" if each["subject"] else "")
            sharing.setdefault((title, each["seen"], each["fix"]), []).append(host["name"])
    lines = []
    for (title, seen, fix), names in list(sharing.items())[:MOST_NAMED]:
        lines += ["", f"{_listed(names)}: {title}", *("  " + line for line in [*seen.splitlines(), f"Fix: {fix}"])]
    return lines + (["", f"... and {len(sharing) - MOST_NAMED} more errors"] if len(sharing) > MOST_NAMED else [])


def _listed(names: list[str]) -> str:
    return ", ".join(names[:MOST_NAMED]) + (f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else "")


def _folded(rows: list[list[str | None]]) -> list[list[str | None]]:
    """Many endpoints of a host that differ only in their names share one row."""
    name, alike = HEADINGS.index("ENDPOINT"), dict[tuple[str | None, ...], list[list[str | None]]]()
    for row in rows:
        alike.setdefault((*row[:name], *row[name + 1 :]), []).append(row)
    for many in (each for each in alike.values() if len(each) > MOST_ALIKE):
        many[0][name] = f"{len(many)} endpoints"
        del many[1:]
    shown = {id(row) for each in alike.values() for row in each}
    return [row for row in rows if id(row) in shown]


def _parts(host: Record) -> list[Record]:
    """Its endpoints, after an empty one for the findings that are about none of them."""
    return [*([{}] if _ids(host, {}) or not host["endpoints"] else []), *host["endpoints"]]


def _ids(host: Record, endpoint: Record) -> list[str]:
    names = {each["name"] for each in host["endpoints"]}
    serious = [each for each in host["findings"] if each["severity"] != "info"]
    own = [each for each in serious if (each["subject"] if each["subject"] in names else None) == endpoint.get("name")]
    return list(dict.fromkeys(each["id"] for each in own))


def _row(host: Record, endpoint: Record) -> list[str | None]:
    return [
        host["name"],
        overview.standing(host),
        host.get("outcome"),
        endpoint.get("name"),
        (endpoint.get("certificate") or {}).get("key"),
        overview.verdict(endpoint) if endpoint else None,
        endpoint.get("evidence"),
        ", ".join(_ids(host, endpoint)),
    ]


def _aligned(rows: list[list[str | None]]) -> list[str]:
    """Without the columns that no row fills."""
    columns = [[cell or "-" for cell in column] for column in zip(HEADINGS, *rows, strict=True) if any(column[1:])]
    return _terminal.aligned(list(zip(*columns, strict=True)))
