# SPDX-License-Identifier: GPL-3.0-or-later
"""The report as a short table for the terminal."""

from __future__ import annotations

from .result import STATUSES, Record

MOST_ROWS = 40


def render(report: Record) -> str:
    rows = []
    for host in sorted(report["hosts"], key=lambda host: STATUSES.index(host["status"])):
        attention = ", ".join(dict.fromkeys(each["id"] for each in host["findings"] if each["severity"] != "info"))
        for endpoint in host["endpoints"] or [{}]:
            key = (endpoint.get("certificate") or {}).get("key")
            cells = (endpoint.get("name"), key, endpoint.get("verdict"), endpoint.get("evidence"), attention)
            rows.append([host["name"], host["status"], *(cell or "-" for cell in cells)])
    shown = [["HOST", "STATUS", "ENDPOINT", "KEY", "VERDICT", "EVIDENCE", "FINDINGS"], *rows[:MOST_ROWS]]
    widths = [max(len(cell) for cell in column) for column in zip(*shown, strict=True)]
    lines = ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in shown]
    if len(rows) > MOST_ROWS:
        lines.append(f"... and {len(rows) - MOST_ROWS} more")
    return "\n".join("".join(char if char.isprintable() else "?" for char in line) for line in lines)
