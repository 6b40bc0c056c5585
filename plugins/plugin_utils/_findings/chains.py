# SPDX-License-Identifier: GPL-3.0-or-later
"""Rules about a served chain and its certificate's age."""

import contextlib
import time
from collections.abc import Iterator

from ...module_utils._base.probed import Probed
from ...module_utils._base.x509 import certificates
from ...module_utils._rules.catalogue import Finding, finding

# ansible-core depends on it. Only ansible-test's import check runs without.
with contextlib.suppress(ImportError):
    from cryptography import x509
    from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm


def check(endpoint: Probed, trusted_pem: str | None) -> Iterator[Finding]:
    """Without the CAs that clients trust, only what is installed and not served is known to be missing."""
    served = certificates.from_pem(endpoint["chain"] or "")
    if not served:
        return
    if trusted_pem:
        top = _dead_end(served, certificates.from_pem(trusted_pem))
        if top:
            seen = (
                f"No valid certificate of {certificates.name_text(top.issuer)} is served, "
                "and zlinux_verify_ca_file has none."
            )
            yield finding("chain-incomplete", endpoint["name"], seen)
    elif served[0].fingerprint == endpoint["expected_certificate"]:
        missing = set(endpoint["installed_chain"] or []) - {each.fingerprint for each in served}
        if missing:
            yield finding(
                "chain-incomplete", endpoint["name"], f"{len(missing)} installed intermediates are not served."
            )


def _dead_end(
    served: list[certificates.Certificate], trusted: list[certificates.Certificate]
) -> certificates.Certificate | None:
    """The last certificate that a client can reach in the chain. None if it reaches a trusted CA."""
    reached = served[:1]
    for each in reached:
        if each in trusted or any(_has_issued(other, each) for other in trusted):
            return None
        reached += [other for other in served if other not in reached and _has_issued(other, each)]
    return reached[-1]


def _has_issued(issuer: certificates.Certificate, certificate: certificates.Certificate) -> bool:
    if not (certificates.is_issuer_named(certificate, issuer) and issuer.not_before <= time.time() <= issuer.not_after):
        return False
    try:
        child, parent = (x509.load_der_x509_certificate(each.encoded) for each in (certificate, issuer))
        child.verify_directly_issued_by(parent)
    except InvalidSignature:
        return False
    except (ValueError, TypeError, UnsupportedAlgorithm):  # a form of name or signature that OpenSSL's clients accept
        return True
    return True
