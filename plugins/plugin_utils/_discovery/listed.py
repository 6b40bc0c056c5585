# SPDX-License-Identifier: GPL-3.0-or-later
"""The listeners that were found on a host, as a part of its result."""

from typing import cast

from ...module_utils._base.probed import Probed
from ...module_utils._base.shapes import Record
from ...module_utils._base.x509 import certificates
from ...module_utils._rules.catalogue import finding
from .._report import result as results
from .._report.result import HostResult
from . import remainder
from .proposal import Proposal

FIELDS = ("name", "address", "port", "process", "unit", "names", "config", "error")


def key_of(listener: Record) -> str | None:
    places = [f"{pair['label']} in {pair['key']}" if pair["label"] else pair["key"] for pair in listener["pairs"]]
    return ", ".join(places) or None


def with_keys(probed: list[Probed], listeners: list[Record]) -> list[Probed]:
    in_files = {each["name"]: key_of(each) for each in listeners if any(it["key"][0] == "/" for it in each["pairs"])}
    return [cast(Probed, {**each, "key_location": in_files.get(each["name"])}) for each in probed]


def _chain(listener: Record, probed: list[Probed]) -> list[Record]:
    served = next((each["chain"] for each in probed if each["name"] == listener["name"]), None)
    described: list[Record] = [dict(each.describe()) for each in certificates.from_pem(served or "")]
    return described or list(filter(None, [listener["certificate"]]))


def add_to(
    result: HostResult, listeners: list[Record], probed: list[Probed], proposal: Proposal, found: Record
) -> None:
    result["discovery"] = {
        "listeners": [
            {
                **{key: each[key] for key in FIELDS},
                **({"jvm": each["jvm"]} if each.get("jvm") else {}),
                **{"chain": _chain(each, probed), "key": key_of(each), "proposed": proposal.fates[each["name"]]},
            }
            for each in listeners
        ],
        "other_ports": remainder.ports(found),
        "other_keys": remainder.keys(found),
        "tokens": found["tokens"],
    }
    results.add_findings(result, [finding("facts-incomplete", "discovery", each) for each in found["problems"]])
