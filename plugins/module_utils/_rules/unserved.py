# SPDX-License-Identifier: GPL-3.0-or-later
"""Rules about the declared certificates that no probed endpoint serves."""

import os
from typing import Dict, Iterator, Sequence, Union

from .._base.facts import Facts
from .._base.probed import Probed
from .._base.shapes import Record
from .catalogue import Finding, finding
from .endpoints import Renewing, is_due


def installed(facts: Facts, declared: Sequence[Record]) -> Dict[str, Record]:
    """The declared certificates that the host has, served or not, by name."""
    if "key_inventory" not in facts:
        return {}
    held = facts["key_inventory"]
    files = {os.path.basename(each["name"]): each["fingerprints"][0] for each in held["chains"] if not each["token"]}
    names = (each["name"] for each in declared)
    return {name: held["certificates"][files[name + ".crt"]] for name in names if name + ".crt" in files}


def check(
    facts: Facts, probed: Sequence[Probed], declared: Sequence[Record], expiry: Union[int, Renewing]
) -> Iterator[Finding]:
    """Never an error, which would undo a run, since no client is known to see them."""
    served = {each["certificate"]["fingerprint"] for each in probed if each["certificate"]}
    for name, certificate in installed(facts, declared).items():
        if certificate["fingerprint"] in served:
            continue
        days, end, remark = certificate["days_left"], certificate["not_after"][:10], "No probed endpoint serves it."
        if days < 0:
            yield finding("certificate-expired", name, f"It expired on {end}. {remark}", "warning")
        elif is_due(certificate, expiry):
            yield finding("certificate-expiring", name, f"{days} days left, to {end}. {remark}")
