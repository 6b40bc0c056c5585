# SPDX-License-Identifier: GPL-3.0-or-later
"""The text of each of the report's files, in pieces, so that a fleet's files are never in memory whole."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import jinja2

from ...module_utils._base.shapes import Record
from .._errors import InputError
from . import cbom, junit, key_sheet, page, spreadsheet

WRONG_SHAPE = (jinja2.UndefinedError, LookupError, TypeError, AttributeError)


def _json(report: Record) -> Iterator[str]:
    """A line for each host: with `indent`, Python encodes several times more slowly."""
    summary = json.dumps({key: value for key, value in report.items() if key != "hosts"}, indent=1)
    yield summary.removesuffix("\n}") + ',\n "hosts": ['
    for position, host in enumerate(report["hosts"]):
        yield (",\n  " if position else "\n  ") + json.dumps(host)
    yield "\n ]\n}\n"


# The page first: it reads the most, so a damaged result stops it before any file is replaced.
WRITERS: dict[str, Callable[[Record], Iterable[str]]] = {
    "html": page.pieces,
    "json": _json,
    "junit": junit.render,
    "csv": spreadsheet.endpoints,
    "findings_csv": spreadsheet.findings,
    "keys_csv": key_sheet.lines,
    "cbom": cbom.pieces,
}


@contextmanager
def naming_damaged_host(report: Record) -> Iterator[None]:
    try:
        yield
    except WRONG_SHAPE as error:
        name = next((repr(host["name"]) for host in report["hosts"] if _is_damaged(report, host)), "a host")
        raise InputError(f"The result of {name} is damaged ({error}). Run the playbook on that host again.") from error


def _is_damaged(report: Record, host: Record) -> bool:
    try:
        for writer in WRITERS.values():
            "".join(writer({**report, "hosts": [host]}))
    except WRONG_SHAPE:
        return True
    return False
