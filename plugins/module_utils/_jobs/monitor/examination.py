# SPDX-License-Identifier: GPL-3.0-or-later
"""One look at the host, with the readers and rules of `verify`."""

import contextlib
from typing import Dict, List, NamedTuple

from ..._base import cache
from ..._base.errors import HostError
from ..._base.facts import Facts
from ..._base.probed import Probed
from ..._base.shapes import Record
from ..._proof import counters, probe, surroundings
from ..._proof.readings import Reading
from ..._rules import host, judging, lives, services
from ..._rules.catalogue import KINDS, SEVERITIES, Finding, finding
from .. import crypto_facts


class Examined(NamedTuple):
    settings: Record
    facts: Facts
    endpoints: List[Probed]
    findings: List[Finding]  # the worst first
    certificates: Dict[str, Record]  # the declared ones, served or not
    counters: Dict[str, Reading]  # by source, for those that work on this host


def examine(settings: Record) -> Examined:
    endpoints, found = [], []
    try:
        endpoints = probe.probe_with_defaults(settings["endpoints"])
    except HostError as error:
        found.append(finding("facts-incomplete", "endpoints", str(error), "error"))
    # Only now, since handshakes can raise a token's failure flags.
    facts = host.readable(crypto_facts.gather(["all"]))
    expiry = lives.Renewing({}) if settings["expiry_days"] is None else settings["expiry_days"]
    expected = judging.Expected(
        settings["tokens"], settings["certificates"], expiry, settings["cards_kept_offline"], settings["logged_errors"]
    )
    unmanaged = {each["name"] for each in endpoints if not services.service_of(each, facts)}
    for each in judging.findings(facts, endpoints, expected):
        other_fix = each["subject"] in unmanaged and KINDS[each["id"]].fix_if_unmanaged
        found.append({**each, "fix": other_fix or each["fix"]})
    if not settings["endpoints"]:
        found.append(finding("nothing-to-probe", None, "No TLS endpoint of this host was probed.", "info"))
    found.sort(key=lambda each: SEVERITIES.index(each["severity"]))
    return Examined(settings, facts, endpoints, found, lives.installed(facts, expected.certificates), _counters())


def _counters() -> Dict[str, Reading]:
    found: Dict[str, Reading] = {}
    with cache.cached_reads(), contextlib.suppress(HostError):
        sources = counters.sources(surroundings.readable_tokens())
        for name in (each for each in ("pkcsstats", "pai") if each in sources):
            with contextlib.suppress(HostError):
                found[name] = sources[name].read()
    return found
