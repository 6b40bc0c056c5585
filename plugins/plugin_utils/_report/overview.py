# SPDX-License-Identifier: GPL-3.0-or-later
"""What every format says about a host in a few words, and the findings grouped across hosts."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...module_utils._base.shapes import Record
from ...module_utils._rules.catalogue import SEVERITIES

# Worst first. `unverified` is never stored: see `standing`.
STANDINGS = ("fail", "unreachable", "warn", "unverified", "pass")
OUTCOMES = {
    "failed": "The run failed on this host. The findings say what state it is in.",
    "restored": "The run failed on this host, and its changes were rolled back.",
    "unreachable": "The run could not reach this host.",
    "drifted": "A check run found that the host differs from the inventory.",
    "untouched": "The rollout stopped before this host.",
    "changed": "The run changed this host.",
    "unchanged": "The run changed nothing on this host.",
    "in-sync": "A check run found nothing to change.",
}
WAITING = "waiting"
# The lists of sentences that a result may hold.
STEPS = {
    "drift": "A real run would",
    "not_undone": "Not restored",
    "undone": "Restored",
    "client_changes": "What clients see differently, as asked for",
    "changes": "Changes made",
}
# Control characters, what XML cannot carry, and the marks that reverse the text after them.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# An entry of a list on the page: the places of its hosts in the report, and what it shows.
Entry = tuple[Sequence[int], Any]


class Group(NamedTuple):
    """One kind of finding at one severity, with each time that a host has it."""

    sample: Record
    sightings: list[Entry]

    @property
    def host_count(self) -> int:
        return len({places[0] for places, _finding in self.sightings})

    @property
    def has_one_fix(self) -> bool:
        return all(finding["fix"] == self.sample["fix"] for _places, finding in self.sightings)


def printable(text: str) -> str:
    return UNPRINTABLE.sub("\ufffd", text)


def was_examined(host: Record) -> bool:
    return bool(host["endpoints"] or host.get("machine") or host.get("benchmark"))


def standing(host: Record) -> str:
    """The status, except that having no finding is not shown as a pass where nothing was examined."""
    return "unverified" if host["status"] == "pass" and not was_examined(host) else str(host["status"])


def of_this_run(hosts: Sequence[Record]) -> list[Record]:
    return [host for host in hosts if not host.get("earlier")]


def worst_first(hosts: Sequence[Record]) -> list[Record]:
    return sorted(hosts, key=lambda host: (STANDINGS.index(standing(host)), outcome_rank(host), _by_name(host)))


def _by_name(host: Record) -> str:
    """web9 before web10."""
    return re.sub("[0-9]+", lambda digits: digits.group().zfill(12), host["name"])


def outcome_rank(host: Record) -> int:
    return list(OUTCOMES).index(host["outcome"]) if host.get("outcome") in OUTCOMES else len(OUTCOMES)


def count_outcomes(hosts: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    return {**dict.fromkeys(OUTCOMES, 0), **Counter(host["outcome"] for host in hosts if host.get("outcome"))}


def needing_attention(host: Record) -> list[Record]:
    """One of each kind."""
    return list({each["id"]: each for each in host["findings"] if each["severity"] != "info"}.values())


def verdict(endpoint: Record) -> str:
    """As it is shown. A site that is not configured until its CA answers makes no handshake, and has not failed."""
    return WAITING if endpoint.get("awaiting_certificate") else str(endpoint["verdict"])


def checks(host: Record) -> list[Record]:
    """Only an audit has them."""
    return list((host.get("audit") or {}).get("checks", []))


def group_findings(hosts: Sequence[Record]) -> list[Group]:
    groups: dict[tuple[str, str], Group] = {}
    for place, host in enumerate(hosts):
        for each in host["findings"]:
            groups.setdefault((each["id"], each["severity"]), Group(each, [])).sightings.append(([place], each))
    by_reach = sorted(groups.values(), key=lambda group: (-group.host_count, group.sample["id"]))
    return sorted(by_reach, key=lambda group: SEVERITIES.index(group.sample["severity"]))
