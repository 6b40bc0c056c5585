# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading certificates and requests."""

import calendar
import functools
import hashlib
import ipaddress
import re
import time
from typing import Dict, List, NamedTuple, Optional, Sequence

from ..errors import ParseError
from ..probed import ServedCertificate
from . import der
from .keys import PublicKey

NAME_PARTS = {"C": "2.5.4.6", "ST": "2.5.4.8", "L": "2.5.4.7", "O": "2.5.4.10", "OU": "2.5.4.11", "CN": "2.5.4.3"}
ALTERNATIVE_NAMES = "2.5.29.17"
DNS_NAME, IP_ADDRESS = 0x82, 0x87

SIGNATURES = {
    ("rsa", "md5"): "1.2.840.113549.1.1.4",
    ("rsa", "sha1"): "1.2.840.113549.1.1.5",
    ("rsa", "sha256"): "1.2.840.113549.1.1.11",
    ("rsa", "sha384"): "1.2.840.113549.1.1.12",
    ("rsa", "sha512"): "1.2.840.113549.1.1.13",
    ("ec", "sha1"): "1.2.840.10045.4.1",
    ("ec", "sha256"): "1.2.840.10045.4.3.2",
    ("ec", "sha384"): "1.2.840.10045.4.3.3",
    ("ec", "sha512"): "1.2.840.10045.4.3.4",
}
WEAK_DIGESTS = ("md5", "sha1")
RSA_PSS = "1.2.840.113549.1.1.10"
PSS_DIGESTS = {
    "1.3.14.3.2.26": "sha1",
    **{f"2.16.840.1.101.3.4.2.{number}": f"sha{bits}" for number, bits in enumerate((256, 384, 512, 224), 1)},
}
# By the tag of a string. OpenSSL takes a TeletexString for Latin-1 too.
ENCODINGS = {der.BMP_STRING: "utf-16-be", 0x14: "latin-1", 0x1C: "utf-32-be"}
LABELS = ("CERTIFICATE", "X509 CERTIFICATE", "X.509 CERTIFICATE", "TRUSTED CERTIFICATE")


class Certificate(NamedTuple):
    encoded: bytes
    serial: der.Node
    issuer: der.Node
    subject: der.Node
    not_before: int
    not_after: int
    public_key: PublicKey
    names: List[str]
    digest: Optional[str]
    other_names: bytes = b""  # the encoded alternative names that are neither host names nor addresses

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.encoded).hexdigest()

    @property
    def self_signed(self) -> bool:
        return self.issuer.whole == self.subject.whole

    def describe(self) -> ServedCertificate:
        return {
            "subject": name_text(self.subject),
            "issuer": name_text(self.issuer),
            "self_signed": self.self_signed,
            "serial": f"{self.serial.number:x}",
            "names": list(self.names),
            "not_before": timestamp(self.not_before),
            "not_after": timestamp(self.not_after),
            "days_left": int((self.not_after - time.time()) // 86400),
            "key": self.public_key.spec,
            "digest": self.digest,
            "fingerprint": self.fingerprint,
            "key_fingerprint": self.public_key.fingerprint,
        }


class Request(NamedTuple):
    subject: der.Node
    public_key: PublicKey
    names: List[str]
    digest: Optional[str]


@functools.lru_cache(maxsize=256)  # one change meets the same few many times
def parse(encoded: bytes) -> Certificate:
    try:
        signed, algorithm, _signature = der.read(encoded).children
        fields = [field for field in signed.children if field.tag != der.CONTEXT]
        serial, _algorithm, issuer, validity, subject, public_key = fields[:6]
        not_before, not_after = (_seconds(moment) for moment in validity.children)
        extensions = [field.children[0] for field in fields[6:] if field.tag == der.CONTEXT | 3]
        key = PublicKey(public_key.whole)
        others = b"".join(each.whole for each in _alternatives(extensions) if each.tag not in (DNS_NAME, IP_ADDRESS))
        certificate = Certificate(
            encoded, serial, issuer, subject, not_before, not_after, key, _names(extensions), _digest(algorithm), others
        )
        certificate.describe()  # reads the parts that are decoded on demand
    except (IndexError, ValueError):
        raise ParseError("This is not a well-formed X.509 certificate.") from None
    return certificate


def parse_request(encoded: bytes) -> Request:
    try:
        signed, algorithm, _signature = der.read(encoded).children
        _version, subject, public_key, attributes = signed.children
        extensions = [attribute.children[1].children[0] for attribute in attributes.children]
        return Request(subject, PublicKey(public_key.whole), _names(extensions), _digest(algorithm))
    except (IndexError, ValueError):
        raise ParseError("This is not a certificate request that zlinux.crypto wrote.") from None


def request_from_pem(text: str) -> Request:
    return parse_request(next(iter(der.from_pem("CERTIFICATE REQUEST", text)), b""))


def from_pem(text: str) -> List[Certificate]:
    label = f"(?:{'|'.join(map(re.escape, LABELS))})"
    return [parse(without_trust(encoded)) for encoded in der.from_pem(label, text)]


def without_trust(encoded: bytes) -> bytes:
    """OpenSSL's trusted form has a certificate, and then what it is and is not trusted for."""
    certificate = der.read(encoded).whole
    settings = der.read(encoded[len(certificate) :]).children if encoded != certificate else []
    if any(each.tag == der.CONTEXT for each in settings):
        raise ParseError(f"The certificate {name_text(parse(certificate).subject)!r} is marked as rejected.")
    return certificate


def is_issuer_named(certificate: Certificate, other: Certificate) -> bool:
    """Names are equal whatever their letter case, blanks and types of string."""
    issuer, subject = (name_text(each).casefold().split() for each in (certificate.issuer, other.subject))
    return issuer == subject


def to_pem(chain: Sequence[Certificate]) -> str:
    return "".join(der.to_pem("CERTIFICATE", certificate.encoded) for certificate in chain)


def name_parts(name: der.Node) -> Dict[str, str]:
    short = {oid: part for part, oid in NAME_PARTS.items()}
    parts: Dict[str, str] = {}
    for group in name.children:
        for kind, value in (pair.children for pair in group.children):
            text = value.body.decode(ENCODINGS.get(value.tag, "utf-8"), "replace")
            part = short.get(kind.oid, kind.oid)
            parts[part] = f"{parts[part]}, {part}={text}" if part in parts else text
    return parts


def name_text(name: der.Node) -> str:
    return ", ".join(f"{part}={value}" for part, value in name_parts(name).items())


def covers(names: Sequence[str], wanted: str) -> bool:
    """Whether a client that asks for `wanted` accepts a certificate with these names."""
    wanted = wanted.lower()
    return wanted in names or "*." + wanted.partition(".")[2] in names


def seconds_of(written: str) -> int:
    """The reverse of `timestamp`."""
    return calendar.timegm(time.strptime(written, "%Y-%m-%dT%H:%M:%SZ"))


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def _digest(algorithm: der.Node) -> Optional[str]:
    if algorithm.children[0].oid == RSA_PSS:
        named = [
            each for parameters in algorithm.children[1:] for each in parameters.children if each.tag == der.CONTEXT
        ]
        return PSS_DIGESTS.get(named[0].children[0].children[0].oid) if named else "sha1"
    return {oid: digest for (_key, digest), oid in SIGNATURES.items()}.get(algorithm.children[0].oid)


def _seconds(moment: der.Node) -> int:
    text = moment.body.decode("ascii")
    if moment.tag == der.UTC_TIME:
        text = ("19" if text >= "50" else "20") + text
    return calendar.timegm(time.strptime(text, "%Y%m%d%H%M%SZ"))


def _alternatives(extension_lists: Sequence[der.Node]) -> List[der.Node]:
    extensions = (extension.children for listed in extension_lists for extension in listed.children)
    return [
        name for each in extensions if each[0].oid == ALTERNATIVE_NAMES for name in der.read(each[-1].body).children
    ]


def _names(extension_lists: Sequence[der.Node]) -> List[str]:
    names = []
    for name in _alternatives(extension_lists):
        if name.tag == DNS_NAME:
            names.append(name.body.decode("ascii", "replace").lower())
        elif name.tag == IP_ADDRESS:
            names.append(str(ipaddress.ip_address(name.body)))
    return names


def in_words(certificate: Certificate) -> str:
    found = certificate.describe()
    return f"{found['subject']} (serial {found['serial']}, valid to {found['not_after'][:10]})"
