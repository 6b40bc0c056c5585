# SPDX-License-Identifier: GPL-3.0-or-later
"""GSKit builds every chain up to a self-signed root in its own database. It trusts nothing short of that. No I/O."""

from typing import Optional, Sequence

from ..._base.x509 import certificates
from ..._base.x509.certificates import Certificate


def missing_issuer(certificate: Certificate, signers: Sequence[Certificate]) -> Optional[str]:
    """The name of the CA at which its chain breaks off. None if it reaches a root."""
    reached = [certificate]
    for each in reached:
        # A cross-signed root has a self-signed twin.
        if any(it.self_signed and it.public_key == each.public_key for it in (each, *signers)):
            return None
        reached += [other for other in signers if certificates.is_issuer_named(each, other) and other not in reached]
    return certificates.name_text(reached[-1].issuer)


def why_not_presented(name: str, chain: Sequence[Certificate], signers: Sequence[Certificate]) -> Optional[str]:
    missing = missing_issuer(chain[0], [*chain[1:], *signers]) if chain else None
    return missing and (
        f"GSKit presents a certificate only if it has the whole chain, with the self-signed root. The chain of {name} "
        f"lacks {missing!r}. Add that CA's certificate, and any above it, to zlinux_ihs_signers."
    )
