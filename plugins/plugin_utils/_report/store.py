# SPDX-License-Identifier: GPL-3.0-or-later
"""The folder of host results, and the report that merges it.

The files' writers are imported where they are used: that is once in a run, and every task's fork would carry them.
"""

import glob
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import cast
from urllib.parse import quote

from ...module_utils._base.shapes import Record
from ...module_utils._ledger.records import now
from ...module_utils._rules.catalogue import SEVERITIES, finding
from .._ansible import warn
from .._declared import settings
from .._errors import InputError
from .._files import write
from .._findings import fleet
from . import overview
from .result import SCHEMA, STATUSES, HostResult, add_findings, new

DEFAULT_FOLDER = "zlinux-report"
PLANS = "plans"
FILES = {
    "json": "report.json",
    "html": "report.html",
    "junit": "junit.xml",
    "csv": "report.csv",
    "findings_csv": "findings.csv",
    "keys_csv": "keys.csv",
    "cbom": "cbom.json",
}
REQUIRED = {"name": str, "generated": str, "status": str, "endpoints": list, "findings": list}
OPTIONAL = {
    "outcome": str,
    "plan": str,
    **dict.fromkeys(("audit", "benchmark", "discovery", "master_keys", "key_inventory"), dict),
    **dict.fromkeys(overview.STEPS, list),
}
# What each entry of a list must have.
ENTRIES = {"endpoints": {"name", "verdict", "reason"}, "findings": {"id", "subject", "title", "seen", "fix"}}


def folder_of(setting: str | None) -> Path:
    return Path(setting or DEFAULT_FOLDER).expanduser().absolute()


def folders_matching(pattern: str) -> list[Path]:
    literal = folder_of(pattern)
    if literal.exists():
        return [literal]
    matches = [folder_of(match) for match in sorted(glob.glob(os.path.expanduser(pattern))) if os.path.isdir(match)]
    if not matches:
        raise InputError(f"{literal} holds no results: there is no such folder on the controller.")
    return matches


def save_result(folder: Path, result: HostResult) -> Path:
    location = _location(folder, result["name"])
    write(location, json.dumps(result, indent=1) + "\n")
    return location


def merge(
    folders: Sequence[Path],
    only: Iterable[str] | None = None,
    more: Iterable[HostResult] = (),
    expected: Iterable[str] = (),
) -> Record:
    """Of two results for one host, the newer counts. `only` leaves out what earlier runs left in a folder."""
    wanted = None if only is None else set(only)
    newest: dict[str, HostResult] = {}
    for result in chain(*(_results_in(folder, wanted) for folder in folders), more):
        name = result["name"]
        if (wanted is None or name in wanted) and result["generated"] >= newest.get(name, result)["generated"]:
            newest[name] = result
    missing = finding("result-missing", None, "None of the merged folders and artifacts has a result for it.")
    newest.update({name: new(name, [missing]) for name in expected if name not in newest})
    return _report_of([newest[name] for name in sorted(newest)])


def with_earlier_results(report: Record, folder: Path, names: Iterable[str]) -> Record:
    """Adds what the folder has of those hosts that the report lacks. A damaged one must not fail another's run."""
    kept: list[HostResult] = []
    for location in (_location(folder, name) for name in set(names) - {host["name"] for host in report["hosts"]}):
        try:
            kept += [{**parse_result(location.read_bytes(), location), "earlier": True}] if location.exists() else []
        except (InputError, OSError) as error:
            warn(f"An earlier result is left out of the report. {error}")
    return _report_of(sorted([*report["hosts"], *kept], key=lambda host: host["name"])) if kept else report


def _location(folder: Path, name: str) -> Path:
    return folder / "hosts" / (quote(name, safe="") + ".json")


def _report_of(hosts: list[HostResult]) -> Record:
    by_name = {host["name"]: host for host in hosts}
    for name, found in list(fleet.across_hosts(hosts)):
        host = by_name[name]
        # A result may have been through a merge before, such as its slice's.
        if not any((each["id"], each["subject"]) == (found["id"], found["subject"]) for each in host["findings"]):
            add_findings(host, [found])
    return {
        "schema": SCHEMA,
        "generated": now(),
        "summary": {status: sum(host["status"] == status for host in hosts) for status in STATUSES},
        "outcomes": overview.count_outcomes(hosts),
        "hosts": hosts,
    }


def changes_since(earlier: str | Path, report: Record) -> Record:
    """An earlier report that cannot be read is a `problem`, and does not cost this run its own."""
    from . import formats, key_changes

    try:
        before = key_changes.read(settings.earlier_report(earlier))
    except InputError as error:
        return {"problem": str(error)}
    with formats.naming_damaged_host(report):
        return key_changes.since(before, report["hosts"])


def save_report(folder: Path, report: Record) -> dict[str, str]:
    from . import formats

    with formats.naming_damaged_host(report):
        for kind, writer in formats.WRITERS.items():
            write(folder / FILES[kind], writer(report))
    return {kind: str(folder / name) for kind, name in FILES.items()}


def parse_result(text: bytes, origin: object) -> HostResult:
    try:
        result = json.loads(text)
        schema = result["schema"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{origin} is not a host result. Remove it, or run the playbook on its host again.") from None
    if not isinstance(schema, int):
        raise InputError(f"{origin} is not a host result: its schema is {schema!r}, not a whole number.")
    if schema != SCHEMA:
        raise InputError(f"{origin} has schema {schema}, and this release reads {SCHEMA}. Upgrade zlinux.crypto.")
    invalid = _invalid_keys(result)
    if invalid:
        raise InputError(f"{origin} is not a host result: it has no valid {', '.join(invalid)}.")
    return cast(HostResult, result)


def _results_in(folder: Path, wanted: set[str] | None) -> Iterator[HostResult]:
    if wanted is None and not (folder / "hosts").is_dir():
        raise InputError(f"{folder} holds no results: it has no folder named hosts. Name a report's folder.")
    stems = {quote(name, safe="") for name in wanted or ()}
    for location in sorted((folder / "hosts").glob("*.json")):
        if wanted is None or location.stem in stems:
            try:
                yield parse_result(location.read_bytes(), location)
            except OSError as error:
                raise InputError(f"{location} cannot be read: {error.strerror}.") from None


def _invalid_keys(result: Record) -> list[str]:
    invalid = [key for key, kind in REQUIRED.items() if not isinstance(result.get(key), kind)]
    invalid += [key for key, kind in OPTIONAL.items() if not isinstance(result.get(key) or kind(), kind)]
    invalid = invalid or [
        key
        for key, fields in ENTRIES.items()
        if not all(isinstance(entry, dict) and fields <= entry.keys() for entry in result[key])
    ]
    if not invalid and any(each.get("severity") not in SEVERITIES for each in result["findings"]):
        return ["severity"]
    return invalid or ([] if result["status"] in STATUSES else ["status"])
