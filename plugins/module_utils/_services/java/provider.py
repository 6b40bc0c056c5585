# SPDX-License-Identifier: GPL-3.0-or-later
"""The PKCS#11 provider's configuration, and its place among the security properties."""

import re
from typing import Dict, List, NamedTuple, Optional

from ..._base.errors import HostError
from ..._base.parsers import java_properties
from ..._keys.pkcs11.token import Token
from .jdks import Jdk

# Signing alone. A SunPKCS11 that stands first and also offers ciphers, digests or key agreement fails every handshake.
SIGNING = ["CKM_RSA_PKCS", "CKM_RSA_PKCS_PSS", *(f"CKM_SHA{bits}_RSA_PKCS_PSS" for bits in (256, 384, 512))]
# IBM's provider is told what to leave out. These are from IBM's paper of 2013.
IBM_LEAVES_OUT = [
    *("CKM_MD5", "CKM_SHA_1", "CKM_MD5_HMAC", "CKM_SHA_1_HMAC"),
    *("CKM_SSL3_MASTER_KEY_DERIVE", "CKM_SSL3_KEY_AND_MAC_DERIVE", "CKM_SSL3_PRE_MASTER_KEY_GEN"),
]
CONFIGURED_PKCS11 = re.compile(r"\S*(SunPKCS11|IBMPKCS11Impl)\s+\S.*")


class Provider(NamedTuple):
    jdk: Jdk
    suffix: str

    @property
    def is_ibm(self) -> bool:
        return self.jdk.vendor == "ibm"

    @property
    def name(self) -> str:
        return f"{'IBMPKCS11Impl' if self.is_ibm else 'SunPKCS11'}-{self.suffix}"

    @property
    def keystore_type(self) -> str:
        """With the plain type PKCS11, a server makes a provider of its own, which fails on current Java."""
        return "PKCS11IMPLKS" if self.is_ibm else f"PKCS11-{self.suffix}"

    def entry(self, config: str) -> str:
        if self.is_ibm:
            return f"com.ibm.crypto.pkcs11impl.provider.IBMPKCS11Impl {config}"
        return f"{'sun.security.pkcs11.' if self.jdk.major < 9 else ''}SunPKCS11 {config}"

    def config(self, token: Token, mode: str, mechanisms: Optional[List[str]], shared: bool) -> str:
        for name in mechanisms or []:
            if not re.fullmatch(r"CKM_[A-Z0-9_]+", name):
                raise HostError(f"{name!r} is not the name of a PKCS#11 mechanism, such as CKM_RSA_PKCS.")
        lines = ["# Managed by zlinux.crypto", f"name = {self.suffix}", f"library = {token.library}"]
        lines.append(f"slot = {token.info.slot}")
        if self.is_ibm:
            listed = ("enabledMechanisms", mechanisms) if mechanisms else ("disabledMechanisms", IBM_LEAVES_OUT)
        else:
            usual = [*SIGNING, *(["CKM_ECDSA"] if mode == "token" else [])]
            listed = ("enabledMechanisms", [*(mechanisms or usual), "KeyStore"])
            # Or every Java program of a user outside the token's group would fail, keytool included.
            lines += ["handleStartupErrors = ignoreAll"] if shared else []
        lines += [f"{listed[0]} = {{", *(f"  {name}" for name in listed[1]), "}"]
        if mode == "accelerate" and not self.is_ibm:
            # The key's copy lives in the JVM's own session, which has not logged in.
            lines += ["attributes(import, CKO_PRIVATE_KEY, *) = {", "  CKA_PRIVATE = false", "  CKA_SIGN = true", "}"]
        return "\n".join(lines) + "\n"


def arranged(properties: Dict[str, str], prefix: str, entry: Optional[str], first: bool) -> Dict[str, Optional[str]]:
    """The whole list without gaps, with `entry` or else without PKCS#11. None marks a number that falls free."""
    old = java_properties.numbered(properties, prefix)
    if entry:
        others = [each for each in old.values() if each != entry]
        listed = [entry, *others] if first else [*others, entry]
    else:
        # The FIPS list's own SunPKCS11 is NSS, which does all of its cryptography.
        listed = [each for each in old.values() if not CONFIGURED_PKCS11.fullmatch(each) or "nss" in each]
    wanted: Dict[str, Optional[str]] = {f"{prefix}{number}": each for number, each in enumerate(listed, 1)}
    return {**{f"{prefix}{number}": None for number in old}, **wanted}
