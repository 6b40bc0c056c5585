# SPDX-License-Identifier: GPL-3.0-or-later
"""The users' certificate and key files, in whatever form they come, as plain PEM."""

from __future__ import annotations

import base64
import codecs
import contextlib
import re
import warnings
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ...module_utils._base.x509 import certificates as own
from .._errors import InputError

# ansible-core depends on it. Only ansible-test's import check runs without.
with contextlib.suppress(ImportError):
    from cryptography import x509
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.serialization import pkcs7, pkcs12

if TYPE_CHECKING:  # RHEL 9's cryptography does not have it
    from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes

LARGEST_FILE = 1024 * 1024
PEM_BLOCK = re.compile(r"-----BEGIN ([A-Z0-9 .#]+)-----(.*?)-----END \1-----", re.DOTALL)
BUNDLES = ("PKCS7", "CMS", "PKCS #7 SIGNED DATA", "PKCS #7")


def certificates(data: bytes, warn: Callable[[str], object] = lambda _sentence: None) -> str:
    """From PEM, DER or PKCS#7. `warn` is told of each other block in the file."""
    blocks = _pem_blocks(data)
    others = [kind.lower() for kind, _body in blocks if kind not in (*own.LABELS, *BUNDLES)]
    if blocks and len(others) == len(blocks):
        raise InputError(f"it holds a {others[0]}, and no certificate.")
    for kind in dict.fromkeys(others):
        warn(f"it also holds a block labelled {kind.upper()}, which is not used.")
    try:
        singles = {body: own.without_trust(base64.b64decode(body)) for kind, body in blocks if kind == own.LABELS[-1]}
        encoded = [singles.get(body) or base64.b64decode(body) for kind, body in blocks if kind.lower() not in others]
        return _as_pem(found for der in encoded or [data] for found in _from_der(der))
    except ValueError:
        raise InputError("it is damaged, or is not a certificate in PEM, DER or PKCS#7 form.") from None


def private_key(data: bytes, password: str | None) -> tuple[str, str]:
    """From PEM, DER or PKCS#12: the key as PKCS#8, and the certificates that came with it."""
    blocks = _pem_blocks(data)
    keys = [
        f"-----BEGIN {kind}-----\n{body}\n-----END {kind}-----\n"
        for kind, body in blocks
        if kind.endswith("PRIVATE KEY")
    ]
    if blocks and len(keys) != 1:
        raise InputError(f"it holds {len(keys)} private keys, and must hold one.")
    secret = password.encode() if password else None
    key: PrivateKeyTypes | None
    if keys:
        key = _opened(lambda given: serialization.load_pem_private_key(keys[0].encode(), given), secret)
        bundled = certificates(data) if any(kind in (*own.LABELS, *BUNDLES) for kind, _body in blocks) else ""
    else:
        try:
            key, leaf, others = pkcs12.load_key_and_certificates(data, secret)
            bundled = _as_pem([leaf, *others] if leaf else others)
        except ValueError:
            key, bundled = _opened(lambda given: serialization.load_der_private_key(data, given), secret), ""
    if key is None:
        raise InputError("it holds certificates, but no private key.")
    return _as_pkcs8(key), bundled


def new_key() -> str:
    return _as_pkcs8(ec.generate_private_key(ec.SECP256R1()))


def _as_pkcs8(key: PrivateKeyTypes) -> str:
    plain = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(*plain).decode()


def _opened(load: Callable[[bytes | None], PrivateKeyTypes], password: bytes | None) -> PrivateKeyTypes:
    try:
        try:
            return load(None)
        except TypeError:  # the key is encrypted
            if password is None:
                raise InputError("it is encrypted. Set import_password.") from None
            return load(password)
    except (ValueError, UnsupportedAlgorithm):
        raise InputError(
            "import_password is wrong or missing, or it is not a key in PEM, DER or PKCS#12 form."
        ) from None


def _pem_blocks(data: bytes) -> list[tuple[str, str]]:
    """Allows for what editors and mail do to PEM: UTF-16, CRLF, indentation and blank lines."""
    if len(data) > LARGEST_FILE:
        raise InputError(f"it is larger than {LARGEST_FILE // 1024} KiB.")
    if not data.strip():
        raise InputError("it is empty.")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if wide else "latin-1", "replace").replace("\xa0", " ").replace("\xc2 ", " ")
    found = PEM_BLOCK.findall(text)
    if text.count("-----BEGIN") != len(found):
        raise InputError("a PEM block in it is cut short, or its BEGIN or END line is damaged.")
    blocks = []
    for kind, body in found:
        lines = [line.strip() for line in body.splitlines() if line.strip()]
        headers = [line for line in lines if ":" in line]  # of a key encrypted in the traditional form
        rest = ["".join(line.split()) for line in lines if ":" not in line]
        blocks.append((kind, "\n".join([*headers, "", *rest] if headers else rest)))
    return blocks


def _from_der(der: bytes) -> list[x509.Certificate]:
    try:
        return [x509.load_der_x509_certificate(der)]
    except ValueError:
        with warnings.catch_warnings():  # OpenSSL writes BER, which is read all the same
            warnings.simplefilter("ignore", UserWarning)
            return pkcs7.load_der_pkcs7_certificates(der)


def _as_pem(found: Iterable[x509.Certificate]) -> str:
    return "".join(certificate.public_bytes(serialization.Encoding.PEM).decode() for certificate in found)
