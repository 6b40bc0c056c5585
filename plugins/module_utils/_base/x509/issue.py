# SPDX-License-Identifier: GPL-3.0-or-later
"""Writing a self-signed certificate or a request, for a key that only its store can sign with."""

import hashlib
import ipaddress
import os
import re
import time
from typing import Callable, Dict, List, NamedTuple, Optional, Sequence, Union

from ..errors import HostError
from . import certificates, der
from .certificates import Certificate, Request
from .keys import PublicKey

DIGESTS = {"sha256": "2.16.840.1.101.3.4.2.1", "sha384": "2.16.840.1.101.3.4.2.2", "sha512": "2.16.840.1.101.3.4.2.3"}
CLOCK_SKEW_SECONDS = 300
LONGEST_NAME_PART = {"C": 2, "ST": 128, "L": 128, "O": 64, "OU": 64, "CN": 64}
HOST_NAME = re.compile(r"(\*\.)?([a-z0-9_]([a-z0-9_-]{0,61}[a-z0-9])?)(\.[a-z0-9_]([a-z0-9_-]{0,61}[a-z0-9])?)*")

Signer = Callable[[bytes, str], bytes]  # (message, digest name) -> signature as X.509 carries it


class Identity(NamedTuple):
    """What a certificate is to say about its owner."""

    names: List[str]
    subject: der.Node
    digest: str
    other_names: bytes = b""

    def matches(self, issued: Union[Certificate, Request]) -> bool:
        own = sorted(self.names), certificates.name_parts(self.subject), self.digest
        return own == (sorted(issued.names), certificates.name_parts(issued.subject), issued.digest)


def identity(
    names: Sequence[str],
    subject: Optional[Dict[str, str]],
    digest: str,
    following: Optional[Certificate] = None,
    by_acme: bool = False,
) -> Identity:
    """What is not declared is kept from the certificate that it is `following`."""
    plain = list(dict.fromkeys(plain_name(name) for name in names)) or _names_of(following)
    parts = _checked_parts(subject or {})
    earlier = certificates.name_parts(following.subject).get("CN") if following else None
    # An ACME CA takes the common name for one more host name to validate.
    fitting = [each for each in plain if len(each) <= LONGEST_NAME_PART["CN"] and not (by_acme and is_address(each))]
    if by_acme and parts.get("CN", "").lower() not in ("", *fitting):
        raise HostError("With `issuer: acme`, the subject's CN must be one of the host names in `names`.")
    is_free_text = following and earlier and not by_acme and earlier.lower() not in _names_of(following)
    keeps_common_name = bool(earlier and (is_free_text or earlier.lower() in fitting))
    common = {"CN": str(earlier)} if keeps_common_name else {"CN": fitting[0]} if fitting else {}
    if parts or not following:
        encoded = _name({**common, **parts})
    elif keeps_common_name or (following.subject.body and not earlier):
        encoded = following.subject.whole
    else:
        others = [each.whole for each in following.subject.children if not _is_common_name(each)]
        encoded = der.sequence(*others, der.read(_name(common)).body)
    other_names = following.other_names if following and not (names or by_acme) else b""
    return Identity(plain, der.read(encoded), digest, other_names)


def _names_of(certificate: Optional[Certificate]) -> List[str]:
    """An old certificate has its one name as its common name."""
    if not certificate or certificate.names:
        return list(certificate.names) if certificate else []
    common = certificates.name_parts(certificate.subject).get("CN", "").lower()
    return [common] if HOST_NAME.fullmatch(common) else []


def _is_common_name(group: der.Node) -> bool:
    return any(pair.children[0].oid == certificates.NAME_PARTS["CN"] for pair in group.children)


def _checked_parts(subject: Dict[str, str]) -> Dict[str, str]:
    parts = {str(part).upper(): str(value) for part, value in subject.items()}
    for part, value in parts.items():
        if part not in LONGEST_NAME_PART:
            raise HostError(f"{part!r} cannot be part of a subject. Use {', '.join(LONGEST_NAME_PART)}.")
        if part == "C" and not re.fullmatch("[A-Z]{2}", value):
            raise HostError(f"The subject's C must be a two-letter country code in quotes, not {value!r}.")
        if not value.isprintable() or not 0 < len(value) <= LONGEST_NAME_PART[part]:
            raise HostError(f"The subject's {part} must be 1 to {LONGEST_NAME_PART[part]} printable characters.")
    return parts


def own_subject(owner: Identity) -> der.Node:
    """A certificate's issuer needs a name, even if no host name is short enough for a common name."""
    return owner.subject if owner.subject.body else der.read(_name({"OU": owner.names[0][: LONGEST_NAME_PART["OU"]]}))


def plain_name(name: str) -> str:
    """A host name or address in the form that certificates carry."""
    name = name.strip()
    try:
        return str(ipaddress.ip_address(name))
    except ValueError:
        pass
    plain = name.lower().rstrip(".")
    if len(plain) > 253 or not HOST_NAME.fullmatch(plain):
        raise HostError(f"{name!r} is not a host name or IP address. Write an international name in its xn-- form.")
    return plain


def is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def self_signed(owner: Identity, key: PublicKey, days: int, sign: Signer) -> Certificate:
    now = time.time()
    signed = der.sequence(
        der.element(der.CONTEXT, der.integer(2)),
        der.integer(int.from_bytes(os.urandom(16), "big") | 1 << 127),
        _algorithm(key, owner.digest),
        own_subject(owner).whole,
        der.sequence(_moment(now - CLOCK_SKEW_SECONDS), _moment(now + days * 86400)),
        own_subject(owner).whole,
        key.encoded,
        der.element(der.CONTEXT | 3, der.sequence(_alternative_names(owner), *_server_extensions(key))),
    )
    return certificates.parse(_seal(signed, key, owner.digest, sign))


def request(owner: Identity, key: PublicKey, sign: Signer) -> str:
    extensions = der.element(der.SET, der.sequence(_alternative_names(owner, critical=not owner.subject.body)))
    extension_request = der.sequence(der.oid("1.2.840.113549.1.9.14"), extensions)
    signed = der.sequence(der.integer(0), owner.subject.whole, key.encoded, der.element(der.CONTEXT, extension_request))
    return der.to_pem("CERTIFICATE REQUEST", _seal(signed, key, owner.digest, sign))


def digest_info(message: bytes, digest: str) -> bytes:
    """What PKCS#1 v1.5 pads and signs."""
    algorithm = der.sequence(der.oid(DIGESTS[digest]), der.element(der.NULL))
    return der.sequence(algorithm, der.element(der.OCTET_STRING, hashlib.new(digest, message).digest()))


def _seal(signed: bytes, key: PublicKey, digest: str, sign: Signer) -> bytes:
    return der.sequence(signed, _algorithm(key, digest), der.bit_string(sign(signed, digest)))


def _algorithm(key: PublicKey, digest: str) -> bytes:
    parameters = der.element(der.NULL) if key.algorithm == "rsa" else b""
    return der.sequence(der.oid(certificates.SIGNATURES[key.algorithm, digest]), parameters)


def _name(subject: Dict[str, str]) -> bytes:
    def pair(part: str) -> bytes:
        value = der.element(der.PRINTABLE_STRING if part == "C" else der.UTF8_STRING, subject[part].encode())
        return der.element(der.SET, der.sequence(der.oid(certificates.NAME_PARTS[part]), value))

    return der.sequence(*(pair(part) for part in certificates.NAME_PARTS if part in subject))


def _moment(seconds: float) -> bytes:
    text = time.strftime("%Y%m%d%H%M%SZ", time.gmtime(seconds)).encode()
    return der.element(der.UTC_TIME, text[2:]) if text < b"2050" else der.element(der.GENERALIZED_TIME, text)


def _extension(oid: str, value: bytes, critical: bool = False) -> bytes:
    flag = der.element(der.BOOLEAN, b"\xff") if critical else b""
    return der.sequence(der.oid(oid), flag, der.element(der.OCTET_STRING, value))


def _alternative_names(owner: Identity, critical: bool = False) -> bytes:
    entries = [
        der.element(certificates.IP_ADDRESS, ipaddress.ip_address(name).packed)
        if is_address(name)
        else der.element(certificates.DNS_NAME, name.encode())
        for name in owner.names
    ]
    return _extension(certificates.ALTERNATIVE_NAMES, der.sequence(*entries, owner.other_names), critical)


def _server_extensions(key: PublicKey) -> List[bytes]:
    # digitalSignature, and for RSA keyEncipherment, after the count of unused bits.
    key_usage = der.element(der.BIT_STRING, b"\x05\xa0" if key.algorithm == "rsa" else b"\x07\x80")
    server_and_client = der.sequence(der.oid("1.3.6.1.5.5.7.3.1"), der.oid("1.3.6.1.5.5.7.3.2"))
    key_identifier = der.element(der.OCTET_STRING, hashlib.sha256(key.bits).digest()[:20])
    return [
        _extension("2.5.29.19", der.sequence(), critical=True),  # not a CA
        _extension("2.5.29.15", key_usage, critical=True),
        _extension("2.5.29.37", server_and_client),
        _extension("2.5.29.14", key_identifier),
    ]
