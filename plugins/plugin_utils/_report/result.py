# SPDX-License-Identifier: GPL-3.0-or-later
"""One host's result. It is put together from named fields, never from a module's raw result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...module_utils._hardware import ap
from ...module_utils._ledger.records import now
from .._findings import cards as card_rules
from .._findings import endpoints as endpoint_rules
from .._findings import host as host_rules
from .._findings import libraries as library_rules
from .._findings import services as service_rules
from .._findings import system as system_rules
from .._findings.catalogue import SEVERITIES, Finding, finding

Record = dict[str, Any]

SCHEMA = 1
STATUSES = ("fail", "unreachable", "warn", "pass")
ENDPOINT_FIELDS = (
    *("name", "host", "port", "server_name", "expect", "verdict", "evidence", "reason"),
    *("handshakes", "failed_handshakes", "bursts", "counters", "bulk"),
    *("protocol", "suite", "protocols", "suites", "resumption", "certificate"),
)
TOKEN_FIELDS = ("type", "label", "model", "slot", "library", "condition", "flags")
LIBRARIES = {"ihs": "GSKit", **dict.fromkeys(("java", "liberty", "websphere"), "JSSE")}
TOKEN_TITLES = {
    "ica": "ICA token",
    "cca": "CCA token",
    "ep11": "EP11 token",
    "soft": "Soft token",
    "softhsm": "SoftHSM2",
}


@dataclass(frozen=True)
class Expectations:
    tokens: list[Record]
    expiry_days: int
    legacy_allowed: bool
    cards_kept_offline: Sequence[str] = ()


def verified(
    name: str, facts: Record, endpoints: list[Record], expectations: Expectations, changes: list[str]
) -> Record:
    findings = host_rules.check(facts, expectations.tokens)
    for endpoint in endpoints:
        findings += endpoint_rules.check(endpoint, expectations.expiry_days, expectations.legacy_allowed)
    findings += card_rules.check(facts, expectations.cards_kept_offline, service_rules.needs_clear_key_card(endpoints))
    findings += [*service_rules.check(facts, endpoints), *library_rules.check(facts), *system_rules.check(facts)]
    if not endpoints:
        findings.append(finding("nothing-to-probe", None, "The inventory declares no TLS endpoint for this host."))
    tokens = [token for token in facts["pkcs11"].get("tokens", []) if token["condition"] != "new"]
    return {
        **new(name, findings, changes=changes),
        "machine": {**facts["machine"], "openssl": facts["openssl"].get("version")},
        "hardware": {**facts["hardware"], "cpacf": facts.get("cpacf", {}).get("functions")},
        "hipersockets": system_rules.hipersockets(facts),
        "tokens": [{**_pick(token, TOKEN_FIELDS), "keys": sorted(token["keys"])} for token in tokens],
        "endpoints": [
            {
                **_pick(each, ENDPOINT_FIELDS),
                "path": _path(each, facts),
                "offload": service_rules.classify_suites(each, facts),
            }
            for each in endpoints
        ],
    }


def failed(name: str, message: str, unreachable: bool, changes: list[str]) -> Record:
    result = new(name, [finding("host-unreachable" if unreachable else "run-failed", None, message)], changes=changes)
    return {**result, "status": "unreachable"} if unreachable else result


def add_findings(result: Record, more: list[Finding]) -> None:
    findings = sorted([*result["findings"], *more], key=lambda each: SEVERITIES.index(str(each["severity"])))
    worst = findings[0]["severity"] if findings else None
    result["findings"] = findings
    if result["status"] != "unreachable":
        result["status"] = {"error": "fail", "warning": "warn"}.get(worst or "", "pass")


def new(name: str, findings: list[Finding], **fields: Any) -> Record:
    result: Record = {
        "schema": SCHEMA,
        "name": name,
        "generated": now(),
        "status": "pass",
        "machine": None,
        "hardware": None,
        "tokens": [],
        "endpoints": [],
        "findings": [],
        "changes": [],
        **fields,
    }
    add_findings(result, findings)
    return result


def _pick(record: Record, fields: tuple[str, ...]) -> Record:
    return {field: record[field] for field in fields}


def _step(layer: str, name: str, detail: str, state: str) -> Record:
    """`state` is proved, configured, unknown, absent or broken."""
    return {"layer": layer, "name": name, "detail": detail, "state": state}


def _path(endpoint: Record, facts: Record) -> list[Record]:
    """From the service to the hardware, with how much is known of each step."""
    verdict, token = endpoint["verdict"], endpoint["token"]
    service = service_rules.service_of(endpoint, facts)
    serving = "broken" if verdict == "down" else "proved" if endpoint["certificate"] else "unknown"
    token_signed = verdict == "token" or any(
        counter["place"] == "token" and counter["outcome"] == "tracked" for counter in endpoint["counters"]
    )
    through = "proved" if token_signed else "configured"
    steps = [_step("Service", service["unit"] if service else "Not managed here", f"port {endpoint['port']}", serving)]
    if service and service["interface"]:
        by_libica = any(each["source"] == "icastats" and each["outcome"] == "tracked" for each in endpoint["counters"])
        state = through if token else "proved" if by_libica else "configured"
        library = LIBRARIES.get(service.get("product", ""), f"OpenSSL {facts['openssl'].get('version')}")
        steps.append(_step("Interface", service["interface"], library, state))
    key = (endpoint["certificate"] or {}).get("key", "")
    if token:
        steps.append(
            _step("Key", TOKEN_TITLES.get(token["type"], token["type"]), f"{key} in {token['label']}".strip(), through)
        )
    elif endpoint["key_location"]:
        steps.append(_step("Key", "Key file", key, "configured"))
    else:
        steps.append(_step("Key", "Place not known", key, "unknown"))
    return [*steps, _hardware_step(endpoint, facts["hardware"])]


def _hardware_step(endpoint: Record, hardware: Record) -> Record:
    if endpoint["verdict"] == "hardware":
        rsa = endpoint["certificate"]["key"].startswith("rsa")
        modes = ("ep11",) if (endpoint["token"] or {}).get("type") == "ep11" else ap.CLEAR_KEY_MODES
        able = [card for card in hardware.get("cards", []) if ap.usable(card) and card["mode"] in modes]
        cards = ", ".join(f"{card['id']} {card['type']}" for card in able)
        if rsa:
            return _step("Hardware", "Crypto Express", f"usable: {cards}", "proved")
        return _step("Hardware", "CPACF" if endpoint["evidence"] == "pai" else "CPACF or a card", "ECDSA", "proved")
    if endpoint["verdict"] == "software":
        return _step("Hardware", "Not used", "the CPUs do the work", "broken")
    if hardware.get("ibm_z"):
        return _step("Hardware", "Not shown", "no counter sees this path", "unknown")
    return _step("Hardware", "No IBM Z hardware", f"this host is {hardware.get('architecture')}", "absent")
