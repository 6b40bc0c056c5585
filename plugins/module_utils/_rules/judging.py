# SPDX-License-Identifier: GPL-3.0-or-later
"""Every rule that a host can apply to itself. `verify` and the monitor both start here."""

from typing import List, Mapping, NamedTuple, Sequence

from .._base.facts import Facts
from .._base.probed import Probed
from .._base.shapes import Record
from . import cards, endpoints, host, libraries, lives, master_keys, services, system
from .catalogue import Finding


class Expected(NamedTuple):
    tokens: List[Record]
    certificates: Sequence[Record]
    expiry_days: lives.Expiry
    cards_kept_offline: Sequence[str]
    logged_errors: Mapping[str, str]


def findings(facts: Facts, probed: List[Probed], expected: Expected) -> List[Finding]:
    return [
        *host.check(facts, expected.tokens),
        *(each for endpoint in probed for each in _of_endpoint(endpoint, facts)),
        *lives.check(facts, probed, expected.certificates, expected.expiry_days),
        *cards.check(facts, expected.cards_kept_offline, services.needs_clear_key_card(probed)),
        *services.check(facts, probed, expected.logged_errors),
        *libraries.check(facts),
        *system.check(facts),
        *master_keys.check(facts, expected.tokens),
        *host.missing_keys(facts, expected.certificates),
    ]


def _of_endpoint(endpoint: Probed, facts: Facts) -> List[Finding]:
    """A site whose adoption is pending still signs with its key file, as it is meant to."""
    waiting = " ".join(each["change"] for each in facts["services"]["pending"]) if "services" in facts else ""
    is_pending = f"/sites/{endpoint['name'].partition('/')[0]}.conf" in waiting
    return [each for each in endpoints.check(endpoint) if not (is_pending and each["id"] == "token-bypassed")]
