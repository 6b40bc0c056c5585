# SPDX-License-Identifier: GPL-3.0-or-later
"""Checks made before anything is installed. OpenSSL verifies signatures, so no token vouches for itself."""

import contextlib
import functools
import os
import tempfile
import time
from typing import Iterator, List, Sequence

from .._base.errors import HostError
from .._base.x509 import certificates, der
from .._base.x509.certificates import Certificate
from .._base.x509.keys import PublicKey
from . import commands

# Of one certificate, which bounds the search in a bundle that is signed every which way.
MOST_ISSUERS = 3


def is_signature_of(key: PublicKey, message: bytes, digest: str, signature: bytes) -> bool:
    with _scratch_files(der.to_pem("PUBLIC KEY", key.encoded).encode(), signature) as (key_file, signature_file):
        verify = ["openssl", "dgst", f"-{digest}", "-verify", key_file, "-signature", signature_file]
        return commands.run(verify, check=False, stdin=message).status == 0


def arrange(supplied: Sequence[Certificate], key: PublicKey) -> List[Certificate]:
    """The key's certificate followed by its issuers, from certificates in any order."""
    rest = list({certificate.encoded: certificate for certificate in supplied}.values())
    leaves = [certificate for certificate in rest if certificate.public_key == key]
    if len(leaves) != 1:
        raise HostError(
            f"{len(leaves) or 'None'} of the supplied certificates {'match' if leaves else 'matches'} the key "
            f"({key.spec}, SHA-256 {key.fingerprint[:16]}). Supply the one certificate that was issued for this "
            "host's request."
        )
    others = [each for each in rest if each != leaves[0]]
    chain = path_from(leaves[0], others)
    if others and len(chain) == 1 and not chain[0].self_signed:
        raise HostError(
            f"The supplied certificate {certificates.name_text(others[0].subject)!r} is not part of the chain, "
            f"whose next issuer is {certificates.name_text(chain[0].issuer)!r}."
        )
    return chain


def path_from(leaf: Certificate, others: Sequence[Certificate]) -> List[Certificate]:
    """The longest path through issuers that are valid today. Among equals, the issuer that lasts longest wins.

    An expired issuer of the leaf itself stays if there is no other, so that the refusal can name it.
    """

    def longest(path: List[Certificate]) -> List[Certificate]:
        visited = [(each.subject.whole, each.public_key) for each in path]
        named = [each for each in others if certificates.is_issuer_named(path[-1], each)]
        named = [each for each in named if (each.subject.whole, each.public_key) not in visited]
        signing = [each for each in named if _has_signed(each, path[-1])] if len(named) > 1 else named
        usable = [each for each in signing if _is_valid(each)] or ((signing or named)[:1] if len(path) == 1 else [])
        usable = sorted(usable, key=lambda each: -each.not_after)
        return max((longest([*path, each]) for each in usable[:MOST_ISSUERS]), key=len, default=path)

    return [leaf] if leaf.self_signed else longest([leaf])


def _is_valid(certificate: Certificate) -> bool:
    return certificate.not_before <= time.time() <= certificate.not_after


@functools.lru_cache(maxsize=None)
def _has_signed_pem(issuer: str, certificate: str) -> bool:
    with _scratch_files(issuer.encode(), certificate.encode()) as (top, own):
        verify = ["openssl", "verify", "-partial_chain", "-no_check_time", "-no-CApath", "-CAfile", top, own]
        return commands.run(verify, check=False).status == 0


def _has_signed(issuer: Certificate, certificate: Certificate) -> bool:
    return _has_signed_pem(certificates.to_pem([issuer]), certificates.to_pem([certificate]))


def with_issuers(chain: List[Certificate], earlier: Sequence[Certificate]) -> List[Certificate]:
    """A CA often answers with the certificate alone, and clients still need the issuers that came with the last one."""
    if len(chain) > 1:
        return chain
    longer = path_from(chain[0], earlier[1:])
    return longer if longer[1:] and _is_valid(longer[1]) and _has_signed(longer[1], chain[0]) else chain


def require_usable(chain: Sequence[Certificate], names: Sequence[str]) -> None:
    leaf = chain[0]
    for certificate in chain:
        if not _is_valid(certificate):
            raise HostError(
                f"The certificate {certificates.name_text(certificate.subject)!r} is valid only from "
                f"{certificates.timestamp(certificate.not_before)} to {certificates.timestamp(certificate.not_after)}."
            )
    if leaf.digest in certificates.WEAK_DIGESTS:
        raise HostError(f"The certificate is signed with {leaf.digest}, which clients reject. Ask for SHA-256.")
    missing = uncovered(leaf, names)
    if missing and not leaf.names:
        raise HostError(
            f"The certificate does not cover {', '.join(missing)}: it has no subject alternative names, and clients "
            "do not count its common name (CN). Ask the CA for one with the names of the request."
        )
    if missing:
        raise HostError(f"The certificate does not cover {', '.join(missing)}. It names: {', '.join(leaf.names)}.")
    if len(chain) > 1:
        texts = (certificates.to_pem(part).encode() for part in (chain[-1:], chain[1:], chain[:1]))
        with _scratch_files(*texts) as (top, issuers, own):
            verify = ["openssl", "verify", "-partial_chain", "-no_check_time", "-no-CApath", "-CAfile", top]
            verified = commands.run([*verify, "-untrusted", issuers, own], check=False)
        if verified.status != 0:
            raise HostError(f"The supplied chain does not verify: {verified.complaint.replace(own, 'certificate')}")


def uncovered(certificate: Certificate, names: Sequence[str]) -> List[str]:
    return [name for name in names if not certificates.covers(certificate.names, name)]


@contextlib.contextmanager
def _scratch_files(*contents: bytes) -> Iterator[List[str]]:
    with tempfile.TemporaryDirectory(prefix="zlinux-check-") as folder:
        paths = [os.path.join(folder, str(number)) for number in range(len(contents))]
        for path, content in zip(paths, contents):
            with open(path, "wb") as stream:
                stream.write(content)
        yield paths
