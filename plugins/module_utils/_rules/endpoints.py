# SPDX-License-Identifier: GPL-3.0-or-later
"""Rules about one probed endpoint."""

from typing import Iterator, List

from .._base.probed import Probed
from .._base.x509 import certificates
from .catalogue import Finding, finding

RANK = {"down": 0, "software": 1, "token": 2, "hardware": 3}


def check(endpoint: Probed) -> List[Finding]:
    return [{**each, "subject": endpoint["name"]} for each in (*_verdict(endpoint), *_certificate(endpoint))]


def token_signed(endpoint: Probed) -> bool:
    tracked = (each["place"] for each in endpoint["counters"] if each["outcome"] == "tracked")
    return endpoint["verdict"] == "token" or "token" in tracked


def _verdict(endpoint: Probed) -> Iterator[Finding]:
    verdict, reason = endpoint["verdict"], endpoint["reason"]
    if endpoint["awaiting_certificate"]:
        yield finding("include-awaited" if endpoint.get("awaiting_line") else "certificate-awaited", None, reason)
    elif endpoint["stopped_by"]:
        yield finding("probe-stopped", None, reason)
    elif verdict == "down":
        yield finding("endpoint-down", None, f"Port {endpoint['port']}. {reason}")
    else:
        yield from _place(endpoint)
    if endpoint["failed_handshakes"] and endpoint["certificate"]:
        yield finding("handshakes-failing", None, f"{endpoint['failed_handshakes']} failed: {endpoint['error']}.")


def _place(endpoint: Probed) -> Iterator[Finding]:
    """Only what is refuted is an error, since an error undoes the run."""
    verdict, expected, reason = endpoint["verdict"], endpoint["expect"], endpoint["reason"]
    refutations = endpoint["refutations"]
    is_met = not expected or RANK.get(verdict, 0) >= RANK[expected] or (expected == "token" and token_signed(endpoint))
    is_refuted = not is_met and expected in refutations
    if is_refuted:
        yield finding("below-expectation", None, f"Expected {expected}, found {verdict}. {refutations[str(expected)]}")
    elif not is_met:
        yield finding(
            "unproven", None, f"Expected {expected}, which is neither proved nor refuted. {reason}", "warning"
        )
    elif verdict == "unproven" and not {"token", "hardware"} <= set(refutations):
        yield finding("unproven", None, reason)
    if "token" in refutations and not endpoint["key_location"] and verdict != "hardware":
        yield finding("key-outside-token", None, refutations["token"])
    if verdict == "software" and expected != "software" and not is_refuted:
        yield finding("signing-in-software", None, reason)
    served = endpoint["certificate"]
    is_own = served and served["fingerprint"] == endpoint["expected_certificate"]
    in_token = is_own and (endpoint["key_location"] or "").startswith("pkcs11:")
    if in_token and "token" in refutations and not (is_refuted and expected == "token"):
        yield finding("token-bypassed", None, refutations["token"])


def _certificate(endpoint: Probed) -> Iterator[Finding]:
    served = endpoint["certificate"]
    if not served:
        return
    if endpoint["expected_certificate"] not in (None, served["fingerprint"]):
        yield finding("wrong-certificate", None, f"It serves {served['subject']}, serial {served['serial']}.")
    elif endpoint["key_location"] and not endpoint["token"]:
        yield finding("key-in-file", None, f"The key is {endpoint['key_location']}.")
    if served["self_signed"]:
        yield finding("certificate-self-signed", None, f"Issued by {served['issuer']} to itself.")
    if endpoint["server_name"] and not certificates.covers(served["names"], endpoint["server_name"]):
        names = ", ".join(served["names"]) or "no host"
        yield finding("certificate-name-mismatch", None, f"It names {names}, and not {endpoint['server_name']}.")
    algorithm, _dash, size = served["key"].partition("-")
    if (algorithm == "rsa" and int(size) < 2048) or served["digest"] in certificates.WEAK_DIGESTS:
        yield finding("certificate-weak", None, f"The key is {served['key']}, the signature {served['digest']}.")
