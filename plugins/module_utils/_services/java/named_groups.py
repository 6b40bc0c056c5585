# SPDX-License-Identifier: GPL-3.0-or-later
"""A JVM's key exchange groups. JSSE skips a name that it lacks, so the JDK itself has the last word."""

from typing import Dict, List, Optional

from ..._base import tls_groups
from ..._base.errors import HostError
from ..._base.parsers import java_properties
from ..._base.shapes import Record
from ..._hardware import openssl
from ..._keys.certificates import installed
from ..._system import disk
from . import jdks

PROPERTY = "jdk.tls.namedGroups"
SYSTEM_POLICIES = (jdks.SYSTEM_POLICY, "/etc/crypto-policies/back-ends/javasystem.config")
OPTIONS: Dict[str, Record] = {
    "names": {"type": "list", "elements": "str", "required": True, "choices": list(tls_groups.USABLE)},
    "is_own": {"type": "bool", "default": False},
    "is_default": {"type": "bool", "default": False},
    "needs_curve": {"type": "bool", "default": True},
}


def option(wanted: Record, jdk: jdks.Jdk, certificate: Optional[str]) -> List[str]:
    """Empty where the system's policy allows none of a named policy's curves."""
    allowed = _allowed(jdk)
    names = tls_groups.fitted(wanted["names"], allowed, wanted["is_own"])
    if not set(names) & set(tls_groups.CURVES if wanted["needs_curve"] else tls_groups.USABLE):
        if not wanted["is_own"]:
            return []
        raise HostError(
            f"Of zlinux_tls_groups, the Java in {jdk.home}, FIPS mode and the crypto policy leave "
            f"{', '.join(names) or 'none'}. Add a curve that they allow: {', '.join(allowed)}."
        )
    # Before TLS 1.3, JSSE serves an EC key only if its curve is listed.
    chain = installed.chain(certificate) if certificate and wanted["needs_curve"] else []
    curve = tls_groups.CURVE_OF_KEY.get(chain[0].public_key.spec) if chain else None
    names += [curve] if curve and curve in allowed and curve not in names else []
    return [f"-D{PROPERTY}={','.join(names)}"]


def _allowed(jdk: jdks.Jdk) -> List[str]:
    """What a policy switches off through jdk.tls.disabledAlgorithms stays off whatever is listed."""
    allowed = tls_groups.FIPS_APPROVED if openssl.fips_mode() else tls_groups.USABLE
    policies = [java_properties.parse(disk.read_text(path) or "") for path in SYSTEM_POLICIES]
    limits = [tls_groups.listed(each[PROPERTY]) for each in policies if each.get(PROPERTY)]
    # IBM's own JSSE has no hybrid group, and is not known to skip one.
    limits += [[*tls_groups.CURVES, *tls_groups.FINITE_FIELDS]] if jdk.vendor == "ibm" else []
    return [name for name in allowed if all(name in limit for limit in limits)]
