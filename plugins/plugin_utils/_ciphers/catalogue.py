# SPDX-License-Identifier: GPL-3.0-or-later
"""TLS cipher suites by code and by name, and what follows from a suite's name."""

import contextlib
import difflib
import re
from collections.abc import Container
from dataclasses import dataclass

from ...module_utils._base.probed import Probed
from .._errors import InputError, suggestion

# Code, IANA name, OpenSSL name. Suites that need a pre-shared key or a password are left out.
TABLE = """
0001 TLS_RSA_WITH_NULL_MD5 NULL-MD5
0002 TLS_RSA_WITH_NULL_SHA NULL-SHA
0003 TLS_RSA_EXPORT_WITH_RC4_40_MD5 EXP-RC4-MD5
0004 TLS_RSA_WITH_RC4_128_MD5 RC4-MD5
0005 TLS_RSA_WITH_RC4_128_SHA RC4-SHA
0008 TLS_RSA_EXPORT_WITH_DES40_CBC_SHA EXP-DES-CBC-SHA
0009 TLS_RSA_WITH_DES_CBC_SHA DES-CBC-SHA
000A TLS_RSA_WITH_3DES_EDE_CBC_SHA DES-CBC3-SHA
0016 TLS_DHE_RSA_WITH_3DES_EDE_CBC_SHA DHE-RSA-DES-CBC3-SHA
002F TLS_RSA_WITH_AES_128_CBC_SHA AES128-SHA
0032 TLS_DHE_DSS_WITH_AES_128_CBC_SHA DHE-DSS-AES128-SHA
0033 TLS_DHE_RSA_WITH_AES_128_CBC_SHA DHE-RSA-AES128-SHA
0034 TLS_DH_anon_WITH_AES_128_CBC_SHA ADH-AES128-SHA
0035 TLS_RSA_WITH_AES_256_CBC_SHA AES256-SHA
0038 TLS_DHE_DSS_WITH_AES_256_CBC_SHA DHE-DSS-AES256-SHA
0039 TLS_DHE_RSA_WITH_AES_256_CBC_SHA DHE-RSA-AES256-SHA
003A TLS_DH_anon_WITH_AES_256_CBC_SHA ADH-AES256-SHA
003B TLS_RSA_WITH_NULL_SHA256 NULL-SHA256
003C TLS_RSA_WITH_AES_128_CBC_SHA256 AES128-SHA256
003D TLS_RSA_WITH_AES_256_CBC_SHA256 AES256-SHA256
0040 TLS_DHE_DSS_WITH_AES_128_CBC_SHA256 DHE-DSS-AES128-SHA256
0041 TLS_RSA_WITH_CAMELLIA_128_CBC_SHA CAMELLIA128-SHA
0044 TLS_DHE_DSS_WITH_CAMELLIA_128_CBC_SHA DHE-DSS-CAMELLIA128-SHA
0045 TLS_DHE_RSA_WITH_CAMELLIA_128_CBC_SHA DHE-RSA-CAMELLIA128-SHA
0046 TLS_DH_anon_WITH_CAMELLIA_128_CBC_SHA ADH-CAMELLIA128-SHA
0067 TLS_DHE_RSA_WITH_AES_128_CBC_SHA256 DHE-RSA-AES128-SHA256
006A TLS_DHE_DSS_WITH_AES_256_CBC_SHA256 DHE-DSS-AES256-SHA256
006B TLS_DHE_RSA_WITH_AES_256_CBC_SHA256 DHE-RSA-AES256-SHA256
006C TLS_DH_anon_WITH_AES_128_CBC_SHA256 ADH-AES128-SHA256
006D TLS_DH_anon_WITH_AES_256_CBC_SHA256 ADH-AES256-SHA256
0084 TLS_RSA_WITH_CAMELLIA_256_CBC_SHA CAMELLIA256-SHA
0087 TLS_DHE_DSS_WITH_CAMELLIA_256_CBC_SHA DHE-DSS-CAMELLIA256-SHA
0088 TLS_DHE_RSA_WITH_CAMELLIA_256_CBC_SHA DHE-RSA-CAMELLIA256-SHA
0089 TLS_DH_anon_WITH_CAMELLIA_256_CBC_SHA ADH-CAMELLIA256-SHA
009C TLS_RSA_WITH_AES_128_GCM_SHA256 AES128-GCM-SHA256
009D TLS_RSA_WITH_AES_256_GCM_SHA384 AES256-GCM-SHA384
009E TLS_DHE_RSA_WITH_AES_128_GCM_SHA256 DHE-RSA-AES128-GCM-SHA256
009F TLS_DHE_RSA_WITH_AES_256_GCM_SHA384 DHE-RSA-AES256-GCM-SHA384
00A2 TLS_DHE_DSS_WITH_AES_128_GCM_SHA256 DHE-DSS-AES128-GCM-SHA256
00A3 TLS_DHE_DSS_WITH_AES_256_GCM_SHA384 DHE-DSS-AES256-GCM-SHA384
00A6 TLS_DH_anon_WITH_AES_128_GCM_SHA256 ADH-AES128-GCM-SHA256
00A7 TLS_DH_anon_WITH_AES_256_GCM_SHA384 ADH-AES256-GCM-SHA384
00BA TLS_RSA_WITH_CAMELLIA_128_CBC_SHA256 CAMELLIA128-SHA256
00BD TLS_DHE_DSS_WITH_CAMELLIA_128_CBC_SHA256 DHE-DSS-CAMELLIA128-SHA256
00BE TLS_DHE_RSA_WITH_CAMELLIA_128_CBC_SHA256 DHE-RSA-CAMELLIA128-SHA256
00BF TLS_DH_anon_WITH_CAMELLIA_128_CBC_SHA256 ADH-CAMELLIA128-SHA256
00C0 TLS_RSA_WITH_CAMELLIA_256_CBC_SHA256 CAMELLIA256-SHA256
00C3 TLS_DHE_DSS_WITH_CAMELLIA_256_CBC_SHA256 DHE-DSS-CAMELLIA256-SHA256
00C4 TLS_DHE_RSA_WITH_CAMELLIA_256_CBC_SHA256 DHE-RSA-CAMELLIA256-SHA256
00C5 TLS_DH_anon_WITH_CAMELLIA_256_CBC_SHA256 ADH-CAMELLIA256-SHA256
1301 TLS_AES_128_GCM_SHA256 TLS_AES_128_GCM_SHA256
1302 TLS_AES_256_GCM_SHA384 TLS_AES_256_GCM_SHA384
1303 TLS_CHACHA20_POLY1305_SHA256 TLS_CHACHA20_POLY1305_SHA256
1304 TLS_AES_128_CCM_SHA256 TLS_AES_128_CCM_SHA256
1305 TLS_AES_128_CCM_8_SHA256 TLS_AES_128_CCM_8_SHA256
C006 TLS_ECDHE_ECDSA_WITH_NULL_SHA ECDHE-ECDSA-NULL-SHA
C007 TLS_ECDHE_ECDSA_WITH_RC4_128_SHA ECDHE-ECDSA-RC4-SHA
C008 TLS_ECDHE_ECDSA_WITH_3DES_EDE_CBC_SHA ECDHE-ECDSA-DES-CBC3-SHA
C009 TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA ECDHE-ECDSA-AES128-SHA
C00A TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA ECDHE-ECDSA-AES256-SHA
C00E TLS_ECDH_RSA_WITH_AES_128_CBC_SHA ECDH-RSA-AES128-SHA
C00F TLS_ECDH_RSA_WITH_AES_256_CBC_SHA ECDH-RSA-AES256-SHA
C010 TLS_ECDHE_RSA_WITH_NULL_SHA ECDHE-RSA-NULL-SHA
C011 TLS_ECDHE_RSA_WITH_RC4_128_SHA ECDHE-RSA-RC4-SHA
C012 TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA ECDHE-RSA-DES-CBC3-SHA
C013 TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA ECDHE-RSA-AES128-SHA
C014 TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA ECDHE-RSA-AES256-SHA
C015 TLS_ECDH_anon_WITH_NULL_SHA AECDH-NULL-SHA
C018 TLS_ECDH_anon_WITH_AES_128_CBC_SHA AECDH-AES128-SHA
C019 TLS_ECDH_anon_WITH_AES_256_CBC_SHA AECDH-AES256-SHA
C023 TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256 ECDHE-ECDSA-AES128-SHA256
C024 TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA384 ECDHE-ECDSA-AES256-SHA384
C027 TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256 ECDHE-RSA-AES128-SHA256
C028 TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA384 ECDHE-RSA-AES256-SHA384
C02B TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256 ECDHE-ECDSA-AES128-GCM-SHA256
C02C TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384 ECDHE-ECDSA-AES256-GCM-SHA384
C02F TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256 ECDHE-RSA-AES128-GCM-SHA256
C030 TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384 ECDHE-RSA-AES256-GCM-SHA384
C050 TLS_RSA_WITH_ARIA_128_GCM_SHA256 ARIA128-GCM-SHA256
C051 TLS_RSA_WITH_ARIA_256_GCM_SHA384 ARIA256-GCM-SHA384
C052 TLS_DHE_RSA_WITH_ARIA_128_GCM_SHA256 DHE-RSA-ARIA128-GCM-SHA256
C053 TLS_DHE_RSA_WITH_ARIA_256_GCM_SHA384 DHE-RSA-ARIA256-GCM-SHA384
C056 TLS_DHE_DSS_WITH_ARIA_128_GCM_SHA256 DHE-DSS-ARIA128-GCM-SHA256
C057 TLS_DHE_DSS_WITH_ARIA_256_GCM_SHA384 DHE-DSS-ARIA256-GCM-SHA384
C05C TLS_ECDHE_ECDSA_WITH_ARIA_128_GCM_SHA256 ECDHE-ECDSA-ARIA128-GCM-SHA256
C05D TLS_ECDHE_ECDSA_WITH_ARIA_256_GCM_SHA384 ECDHE-ECDSA-ARIA256-GCM-SHA384
C060 TLS_ECDHE_RSA_WITH_ARIA_128_GCM_SHA256 ECDHE-ARIA128-GCM-SHA256
C061 TLS_ECDHE_RSA_WITH_ARIA_256_GCM_SHA384 ECDHE-ARIA256-GCM-SHA384
C072 TLS_ECDHE_ECDSA_WITH_CAMELLIA_128_CBC_SHA256 ECDHE-ECDSA-CAMELLIA128-SHA256
C073 TLS_ECDHE_ECDSA_WITH_CAMELLIA_256_CBC_SHA384 ECDHE-ECDSA-CAMELLIA256-SHA384
C076 TLS_ECDHE_RSA_WITH_CAMELLIA_128_CBC_SHA256 ECDHE-RSA-CAMELLIA128-SHA256
C077 TLS_ECDHE_RSA_WITH_CAMELLIA_256_CBC_SHA384 ECDHE-RSA-CAMELLIA256-SHA384
C09C TLS_RSA_WITH_AES_128_CCM AES128-CCM
C09D TLS_RSA_WITH_AES_256_CCM AES256-CCM
C09E TLS_DHE_RSA_WITH_AES_128_CCM DHE-RSA-AES128-CCM
C09F TLS_DHE_RSA_WITH_AES_256_CCM DHE-RSA-AES256-CCM
C0A0 TLS_RSA_WITH_AES_128_CCM_8 AES128-CCM8
C0A1 TLS_RSA_WITH_AES_256_CCM_8 AES256-CCM8
C0A2 TLS_DHE_RSA_WITH_AES_128_CCM_8 DHE-RSA-AES128-CCM8
C0A3 TLS_DHE_RSA_WITH_AES_256_CCM_8 DHE-RSA-AES256-CCM8
C0AC TLS_ECDHE_ECDSA_WITH_AES_128_CCM ECDHE-ECDSA-AES128-CCM
C0AD TLS_ECDHE_ECDSA_WITH_AES_256_CCM ECDHE-ECDSA-AES256-CCM
C0AE TLS_ECDHE_ECDSA_WITH_AES_128_CCM_8 ECDHE-ECDSA-AES128-CCM8
C0AF TLS_ECDHE_ECDSA_WITH_AES_256_CCM_8 ECDHE-ECDSA-AES256-CCM8
CCA8 TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256 ECDHE-RSA-CHACHA20-POLY1305
CCA9 TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256 ECDHE-ECDSA-CHACHA20-POLY1305
CCAA TLS_DHE_RSA_WITH_CHACHA20_POLY1305_SHA256 DHE-RSA-CHACHA20-POLY1305
"""

BROKEN = re.compile(r"NULL|EXPORT|RC4|DES|MD5|anon")
WEAK = re.compile(r"^TLS_RSA_|_CBC_|_CCM_8|_DSS_")
# Suites from the days of SSL 3.0 keep that prefix in JSSE and GSKit.
LAST_SSL3_CODE = 0x001B


@dataclass(frozen=True)
class Suite:
    code: int
    iana: str
    openssl: str

    @property
    def tls13(self) -> bool:
        return self.code >> 8 == 0x13

    @property
    def protocols(self) -> tuple[str, ...]:
        if self.tls13:
            return ("TLSv1.3",)
        return ("TLSv1.2", "TLSv1.1", "TLSv1") if self.iana.endswith(("_SHA", "_MD5")) else ("TLSv1.2",)

    @property
    def grade(self) -> str:
        """strong, weak (no forward secrecy, or no AEAD) or broken."""
        return "broken" if BROKEN.search(self.iana) else "weak" if WEAK.search(self.iana) else "strong"

    def serves(self, algorithm: str) -> bool:
        """Whether a server with an `rsa` or `ec` key can use it."""
        if "_ECDH_" in self.iana:  # needs a certificate for key agreement
            return False
        return self.tls13 or {"rsa": "_RSA_", "ec": "_ECDSA_"}[algorithm] in self.iana

    def name(self, naming: str) -> str | None:
        """None where that implementation does not have the suite."""
        classic = "SSL" + self.iana[3:] if self.code <= LAST_SSL3_CODE else self.iana
        in_java = not re.search(r"ARIA|CAMELLIA|CCM|anon", self.iana)
        gskit_lacks = r"ARIA|CAMELLIA|anon|_DHE_|_ECDH_|DES40" + ("" if self.tls13 else "|CCM")
        in_gskit = not re.search(gskit_lacks, self.iana)
        ibm = self.iana if self.tls13 or "CHACHA20" in self.iana else "SSL" + self.iana[3:]
        return {
            "iana": self.iana,
            "openssl": self.openssl,
            "jsse": classic if in_java else None,
            "ibm_jsse": ibm if in_java else None,
            "gskit": classic if in_gskit else None,
        }[naming]


NAMINGS = ("iana", "openssl", "jsse", "ibm_jsse", "gskit")
SUITES = [Suite(int(code, 16), iana, openssl) for code, iana, openssl in map(str.split, TABLE.strip().splitlines())]
BY_CODE = {suite.code: suite for suite in SUITES}
_BY_NAME = {
    name.upper(): suite
    for suite in SUITES
    for name in (suite.iana, "SSL" + suite.iana[3:], suite.openssl, f"0x{suite.code:04X}")
}


def named(name: str) -> Suite | None:
    """Takes any naming, in any letter case, or a code such as 0xC02F or 0xC0,0x2F."""
    key = re.sub(r",\s*0X", "", name.strip().upper())
    if key.startswith("TLS13-"):  # from the drafts of OpenSSL 1.1.1, and still in many a copied list
        key = "TLS" + key[len("TLS13") :].replace("-", "_")
    return _BY_NAME.get(re.sub("^EDH-", "DHE-", key))


def find(name: object, unwanted: Container[Suite] = ()) -> Suite:
    if suite := named(as_text(name)):
        return suite
    raise InputError(f"There is no cipher suite {name!r}.{_no_weaker(str(name).strip().upper(), unwanted)}")


def _no_weaker(typed: str, unwanted: Container[Suite]) -> str:
    """Suggests a 128-bit suite only if the name had 128, and a weak suite only for a typo in that suite's name."""
    able = [each for each in SUITES if each not in unwanted and ("_128_" not in each.iana or "128" in typed)]
    grades = {name: each.grade for each in able for name in (each.iana, each.openssl)}
    strong = [name for name, grade in grades.items() if grade == "strong"]
    slips = [name for name in difflib.get_close_matches(typed, grades, cutoff=0.9) if grades[name] == "weak"]
    return suggestion(typed, strong) or suggestion(typed, slips)


def as_text(name: object) -> str:
    if not isinstance(name, str):
        raise InputError(f"A cipher suite must be a name, or a code in quotes such as '0xC02F', not {name!r}.")
    return name


def iana_name(code: int) -> str:
    return BY_CODE[code].iana if code in BY_CODE else f"0x{code:04X}"


def grade_of(name: str) -> str:
    """A suite that is not in the catalogue is obscure or obsolete."""
    return _BY_NAME[name.upper()].grade if name.upper() in _BY_NAME else "weak"


def name_suites(endpoints: list[Probed]) -> None:
    """A probe knows only their codes, since the catalogue stays on the controller."""
    for endpoint in endpoints:
        endpoint["suites"] = endpoint["suites"] and {
            protocol: list(map(iana_name, codes)) for protocol, codes in endpoint["suites"].items()
        }
        with contextlib.suppress(InputError):
            endpoint["suite"] = endpoint["suite"] and find(endpoint["suite"]).iana
