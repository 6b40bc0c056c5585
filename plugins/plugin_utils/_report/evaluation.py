# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns a host's facts and probes into its findings, its endpoints' paths and its key inventory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...module_utils._base import token_types
from ...module_utils._base.facts import Facts
from ...module_utils._base.probed import Probed
from ...module_utils._base.shapes import Record
from ...module_utils._hardware import ap
from ...module_utils._rules import endpoints as endpoint_rules
from ...module_utils._rules import host as host_rules
from ...module_utils._rules import judging, lives
from ...module_utils._rules import services as service_rules
from ...module_utils._rules.catalogue import finding
from .._ciphers.groups import Groups
from .._declared.roles import LOGGED_ERRORS, SERVICES, Role
from .._findings import chains as chain_rules
from .._findings import fixes, fleet, post_quantum
from .._findings import leftovers as leftover_rules
from .._findings import suites as suite_rules
from . import key_inventory
from .result import ENDPOINT_FIELDS, HostResult, new

TOKEN_FIELDS = ("type", "label", "model", "slot", "library", "condition", "flags")


@dataclass(frozen=True)
class Expectations:
    tokens: list[Record]
    expiry_days: lives.Expiry
    legacy_allowed: bool
    cards_kept_offline: Sequence[str] = ()
    certificates: Sequence[Record] = ()
    declared: leftover_rules.Declared | None = None
    trusted_pem: str | None = None
    master_key_group: str | None = None
    needs_no_endpoint: bool = False  # what is declared was examined without one, as a database is
    declarations: key_inventory.Declarations | None = None
    groups: Groups = field(default_factory=Groups)
    service_roles: Mapping[str, Role] = field(default_factory=SERVICES.copy)

    @property
    def on_host(self) -> judging.Expected:
        return judging.Expected(
            self.tokens, self.certificates, self.expiry_days, self.cards_kept_offline, LOGGED_ERRORS
        )


def evaluate(
    name: str, gathered: Record, endpoints: list[Probed], expectations: Expectations, changes: list[str]
) -> HostResult:
    facts = host_rules.readable(gathered)
    findings = judging.findings(facts, endpoints, expectations.on_host)
    for endpoint in endpoints:
        findings += suite_rules.check(endpoint, facts, expectations.legacy_allowed)
        findings += chain_rules.check(endpoint, expectations.trusted_pem)
    by_name = {endpoint["name"]: endpoint for endpoint in endpoints}
    findings = [
        fixes.with_fitting_fix(each, by_name[each["subject"]], facts, expectations.service_roles)
        if each["subject"] in by_name
        else each
        for each in findings
    ]
    findings = fixes.with_fixes_of_causes(findings)
    findings += post_quantum.check(endpoints, facts, expectations.groups)
    findings += leftover_rules.check(facts, expectations.declared, expectations.service_roles)
    if not endpoints:
        severity = "info" if expectations.needs_no_endpoint else None
        findings.append(finding("nothing-to-probe", None, "No TLS endpoint of this host was probed.", severity))
    tokens = [token for token in facts["pkcs11"]["tokens"] if token["condition"] != "new"] if "pkcs11" in facts else []
    return {
        **new(name, findings, changes=changes),
        "machine": {**gathered["machine"], "openssl": _openssl_version(facts)},
        "hardware": {**gathered["hardware"], "cpacf": facts["cpacf"]["functions"] if "cpacf" in facts else None},
        "hipersockets": fleet.hipersockets(facts["qeth"]) if "qeth" in facts else [],
        "master_keys": fleet.master_key_summary(facts, expectations.tokens, expectations.master_key_group),
        "key_inventory": key_inventory.build(facts, endpoints, expectations.declarations),
        "tokens": [{**_pick(token, TOKEN_FIELDS), "keys": sorted(token["keys"])} for token in tokens],
        "endpoints": [_endpoint(each, facts, expectations.groups) for each in endpoints],
    }


def _pick(record: Mapping[str, object], fields: tuple[str, ...]) -> Record:
    return {name: record[name] for name in fields}


def _endpoint(endpoint: Probed, facts: Facts, groups: Groups) -> Record:
    offload = suite_rules.classify_suites(endpoint, facts)
    return {
        **_pick(endpoint, ENDPOINT_FIELDS),
        "path": _path(endpoint, facts),
        "offload": offload,
        "held_back_by": post_quantum.obstacles(endpoint, facts, groups),
    }


def _openssl_version(facts: Facts) -> str | None:
    return facts["openssl"]["version"] if "openssl" in facts else None


def _step(layer: str, name: str, detail: str, state: str) -> Record:
    """`state` is proved, configured, unknown, absent or broken."""
    return {"layer": layer, "name": name, "detail": detail, "state": state}


def _path(endpoint: Probed, facts: Facts) -> list[Record]:
    """From the service to the hardware, with how much is known of each step."""
    verdict, token = endpoint["verdict"], endpoint["token"]
    service = service_rules.service_of(endpoint, facts)
    is_down = verdict == "down" and not endpoint["awaiting_certificate"]
    serving = "broken" if is_down else "proved" if endpoint["certificate"] else "unknown"
    bypassed = token and "token" in endpoint["refuted"]
    through = "proved" if endpoint_rules.token_signed(endpoint) else "broken" if bypassed else "configured"
    unnamed = "Not managed here" if "services" in facts else "Not known"
    steps = [_step("Service", service["unit"] if service else unnamed, f"port {endpoint['port']}", serving)]
    if service and service["interface"]:
        by_libica = any(each["source"] == "icastats" and each["outcome"] == "tracked" for each in endpoint["counters"])
        state = through if token else "proved" if by_libica else "configured"
        library = service["traits"]["library"]
        version = _openssl_version(facts) if library == "OpenSSL" else None
        steps.append(_step("Interface", service["interface"], f"{library} {version}" if version else library, state))
    key = service_rules.key_of(endpoint)
    if token:
        title = token_types.of(token["type"]).title
        steps.append(_step("Key", title, f"{key} in {token['label']}".strip(), through))
    elif endpoint["key_location"]:
        steps.append(_step("Key", "Key file", key, "configured"))
    else:
        steps.append(_step("Key", "Place not known", key, "unknown"))
    return [*steps, _hardware_step(endpoint, facts)]


def _hardware_step(endpoint: Probed, facts: Facts) -> Record:
    if endpoint["verdict"] == "software":
        return _step("Hardware", "Not used", "signed in software", "broken")
    proved = endpoint["verdict"] == "hardware"
    if proved and endpoint["evidence"] != "cards" and not service_rules.key_of(endpoint).startswith("rsa"):
        return _step("Hardware", "CPACF" if endpoint["evidence"] == "pai" else "CPACF or a card", "ECDSA", "proved")
    if "hardware" not in facts:
        name, state = ("Crypto Express", "proved") if proved else ("Not known", "unknown")
        return _step("Hardware", name, "the cards could not be listed", state)
    if proved:
        modes = token_types.of(service_rules.token_type(endpoint)).card_modes or ap.CLEAR_KEY_MODES
        able = [card for card in facts["hardware"]["cards"] if ap.usable(card) and card["mode"] in modes]
        cards = ", ".join(f"{card['id']} {card['type']}" for card in able)
        return _step("Hardware", "Crypto Express", f"usable: {cards}", "proved")
    if facts["hardware"]["ibm_z"] and "hardware" in endpoint["refuted"]:
        return _step("Hardware", "Not used", "its counters did not rise", "broken")
    if facts["hardware"]["ibm_z"]:
        return _step("Hardware", "Not shown", "no counter shows it", "unknown")
    return _step("Hardware", "No IBM Z hardware", f"this host is {facts['hardware']['architecture']}", "absent")
