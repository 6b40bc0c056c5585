# SPDX-License-Identifier: GPL-3.0-or-later
"""The metrics of one look at the host. What could not be read has no sample, and is never a zero."""

import itertools
from collections import Counter
from typing import Dict, Iterator, List, Optional, Tuple

from ..._base import master_keys, token_types
from ..._base.facts import Activity
from ..._base.probed import Probed
from ..._base.shapes import Record
from ..._base.x509.certificates import seconds_of
from ..._hardware import ap
from ..._proof.proof import REMOTE, VERDICTS
from ..._rules import host
from ..._rules import master_keys as master_key_rules
from ..._rules.catalogue import SEVERITIES
from ..._rules.endpoints import token_signed
from . import exposition
from .examination import Examined
from .exposition import Sample

WAITING = "waiting"
HELPS = {
    "card_online": "Whether the Crypto Express card can take a request.",
    "card_kept_offline": "Whether the inventory declares the card offline, or it is masked for KVM guests.",
    "card_requests_total": "Requests to the card, from all programs.",
    "queue_online": "Whether this domain of the card can take a request.",
    "queue_kept_offline": "Whether the inventory declares the queue or its card offline, or it is masked.",
    "queue_requests_total": "Requests to this domain of the card.",
    "queue_pending_requests": "Requests that wait for the queue or for its answer.",
    "libica_operations_total": "Operations that libica ran in hardware or in software, for all users.",
    "cpacf_signatures_total": "ECDSA signatures that CPACF counted.",
    "token_signatures_total": "Private-key operations that openCryptoki counted in the token, for all users.",
    "token_ready": "Whether the declared token is there and set up, and its user PIN is not locked.",
    "token_pin_flag": "Whether the token shows this flag for failed logins.",
    "master_key_valid": "Whether the queue, which a token uses, has a valid master key of this type.",
    "master_key_info": "The pattern of a master key that a token uses, with the group of hosts that must share it.",
    "master_keys_agree": "Whether the token's queues have one master key, which is the pinned one and wraps its keys.",
    "certificate_not_before_timestamp_seconds": "When the served or installed certificate became valid.",
    "certificate_not_after_timestamp_seconds": "When the served or installed certificate expires.",
    "endpoint_verdict": "Whether this is where the endpoint's private-key operation runs.",
    "endpoint_below_expectation": "Whether the evidence refutes the verdict that the inventory expects.",
    "endpoint_key_in_token": "Whether the endpoint serves a key of a token, and is not shown to bypass that token.",
    "endpoint_failed_handshakes": "Handshakes of the last probe that failed.",
    "finding": "A finding, as zlinux-crypto check prints it.",
    "findings": "The number of findings.",
    "monitor_last_run_timestamp_seconds": "When these metrics were read.",
    "monitor_interval_seconds": "The time between two readings.",
    "monitor_cpu_seconds": "Processor time of the last reading, with the programs that it ran.",
}


def render(examined: Examined, now: float, cpu_seconds: float) -> str:
    own = [
        Sample("monitor_last_run_timestamp_seconds", round(now)),
        Sample("monitor_interval_seconds", examined.settings["interval"]),
        Sample("monitor_cpu_seconds", round(cpu_seconds, 3)),
    ]
    parts = (_cards, _libraries, _tokens, _master_keys, _certificates, _endpoints, _findings)
    return exposition.render(itertools.chain(*(part(examined) for part in parts), own), HELPS)


def _cards(examined: Examined) -> Iterator[Sample]:
    kept_offline = examined.settings["cards_kept_offline"]
    for card in examined.facts["hardware"]["cards"] if "hardware" in examined.facts else []:
        labels: Dict[str, object] = {"card": card["id"], "type": card["type"], "mode": card["mode"]}
        kept = {
            each["domain"]: each["masked"]
            or bool({card["id"], ap.queue_name(card["id"], each["domain"])} & set(kept_offline))
            for each in card["queues"]
        }
        if ap.usable(card) or (_is_read(card) and (card["status"] != "online" or all(map(_is_read, card["queues"])))):
            yield Sample("card_online", ap.usable(card), labels)
        yield Sample(
            "card_kept_offline", card["masked"] or card["id"] in kept_offline or set(kept.values()) == {True}, labels
        )
        if card["request_count"] is not None:
            yield Sample("card_requests_total", card["request_count"], labels)
        for queue in card["queues"]:
            labels = {"card": card["id"], "queue": ap.queue_name(card["id"], queue["domain"])}
            if _is_read(card) and _is_read(queue):
                yield Sample("queue_online", ap.usable(card) and queue["status"] == "online", labels)
            yield Sample("queue_kept_offline", kept[queue["domain"]], labels)
            if queue["request_count"] is not None:
                yield Sample("queue_requests_total", queue["request_count"], labels)
            if queue["pending"] is not None and queue["waiting"] is not None:
                yield Sample("queue_pending_requests", queue["pending"] + queue["waiting"], labels)


def _is_read(device: Activity) -> bool:
    """A device without a driver has no status, and is known to take no request."""
    return device["status"] is not None or device["driver"] is None


def _libraries(examined: Examined) -> Iterator[Sample]:
    users = examined.facts["libica"]["users"] if "libica" in examined.facts else []
    for function in sorted({name for user in users for name in user["functions"]}):
        for place in ("hardware", "software"):
            total = sum(user["functions"].get(function, {}).get(place) or 0 for user in users)
            yield Sample("libica_operations_total", total, {"function": function, "place": place})
    if examined.counters.get("pai"):
        yield Sample("cpacf_signatures_total", sum(examined.counters["pai"].values()))


def _tokens(examined: Examined) -> Iterator[Sample]:
    tokens = examined.facts["pkcs11"]["tokens"] if "pkcs11" in examined.facts else []
    for declared in (each for each in examined.settings["tokens"] if not host.is_unread(examined.facts, each)):
        is_ready = any(host.is_declared_as(each, declared) and each["condition"] == "ready" for each in tokens)
        yield Sample("token_ready", is_ready, {"name": declared["name"]})
    for token in (each for each in tokens if each["condition"] != "new"):
        labels = {"token": token["label"], "type": token["type"], "slot": token["slot"]}
        for pin, flag in itertools.product(("user", "so"), host.PIN_FINDINGS):
            is_set = f"{pin.upper()}_PIN_{flag}" in token["flags"]
            yield Sample("token_pin_flag", is_set, {**labels, "pin": pin, "flag": flag.lower()})
        if "pkcsstats" in examined.counters and "pkcsstats" in token_types.of(token["type"]).counters:
            for algorithm in ("rsa", "ec"):
                counted = examined.counters["pkcsstats"].items()
                total = sum(count for each, count in counted if (each.slot, each.work) == (token["slot"], algorithm))
                yield Sample("token_signatures_total", total, {**labels, "algorithm": algorithm})


def _master_keys(examined: Examined) -> Iterator[Sample]:
    found = examined.facts.get("master_keys")
    for token in master_key_rules.needed(found, examined.settings["tokens"]) if found else []:
        queues = [each for each in (found["queues"] if found else []) if each["name"] in token["apqns"]]
        for kind in token_types.of(token["type"]).master_keys:
            for queue in (each for each in queues if master_keys.state(each, kind)):
                yield Sample(
                    "master_key_valid", bool(master_keys.pattern(queue, kind)), {"queue": queue["name"], "key": kind}
                )
            for pattern in master_keys.holders(queues, kind):
                group = examined.settings["master_key_group"]
                yield Sample("master_key_info", 1, {"group": group, "key": kind, "pattern": pattern})
        if found and not found["open_changes"] and any(master_keys.holders(queues, it) for it in master_keys.DIGITS):
            faults = list(master_key_rules.of_token(token, queues))
            # Two answers can show a difference, but it takes all of them to show agreement.
            if faults or all(any(master_keys.state(each, kind) for kind in each["keys"]) for each in queues):
                yield Sample("master_keys_agree", not faults, {"slot": token["slot"], "type": token["type"]})


def _certificates(examined: Examined) -> Iterator[Sample]:
    """One that is served stands under its endpoint, and any other under its own name."""
    served: List[Tuple[str, Record]] = [
        (each["name"], dict(each["certificate"])) for each in examined.endpoints if each["certificate"]
    ]
    names = {each["fingerprint"]: name for name, each in examined.certificates.items()}
    unserved = set(names) - {each["fingerprint"] for _endpoint, each in served}
    installed = [("", each) for each in examined.certificates.values() if each["fingerprint"] in unserved]
    for endpoint, certificate in [*served, *installed]:
        labels: Dict[str, object] = {"certificate": names.get(certificate["fingerprint"]), "endpoint": endpoint}
        yield Sample("certificate_not_before_timestamp_seconds", seconds_of(certificate["not_before"]), labels)
        yield Sample("certificate_not_after_timestamp_seconds", seconds_of(certificate["not_after"]), labels)


def _endpoints(examined: Examined) -> Iterator[Sample]:
    for endpoint in examined.endpoints:
        labels = {"endpoint": endpoint["name"], "port": endpoint["port"]}
        verdict = WAITING if endpoint["awaiting_certificate"] else endpoint["verdict"]
        own = {each["id"] for each in examined.findings if each["subject"] == endpoint["name"]}
        yield from (
            Sample("endpoint_verdict", each == verdict, {**labels, "verdict": each}) for each in (*VERDICTS, WAITING)
        )
        if endpoint["certificate"] or endpoint["failed_handshakes"]:
            yield Sample("endpoint_failed_handshakes", endpoint["failed_handshakes"], labels)
        if not endpoint["certificate"] or endpoint["stopped_by"] or endpoint["reason"] == REMOTE:
            continue
        if endpoint["expect"]:
            yield Sample(
                "endpoint_below_expectation", "below-expectation" in own, {**labels, "expect": endpoint["expect"]}
            )
        in_token = _is_in_token(examined, endpoint, endpoint["certificate"]["fingerprint"])
        if in_token is not None:
            yield Sample("endpoint_key_in_token", in_token, labels)


def _is_in_token(examined: Examined, endpoint: Probed, fingerprint: str) -> Optional[bool]:
    """None if the key may be in a token that could not be read."""
    # Under another certificate than the declared one, `token` may only be where the key should be.
    is_declared = endpoint["expected_certificate"] in (None, fingerprint)
    is_refuted = "token" in endpoint["refuted"]
    if token_signed(endpoint) or (endpoint["token"] and is_declared and not is_refuted):
        return True
    are_all_read = "pkcs11" in examined.facts and not examined.facts["pkcs11"]["problems"]
    return False if are_all_read or is_refuted else None


def _findings(examined: Examined) -> Iterator[Sample]:
    for each in examined.findings:
        yield Sample("finding", 1, {"id": each["id"], "subject": each["subject"], "severity": each["severity"]})
    counts = Counter(each["severity"] for each in examined.findings)
    yield from (Sample("findings", counts[severity], {"severity": severity}) for severity in SEVERITIES)
