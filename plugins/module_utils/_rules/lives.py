# SPDX-License-Identifier: GPL-3.0-or-later
"""Rules about a certificate's life: its end, its issuers' ends, and what should have taken its place."""

import os
import time
from typing import Any, Dict, Iterator, List, Mapping, NamedTuple, Optional, Sequence, Union

from .._base.facts import Facts
from .._base.probed import Probed
from .._base.shapes import Record
from .._base.x509 import certificates, life
from .catalogue import Finding, finding

Described = Mapping[str, Any]


class Renewing(NamedTuple):
    """When a certificate counts as expiring, unless the user has set a number of days."""

    by_ca: Mapping[str, float]  # the time that its CA suggests, by endpoint


Expiry = Union[int, Renewing]


def check(facts: Facts, probed: Sequence[Probed], declared: Sequence[Record], expiry: Expiry) -> Iterator[Finding]:
    chains = _installed_chains(facts, declared)
    by_leaf = {chain[0]["fingerprint"]: chain for chain in chains.values()}
    for endpoint in probed:
        leaf = endpoint["certificate"]
        if leaf:
            sent = [each.describe() for each in certificates.from_pem(endpoint.get("chain") or "")]
            chain = [leaf, *(sent or by_leaf.get(leaf["fingerprint"], []))[1:]]
            yield from _of_chain(endpoint["name"], chain, expiry, is_served=True)
    served = {each["certificate"]["fingerprint"] for each in probed if each["certificate"]}
    for name, chain in chains.items():
        yield from _of_chain(name, chain, expiry, is_served=False) if chain[0]["fingerprint"] not in served else ()
        yield from _too_short(name, chain[0])
    managed: Mapping[str, Any] = facts["services"].get("managed", {}) if "services" in facts else {}
    yield from (_newer(each) for each in managed.get("newer_in_sources", []) if each["certificate"] in chains)
    yield from map(_stolen, managed.get("stolen_keys_in_use", []))


def installed(facts: Facts, declared: Sequence[Record]) -> Dict[str, Record]:
    """The declared certificates that the host has, served or not, by name."""
    return {name: dict(chain[0]) for name, chain in _installed_chains(facts, declared).items()}


def is_due(certificate: Described, expiry: Expiry, endpoint: Optional[str] = None) -> bool:
    start, end = _span(certificate)
    if isinstance(expiry, int):
        return time.time() >= life.renewal_time(start, end, days=expiry)
    return time.time() >= life.renewal_time(start, end, suggested=expiry.by_ca.get(endpoint or ""))


def _installed_chains(facts: Facts, declared: Sequence[Record]) -> Dict[str, List[Described]]:
    if "key_inventory" not in facts:
        return {}
    held = facts["key_inventory"]
    files = {os.path.basename(each["name"]): each["fingerprints"] for each in held["chains"] if not each["token"]}
    names = (each["name"] for each in declared if each["name"] + ".crt" in files)
    return {name: [held["certificates"][each] for each in files[name + ".crt"]] for name in names}


def _of_chain(subject: str, chain: Sequence[Described], expiry: Expiry, is_served: bool) -> Iterator[Finding]:
    """What no client is known to see is never an error, which would undo a run."""
    leaf, remark = chain[0], "" if is_served else " No probed endpoint serves it."
    days, end = leaf["days_left"], leaf["not_after"][:10]
    if days < 0:
        yield finding("certificate-expired", subject, f"It expired on {end}.{remark}", None if is_served else "warning")
    elif is_due(leaf, expiry, subject if is_served else None):
        yield finding("certificate-expiring", subject, f"{days} days left, to {end}.{remark}")
    for issuer in chain[1:]:
        is_first = issuer["not_after"] < leaf["not_after"]
        if is_first or is_due(issuer, Renewing({})):
            verb = "expired" if issuer["days_left"] < 0 else "expires"
            seen = f"{issuer['subject']} {verb} on {issuer['not_after'][:10]}"
            yield finding("issuer-expiring", subject, f"{seen}{f', and the certificate on {end}' * is_first}.{remark}")


def _too_short(name: str, leaf: Described) -> Iterator[Finding]:
    start, end = _span(leaf)
    hours = (end - life.renewal_time(start, end)) / 3600
    if hours < 24:
        often = f"{hours // 2:.0f} hours" if hours >= 4 else f"{max(hours * 30, 1):.0f} minutes"
        seen = f"It is valid for {(end - start) / 3600:.0f} hours, and due only in the last {hours:.0f}."
        yield finding("certificate-short-lived", name, f"{seen} Renew at least every {often}.")


def _newer(found: Record) -> Finding:
    newer, seen = found["newer"], f"{found['path']} has changed since it was imported."
    if newer:
        seen = f"{found['path']} has the certificate with serial {newer['serial']}, valid to {newer['not_after'][:10]}."
    return finding("newer-certificate-not-served", found["certificate"], seen)


def _stolen(found: Record) -> Finding:
    """Only a warning while its replacement waits for a CA, which must not stop a rollout."""
    revoked = ", and its certificate is revoked" if found["revoked"] else ""
    seen = f"The key {found['fingerprint']} was named in zlinux_replace_keys{revoked}."
    return finding("stolen-key-in-use", found["certificate"], seen, "error" if found["revoked"] else None)


def _span(certificate: Described) -> List[int]:
    return [certificates.seconds_of(certificate[each]) for each in ("not_before", "not_after")]
