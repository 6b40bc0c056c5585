# SPDX-License-Identifier: GPL-3.0-or-later
"""What a key file holds beside its key, which removing the file would lose."""

import re
from typing import Collection, List, Optional

from ..._base.x509 import certificates
from ..._base.x509.keys import PublicKey
from . import sources

# `openssl rsa -text` and `openssl ec -text` write the key once more, as numbers.
FIELDS = r"modulus|\w+Exponent|prime\d|exponent\d|coefficient|priv|pub|ASN1 OID|NIST CURVE"
KEY_AS_TEXT = re.compile(rf"(?m)^(RSA )?Private-Key: \(.*\n((({FIELDS}):.*| +[0-9a-f:]+\r?)$\n?)*")
# What OpenSSL writes before a key, and comments.
ABOUT_THE_KEY = re.compile(
    r"-----BEGIN EC PARAMETERS-----[^-]*-----END EC PARAMETERS-----"
    r"|^(Bag|Key) Attributes.*(\n[ \t].*)*|^[ \t]*#.*|\ufeff",
    re.MULTILINE,
)
# Java's mark on a certificate that a store trusts, without and with OpenSSL's name for it.
TRUSTED = re.compile(r"2\.16\.840\.1\.113894\.746875\.1\.1|Trusted key usage")


def without_key(text: str) -> Optional[str]:
    """What stays of a PEM file, such as certificates and DH parameters. None if the whole file goes."""
    if "-----BEGIN" not in text:
        return None
    rest = sources.PRIVATE_KEY.sub("", KEY_AS_TEXT.sub("", text))
    return rest if ABOUT_THE_KEY.sub("", rest).strip() else None


def beyond_pem_key(text: str) -> List[str]:
    """What can neither go with the key nor stay without it."""
    count, rest = len({"".join(each.group().split()) for each in sources.PRIVATE_KEY.finditer(text)}), without_key(text)
    others = [_counted(count - 1, "other private key")] if count > 1 else []
    return others + (["text that is not PEM"] if rest and "-----BEGIN" not in rest else [])


def beyond_pkcs12_key(entries: str, outline: str, key: PublicKey, in_token: Collection[bytes]) -> List[str]:
    """`entries` and `outline` are what `openssl pkcs12 -info` prints on its two outputs."""
    found = []
    for entry in entries.split("Bag Attributes"):
        for each in certificates.from_pem(entry):
            subject = certificates.name_text(each.subject)
            if TRUSTED.search(entry):
                found.append(f"the trusted certificate {subject!r}")
            elif each.encoded not in in_token and each.public_key != key:
                found.append(f"the certificate {subject!r}")
    count = len(re.findall(r"(?m)^(Secret bag|Warning unsupported bag type)", outline))
    return found + ([_counted(count, "secret key or other item")] if count else [])


def _counted(count: int, what: str) -> str:
    return f"{count} {what}{'s' if count > 1 else ''}"
