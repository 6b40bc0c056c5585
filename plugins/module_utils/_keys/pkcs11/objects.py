# SPDX-License-Identifier: GPL-3.0-or-later
"""Keys and certificates as PKCS#11 objects, within one session."""

import contextlib
import hashlib
from typing import List, NamedTuple, Optional, Sequence, Tuple

from ..._base import token_types
from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._base.x509 import certificates, der, issue, keys
from ..._base.x509.certificates import Certificate
from ..._base.x509.keys import PrivateKey, PublicKey
from . import constants as ck
from .binding import Session, Template

CLASS_NAMES = {ck.CKO_CERTIFICATE: "certificates", ck.CKO_PUBLIC_KEY: "public keys", ck.CKO_PRIVATE_KEY: "private keys"}
RSA_ATTRIBUTES = {
    "modulus": ck.CKA_MODULUS,
    "public_exponent": ck.CKA_PUBLIC_EXPONENT,
    "private_exponent": ck.CKA_PRIVATE_EXPONENT,
    "prime1": ck.CKA_PRIME_1,
    "prime2": ck.CKA_PRIME_2,
    "exponent1": ck.CKA_EXPONENT_1,
    "exponent2": ck.CKA_EXPONENT_2,
    "inverse": ck.CKA_COEFFICIENT,
}
PROTECTION = {
    "private": ck.CKA_PRIVATE,
    "sensitive": ck.CKA_SENSITIVE,
    "extractable": ck.CKA_EXTRACTABLE,
    "always_sensitive": ck.CKA_ALWAYS_SENSITIVE,
    "never_extractable": ck.CKA_NEVER_EXTRACTABLE,
    "local": ck.CKA_LOCAL,
}


class Visible(NamedTuple):
    """What a token shows under a label without a login."""

    public_key: Optional[PublicKey]
    certificate: Optional[Certificate]
    all_certificates: List[bytes]
    key_id: Optional[bytes] = None  # of the public key

    @property
    def known_key(self) -> Optional[PublicKey]:
        """Some tools hide the public key behind the login."""
        return self.public_key or (self.certificate.public_key if self.certificate else None)


def find_one(session: Session, kind: int, label: str) -> Optional[int]:
    found = session.find({ck.CKA_CLASS: kind, ck.CKA_LABEL: label.encode()})
    if len(found) > 1:
        raise HostError(
            f"The token has {len(found)} {CLASS_NAMES[kind]} with the label {label!r}, and a server would take any of "
            "them. Remove or relabel all but one, or declare another label."
        )
    return found[0] if found else None


def look(session: Session, label: str) -> Visible:
    public, certificate = (find_one(session, kind, label) for kind in (ck.CKO_PUBLIC_KEY, ck.CKO_CERTIFICATE))
    return Visible(
        None if public is None else read_public_key(session, public),
        None if certificate is None else certificates.parse(session.read(certificate, ck.CKA_VALUE) or b""),
        [session.read(handle, ck.CKA_VALUE) or b"" for handle in session.find({ck.CKA_CLASS: ck.CKO_CERTIFICATE})],
        None if public is None else session.read(public, ck.CKA_ID),
    )


class Shown(NamedTuple):
    label: str
    id: Optional[bytes]
    key: PublicKey


def shown_keys(session: Session) -> List[Shown]:
    """Of every public key and certificate that the token shows."""
    found: List[Tuple[int, Optional[PublicKey]]] = []
    for handle in session.find({ck.CKA_CLASS: ck.CKO_PUBLIC_KEY}):
        with contextlib.suppress(HostError):  # of a kind that no TLS server here uses
            found.append((handle, read_public_key(session, handle)))
    for handle in session.find({ck.CKA_CLASS: ck.CKO_CERTIFICATE}):
        with contextlib.suppress(HostError):
            found.append((handle, certificates.parse(session.read(handle, ck.CKA_VALUE) or b"").public_key))
    return [
        Shown((session.read(each, ck.CKA_LABEL) or b"").decode("utf-8", "replace"), session.read(each, ck.CKA_ID), key)
        for each, key in found
        if key
    ]


def read_public_key(session: Session, handle: int) -> Optional[PublicKey]:
    """Also works on a private RSA key, whose public numbers are readable."""
    modulus, exponent = (session.read(handle, name) for name in (ck.CKA_MODULUS, ck.CKA_PUBLIC_EXPONENT))
    if modulus and exponent:
        return keys.rsa_public(int.from_bytes(modulus, "big"), int.from_bytes(exponent, "big"))
    parameters, point = (session.read(handle, name) for name in (ck.CKA_EC_PARAMS, ck.CKA_EC_POINT))
    if not parameters or not point:
        return None
    # The standard wraps the point in an OCTET STRING. A bare point starts with the same byte.
    bare_lengths = (65, 97, 133)
    return keys.ec_public(parameters, point if len(point) in bare_lengths else der.read(point).body)


def read_protection(session: Session, private_key: int) -> Record:
    return {name: session.read_flag(private_key, attribute) for name, attribute in PROTECTION.items()}


def uses_of(token_type: str, spec: str, key_transport: bool = False) -> Template:
    """What a new private key may do. The legacy suites with RSA key transport decrypt, and under Java unwrap."""
    is_rsa, is_free = spec.startswith("rsa"), not token_types.of(token_type).signs_only
    decrypts, unwraps = is_rsa and (is_free or key_transport), is_rsa and is_free
    return {ck.CKA_SIGN: True, ck.CKA_DECRYPT: decrypts, ck.CKA_UNWRAP: unwraps}


def generate(session: Session, label: str, key_id: bytes, spec: str, uses: Template) -> None:
    algorithm, _dash, size = spec.partition("-")
    public, private = _public_template(label, key_id), _private_template(label, key_id, uses)
    if algorithm == "rsa":
        public.update({ck.CKA_MODULUS_BITS: int(size), ck.CKA_PUBLIC_EXPONENT: der.unsigned(keys.RSA_EXPONENT)})
        session.generate_key_pair(ck.CKM_RSA_PKCS_KEY_PAIR_GEN, public, private)
    else:
        public[ck.CKA_EC_PARAMS] = der.oid(keys.CURVES[size])
        session.generate_key_pair(ck.CKM_EC_KEY_PAIR_GEN, public, private)


def create_private_key(session: Session, label: str, key_id: bytes, key: PrivateKey, uses: Template) -> None:
    template = {**_private_template(label, key_id, uses), ck.CKA_CLASS: ck.CKO_PRIVATE_KEY}
    if key.public.algorithm == "rsa":
        template[ck.CKA_KEY_TYPE] = ck.CKK_RSA
        template.update({RSA_ATTRIBUTES[name]: der.unsigned(number) for name, number in key.numbers.items()})
    else:
        scalar = key.numbers["scalar"].to_bytes(len(key.public.bits) // 2, "big")
        template.update({ck.CKA_KEY_TYPE: ck.CKK_EC, ck.CKA_EC_PARAMS: key.public.parameters, ck.CKA_VALUE: scalar})
    session.create(template)


def create_public_key(session: Session, label: str, key_id: bytes, key: PublicKey) -> None:
    template = {**_public_template(label, key_id), ck.CKA_CLASS: ck.CKO_PUBLIC_KEY}
    if key.algorithm == "rsa":
        modulus, exponent = (der.unsigned(part.number) for part in der.read(key.bits).children)
        template.update({ck.CKA_KEY_TYPE: ck.CKK_RSA, ck.CKA_MODULUS: modulus, ck.CKA_PUBLIC_EXPONENT: exponent})
    else:
        point = der.element(der.OCTET_STRING, key.bits)
        template.update({ck.CKA_KEY_TYPE: ck.CKK_EC, ck.CKA_EC_PARAMS: key.parameters, ck.CKA_EC_POINT: point})
    session.create(template)


def store_chain(session: Session, label: str, key_id: bytes, chain: Sequence[Certificate]) -> None:
    """Java finds a key through the certificate with its CKA_ID, and builds the chain from the token's others."""
    visible = look(session, label)
    for issuer in chain[1:]:
        if issuer.encoded not in visible.all_certificates:
            issuer_id = bytes.fromhex(issuer.fingerprint)[:20]
            _create_certificate(session, f"ca-{issuer.fingerprint[:16]}", issuer_id, issuer)
    if visible.certificate != chain[0]:
        # In this order a kill leaves no certificate, which the next run repairs, rather than two.
        old = find_one(session, ck.CKO_CERTIFICATE, label)
        if old is not None:
            session.destroy(old)
        _create_certificate(session, label, key_id, chain[0])


def label_private_half(session: Session, public_label: str, label: str) -> None:
    """Of the key whose public half has `public_label`."""
    private = _private_half(session, public_label)
    if private is not None:
        session.change(private, {ck.CKA_LABEL: label.encode()})


def shift_labels(session: Session, source: str, label: str, aside: str) -> None:
    """The key pair labelled `source` takes `label`, whose holder steps `aside`. It can be cut short and repeated."""
    halves = {
        ck.CKO_PRIVATE_KEY: _private_half(session, source),
        ck.CKO_PUBLIC_KEY: find_one(session, ck.CKO_PUBLIC_KEY, source),
    }
    for kind, coming in halves.items():
        if coming is not None:
            for holder in set(session.find({ck.CKA_CLASS: kind, ck.CKA_LABEL: label.encode()})) - {coming}:
                session.change(holder, {ck.CKA_LABEL: aside.encode()})
            session.change(coming, {ck.CKA_LABEL: label.encode()})


def _private_half(session: Session, public_label: str) -> Optional[int]:
    """By its id, since it may have had its next label for a while."""
    public = find_one(session, ck.CKO_PUBLIC_KEY, public_label)
    key_id = None if public is None else session.read(public, ck.CKA_ID)
    same_id = session.find({ck.CKA_CLASS: ck.CKO_PRIVATE_KEY, ck.CKA_ID: key_id}) if key_id else []
    labelled = find_one(session, ck.CKO_PRIVATE_KEY, public_label)
    return labelled if labelled is not None else same_id[0] if len(same_id) == 1 else None


def destroy_pair(session: Session, label: str) -> None:
    """With its certificate. The public half goes last, so that a repeat still finds the key."""
    for kind in (ck.CKO_PRIVATE_KEY, ck.CKO_CERTIFICATE, ck.CKO_PUBLIC_KEY):
        handle = find_one(session, kind, label)
        if handle is not None:
            session.destroy(handle)


def sign(session: Session, private_key: int, algorithm: str, message: bytes, digest: str) -> bytes:
    """Hashes outside the token, since the bare mechanisms are the ones that every token has."""
    if algorithm == "rsa":
        return session.sign(ck.CKM_RSA_PKCS, private_key, issue.digest_info(message, digest))
    both = session.sign(ck.CKM_ECDSA, private_key, hashlib.new(digest, message).digest())
    half = len(both) // 2
    return der.sequence(*(der.integer(int.from_bytes(part, "big")) for part in (both[:half], both[half:])))


def _named(label: str, key_id: bytes) -> Template:
    return {ck.CKA_TOKEN: True, ck.CKA_LABEL: label.encode(), ck.CKA_ID: key_id}


def _public_template(label: str, key_id: bytes) -> Template:
    return {**_named(label, key_id), ck.CKA_PRIVATE: False, ck.CKA_VERIFY: True}


def _private_template(label: str, key_id: bytes, uses: Template) -> Template:
    # Left to its defaults, openCryptoki makes a key that is public, not sensitive and extractable.
    return {
        **_named(label, key_id),
        ck.CKA_PRIVATE: True,
        ck.CKA_SENSITIVE: True,
        ck.CKA_EXTRACTABLE: False,
        **uses,
    }


def _create_certificate(session: Session, label: str, key_id: bytes, certificate: Certificate) -> None:
    session.create(
        {
            **_named(label, key_id),
            ck.CKA_CLASS: ck.CKO_CERTIFICATE,
            ck.CKA_CERTIFICATE_TYPE: ck.CKC_X_509,
            ck.CKA_PRIVATE: False,
            ck.CKA_VALUE: certificate.encoded,
            ck.CKA_SUBJECT: certificate.subject.whole,
            ck.CKA_ISSUER: certificate.issuer.whole,
            ck.CKA_SERIAL_NUMBER: certificate.serial.whole,
        }
    )
