# SPDX-License-Identifier: GPL-3.0-or-later
"""The report as a short table for the terminal."""

from collections import Counter

from ...module_utils._base.shapes import Record
from .. import _terminal
from . import overview
from .result import STATUSES

MOST_ROWS = 40
MOST_NAMED = 10
HEADINGS = ("HOST", "STATUS", "OUTCOME", "ENDPOINT", "KEY", "VERDICT", "EVIDENCE", "FINDINGS")


def render(report: Record) -> str:
    hosts = overview.worst_first(report["hosts"])
    rows = [_row(host, endpoint) for host in hosts for endpoint in _parts(host)]
    lines = _aligned(rows[:MOST_ROWS])
    if len(rows) > MOST_ROWS:
        lines.append(f"... and {len(rows) - MOST_ROWS} more")
    totals = {"Hosts": Counter(map(overview.standing, hosts)), "Outcomes": overview.count_outcomes(hosts)}
    lines.append("")
    for title, counts in totals.items():
        if any(counts.values()):
            lines.append(f"{title}: " + ", ".join(f"{number} {word}" for word, number in counts.items() if number))
    return _terminal.joined([*lines, *_errors(hosts)])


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
