# SPDX-License-Identifier: GPL-3.0-or-later
"""Checks made before anything is installed. OpenSSL verifies signatures, so no token vouches for itself."""

import contextlib
import os
import tempfile
import time
from typing import Iterator, List, Sequence

from .._base.errors import HostError
from .._base.x509 import certificates, der
from .._base.x509.certificates import Certificate
from .._base.x509.keys import PublicKey
from . import commands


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
    chain = leaves
    rest.remove(chain[0])
    while rest:
        issuer = next((other for other in rest if other.subject.whole == chain[-1].issuer.whole), None)
        if issuer is None:
            raise HostError(
                f"The supplied certificate {certificates.name_text(rest[0].subject)!r} is not part of the chain, "
                f"which goes on with {certificates.name_text(chain[-1].issuer)!r}."
            )
        chain.append(issuer)
        rest.remove(issuer)
    return chain


def with_issuers(chain: List[Certificate], earlier: Sequence[Certificate]) -> List[Certificate]:
    """A CA often answers with the certificate alone, and clients still need the issuers that came with the last one."""
    if len(chain) > 1 or chain[0].self_signed or len(earlier) < 2 or earlier[1].subject.whole != chain[0].issuer.whole:
        return chain
    with contextlib.suppress(HostError):  # another CA of that name, or one that has expired
        require_usable([*chain, *earlier[1:]], [])
        return [*chain, *earlier[1:]]
    return chain


def require_usable(chain: Sequence[Certificate], names: Sequence[str]) -> None:
    leaf = chain[0]
    for certificate in chain:
        if not certificate.not_before <= time.time() <= certificate.not_after:
            raise HostError(
                f"The certificate {certificates.name_text(certificate.subject)!r} is valid only from "
                f"{certificates.timestamp(certificate.not_before)} to {certificates.timestamp(certificate.not_after)}."
            )
    if leaf.digest in certificates.WEAK_DIGESTS:
        raise HostError(f"The certificate is signed with {leaf.digest}, which clients reject. Ask for SHA-256.")
    missing = uncovered(leaf, names)
    if missing:
        raise HostError(f"The certificate does not cover {', '.join(missing)}. It names: {', '.join(leaf.names)}.")
    if len(chain) > 1:
        texts = (certificates.to_pem(part).encode() for part in (chain[-1:], chain[1:], chain[:1]))
        with _scratch_files(*texts) as (top, issuers, own):
            verify = ["openssl", "verify", "-partial_chain", "-no-CApath", "-CAfile", top, "-untrusted", issuers, own]
            verified = commands.run(verify, check=False)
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
