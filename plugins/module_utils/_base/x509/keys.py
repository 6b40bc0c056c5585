# SPDX-License-Identifier: GPL-3.0-or-later
"""Public and private keys as data."""

import hashlib
from typing import Dict, NamedTuple

from ..errors import HostError, ParseError
from . import der

RSA_OID, EC_OID = "1.2.840.113549.1.1.1", "1.2.840.10045.2.1"
CURVES = {"p256": "1.2.840.10045.3.1.7", "p384": "1.3.132.0.34", "p521": "1.3.132.0.35"}
SPECS = ["rsa-2048", "rsa-3072", "rsa-4096", *(f"ec-{curve}" for curve in CURVES)]
DEFAULT_SPEC = "rsa-3072"
RSA_EXPONENT = 65537
RSA_PARTS = ("modulus", "public_exponent", "private_exponent", "prime1", "prime2", "exponent1", "exponent2", "inverse")


class PublicKey(NamedTuple):
    """A SubjectPublicKeyInfo."""

    encoded: bytes

    @property
    def algorithm(self) -> str:
        """rsa, ec, or the OID of something else."""
        oid = self._algorithm_identifier().children[0].oid
        return {RSA_OID: "rsa", EC_OID: "ec"}.get(oid, oid)

    @property
    def spec(self) -> str:
        if self.algorithm == "rsa":
            return f"rsa-{der.read(self.bits).children[0].number.bit_length()}"
        if self.algorithm == "ec":
            named = {der.oid(oid): curve for curve, oid in CURVES.items()}
            return "ec-" + named.get(self.parameters, "other")
        return self.algorithm

    @property
    def parameters(self) -> bytes:
        return self._algorithm_identifier().children[1].whole

    @property
    def bits(self) -> bytes:
        return der.read(self.encoded).children[1].body[1:]

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.encoded).hexdigest()

    def _algorithm_identifier(self) -> der.Node:
        return der.read(self.encoded).children[0]


class PrivateKey(NamedTuple):
    pem: str
    public: PublicKey
    numbers: Dict[str, int]  # RSA_PARTS, or "scalar"


def rsa_public(modulus: int, exponent: int) -> PublicKey:
    algorithm = der.sequence(der.oid(RSA_OID), der.element(der.NULL))
    return PublicKey(der.sequence(algorithm, der.bit_string(der.sequence(der.integer(modulus), der.integer(exponent)))))


def ec_public(parameters: bytes, point: bytes) -> PublicKey:
    return PublicKey(der.sequence(der.sequence(der.oid(EC_OID), parameters), der.bit_string(point)))


def private_from_pem(text: str) -> PrivateKey:
    """Reads unencrypted PKCS#8, and accepts only keys that are fit for TLS."""
    blocks = der.from_pem("PRIVATE KEY", text)
    if len(blocks) != 1:
        raise ParseError(f"Expected one private key in PKCS#8 form, found {len(blocks)}.")
    try:
        _version, algorithm, wrapped = der.read(blocks[0]).children[:3]
        oid = algorithm.children[0].oid
        if oid not in (RSA_OID, EC_OID):
            raise HostError(f"Only RSA and EC keys can be used, and this key's algorithm is {oid}.")
        fields = der.read(wrapped.body).children
        if oid == RSA_OID:
            numbers = {name: fields[position].number for position, name in enumerate(RSA_PARTS, start=1)}
            public = rsa_public(numbers["modulus"], numbers["public_exponent"])
        else:
            numbers = {"scalar": fields[1].number}
            point = {field.tag: field for field in fields}[der.CONTEXT | 1].children[0].body[1:]
            public = ec_public(algorithm.children[1].whole, point)
    except (IndexError, KeyError, ValueError):
        raise ParseError("The private key is damaged, or does not include its public key.") from None
    size = public.spec.partition("-")[2]
    if public.spec not in SPECS and not (size.isdigit() and 2048 <= int(size) <= 4096):
        raise HostError(f"The key is {public.spec}. Use RSA of 2048 to 4096 bits, or EC on {', '.join(CURVES)}.")
    return PrivateKey(der.to_pem("PRIVATE KEY", blocks[0]), public, numbers)
