# SPDX-License-Identifier: GPL-3.0-or-later
"""The report as job artifacts, the only thing that one AWX job can hand to the next.

AWX keeps the last value of each name, so a slice's results have a name of their own. They become the next job's
variables, so they are encoded: a host's text must never be taken for a template.
"""

import base64
import hashlib
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator

from ...module_utils._base.shapes import Record
from .._errors import InputError
from . import store
from .result import HostResult

SUMMARY = "zlinux_artifact_summary"
RESULTS = "zlinux_artifact_results_"
FILES = {"requests": "zlinux_artifact_requests", "archives": "zlinux_artifact_archives"}
LARGEST_UNPACKED = 256 * 2**20


def of(report: Record, with_results: bool) -> Record:
    hosts = report["hosts"]
    findings = Counter(kind for host in hosts for kind in {each["id"] for each in host["findings"]})
    summary = {
        "hosts": len(hosts),
        **{key: report[key] for key in ("generated", "summary", "outcomes")},
        "findings": dict(sorted(findings.items())),
    }
    found: Record = {SUMMARY: summary}
    for kind, name in FILES.items():
        listed = [{"host": host["name"], **each} for host in hosts for each in host.get(kind) or []]
        found |= {name: list(map(_without_templates, listed))} if listed else {}
    if not with_results:
        return found
    slice_id = hashlib.sha256(json.dumps([host["name"] for host in hosts]).encode()).hexdigest()[:16]
    return {**found, RESULTS + slice_id: _pack(hosts)}


def unpack(name: str, packed: object) -> Iterator[HostResult]:
    unpacker = zlib.decompressobj()
    try:
        lines = unpacker.decompress(base64.b64decode(str(packed), validate=True), LARGEST_UNPACKED)
    except (ValueError, zlib.error):
        raise InputError(f"The artifact {name} does not hold host results.") from None
    if not unpacker.eof:
        raise InputError(f"The artifact {name} is truncated, or over the limit of {LARGEST_UNPACKED >> 20} MiB.")
    for line in lines.splitlines():
        yield store.parse_result(line, f"An entry of the artifact {name}")


def _without_templates(entry: Record) -> Record:
    return {key: re.sub(r"\{(?=[{%#])", "{ ", str(value)) for key, value in entry.items()}


def _pack(hosts: list[Record]) -> str:
    packer = zlib.compressobj(9)
    pieces = [packer.compress(json.dumps(host).encode() + b"\n") for host in hosts]
    return base64.b64encode(b"".join([*pieces, packer.flush()])).decode()
