# SPDX-License-Identifier: GPL-3.0-or-later
"""The report as two CSV files: a row for each endpoint, and a row for each finding."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from ...module_utils._base.shapes import Record
from . import overview

HOST_COLUMNS = ("host", "status", "outcome", "playbook", "run", "generated")
ENDPOINT_COLUMNS = (
    *("server_name", "port", "expect", "verdict", "evidence", "reason", "refuted"),
    *("handshakes", "failed_handshakes", "protocols", "suite", "groups", "hybrid", "held_back_by"),
)
CHANGE_COLUMNS = ("drift", "not_undone", "undone", "changes", "client_changes")
CERTIFICATE_COLUMNS = ("subject", "issuer", "names", "key", "serial", "fingerprint", "not_after")
FINDING_COLUMNS = ("severity", "id", "subject", "title", "seen", "why", "fix")
# Where the list separator is a semicolon, a spreadsheet starts a new cell after each, inside quotes too.
FORMULA_START = re.compile(r"""(^|;)(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])""")
# Without it, Excel reads UTF-8 as the local code page.
BYTE_ORDER_MARK = "\ufeff"


def endpoints(report: Record) -> Iterator[str]:
    """A host without endpoints has one row too."""
    headings = [*HOST_COLUMNS, "endpoint", *ENDPOINT_COLUMNS, *(f"certificate_{key}" for key in CERTIFICATE_COLUMNS)]
    rows = (_endpoint_row(host, endpoint) for host in report["hosts"] for endpoint in host["endpoints"] or [{}])
    return lines([*headings, "errors", "warnings", "not_checked", *CHANGE_COLUMNS], rows)


def findings(report: Record) -> Iterator[str]:
    found = ((host, each) for host in report["hosts"] for each in host["findings"])
    rows = ([*_host_cells(host), *map(each.get, FINDING_COLUMNS)] for host, each in found)
    return lines([*HOST_COLUMNS, *FINDING_COLUMNS], rows)


def _host_cells(host: Record) -> list[object]:
    return [host["name"], overview.standing(host), *map(host.get, HOST_COLUMNS[2:])]


def _endpoint_row(host: Record, endpoint: Record) -> list[object]:
    return [
        *_host_cells(host),
        endpoint.get("name"),
        *map({"verdict": "not probed", **endpoint}.get, ENDPOINT_COLUMNS),
        *map((endpoint.get("certificate") or {}).get, CERTIFICATE_COLUMNS),
        *(_finding_ids(host, severity) for severity in ("error", "warning")),
        [check["name"] for check in overview.checks(host) if check["state"] in ("not checked", "partly checked")],
        *map(host.get, CHANGE_COLUMNS),
    ]


def _finding_ids(host: Record, severity: str) -> list[str]:
    return list(dict.fromkeys(each["id"] for each in host["findings"] if each["severity"] == severity))


def lines(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    yield BYTE_ORDER_MARK + _line(headings)
    yield from map(_line, rows)


def _line(cells: Sequence[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_as_text, cells))
    return line.getvalue()


def _as_text(value: object) -> str:
    """On one line, and with an apostrophe before whatever a spreadsheet would calculate."""
    if value is None:
        return ""
    text = " | ".join(map(str, value)) if isinstance(value, list) else str(value)
    return FORMULA_START.sub(r"\1'", overview.printable(" ".join(text.split())))
