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
    rows = [_row(host, endpoint) for host in hosts for endpoint in host["endpoints"] or [{}]]
    lines = _aligned(rows[:MOST_ROWS])
    if len(rows) > MOST_ROWS:
        lines.append(f"... and {len(rows) - MOST_ROWS} more")
    totals = {"Hosts": Counter(map(overview.standing, hosts)), "Outcomes": overview.count_outcomes(hosts)}
    lines.append("")
    for title, counts in totals.items():
        if any(counts.values()):
            lines.append(f"{title}: " + ", ".join(f"{number} {word}" for word, number in counts.items() if number))
    return _terminal.joined(lines)


def conclusion(hosts: list[Record]) -> dict[str, str]:
    """The `status` and `msg` by which a play on the controller fails."""
    failing = [host["name"] for host in hosts if host["status"] in ("fail", "unreachable")]
    more = f" and {len(failing) - MOST_NAMED} more" if len(failing) > MOST_NAMED else ""
    message = f"The report has errors on {', '.join(failing[:MOST_NAMED])}{more}." if failing else ""
    worst = min((host["status"] for host in hosts), key=STATUSES.index, default="pass")
    return {"status": worst, "msg": _terminal.one_line(message)}


def _row(host: Record, endpoint: Record) -> list[str | None]:
    return [
        host["name"],
        overview.standing(host),
        host.get("outcome"),
        endpoint.get("name"),
        (endpoint.get("certificate") or {}).get("key"),
        endpoint.get("verdict"),
        endpoint.get("evidence"),
        ", ".join(each["id"] for each in overview.needing_attention(host)),
    ]


def _aligned(rows: list[list[str | None]]) -> list[str]:
    """Without the columns that no row fills."""
    columns = [[cell or "-" for cell in column] for column in zip(HEADINGS, *rows, strict=True) if any(column[1:])]
    return _terminal.aligned(list(zip(*columns, strict=True)))
