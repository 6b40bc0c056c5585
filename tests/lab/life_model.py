# SPDX-License-Identifier: GPL-3.0-or-later
"""Random sequences of what happens to an imported certificate over the years, with what must hold after each step."""

import random
from collections.abc import Callable
from typing import NamedTuple, Protocol

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.types import CertificatePublicKeyTypes

from .authority import Authority, PrivateKey, key_pem, new_key, pem
from .remote import Record

HOUR, DAY = 3600, 86400
WEIGHTS = {"site": 4, "renewal": 4, "replacement": 1, "rewrite": 3, "put_back": 1, "answer": 2, "wait": 3}


class Ran(NamedTuple):
    changed: bool
    request: str | None  # that waits for a CA


class World(Protocol):
    """One host with the certificate `www`, and its clock."""

    def now(self) -> float: ...
    def wait(self, seconds: float) -> None: ...
    def write(self, name: str, text: str) -> str:
        """Returns the file's path on the host."""

    def play(self, book: str, declared: Record, **variables: object) -> Ran: ...
    def served(self) -> x509.Certificate: ...


class Files(NamedTuple):
    key: PrivateKey
    certificate: x509.Certificate


class LifeModel:
    """A tool such as certbot owns the files that the key was imported from, and the inventory is never edited."""

    def __init__(self, world: World, seed: int, issuer: str | None) -> None:
        """With the `issuer` acme or self, key and certificate share a file. Otherwise the tool's CA also answers."""
        self.world, self._issuer, self._random = world, issuer, random.Random(seed)
        self.history: list[str] = []
        self._ca = Authority()
        self._ca.clock = world.now
        self._by_age: list[x509.Certificate] = []  # every certificate that was issued, the oldest first
        self._written: list[Files] = []
        self._left: list[CertificatePublicKeyTypes] = []  # the keys that were in use, and are no longer
        self._request: str | None = None
        self._is_stolen = False  # the key in use
        self._replacement_key: CertificatePublicKeyTypes | None = None
        self._declared: Record = {"remote_src": True, "names": ["shop.example.com"], "days": 90, "issuer": issuer}
        self._rewrite()
        world.play("site", self._declared)
        self._served = world.served()
        self._by_age += [] if self._served in self._by_age else [self._served]

    def walk(self, steps: int) -> None:
        try:
            every = [step for step, weight in WEIGHTS.items() for _each in range(weight)]
            for step in self._random.sample((every * steps)[:steps], steps):
                self.history.append(step)
                # Longer than any CA dates a certificate back.
                self.world.wait(2 * HOUR)
                getattr(self, "_" + step)()
        except AssertionError as failure:
            raise AssertionError(f"After {len(self.history)} steps, last {self.history[-12:]}: {failure}") from failure

    def _wait(self) -> None:
        self.world.wait(self._random.choice([1, 25, 65]) * DAY)

    def _rewrite(self) -> None:
        key = self._written[-1].key if self._written and self._random.random() < 0.5 else new_key()
        self._by_age.append(self._ca.issue(key.public_key()))
        self._written.append(Files(key, self._by_age[-1]))
        self._write(self._written[-1])

    def _put_back(self) -> None:
        """As a restore of the tool's folder does."""
        self._write(self._random.choice(self._written))

    def _write(self, files: Files) -> None:
        self._files, chain = files, pem(files.certificate)
        self._declared["import_key"] = self.world.write("privkey.pem", key_pem(files.key) + chain * bool(self._issuer))
        if not self._issuer:
            self._declared["certificate"] = self.world.write("fullchain.pem", chain)

    def _answer(self) -> None:
        """An administrator brings the CA's reply."""
        if self._request and not self._issuer:
            self._by_age.append(self._ca.answer(self._request))
            self.world.write("fullchain.pem", pem(self._by_age[-1]))

    def _site(self) -> None:
        # ACME renewals are part of `site`.
        self._play("site", may_change_key=lambda key: self._issuer == "acme" and self._is_asked_for(key))

    def _renewal(self) -> None:
        wants_key = self._random.random() < 0.3
        self._play(
            "renew_certificate", lambda key: wants_key or self._is_asked_for(key), zlinux_renew_new_key=wants_key
        )
        latest = self._by_age[-1]
        is_offered = latest == self._files.certificate and self._issuer != "self" and not self._request
        if is_offered and latest.public_key() not in self._left and self._is_valid(latest) and not self._is_stolen:
            assert self._served == latest, "The tool's newer certificate is not served."
        assert self._is_valid(self._served) or self._request, "An expired certificate was not renewed."

    def _replacement(self) -> None:
        """A run that names a certificate whose key has replaced a stolen one begins no other replacement."""
        before = self._served
        is_asked = self._is_stolen = before.public_key() != self._replacement_key
        self._play("replace_key", lambda key: is_asked or self._is_asked_for(key), zlinux_replace_keys=["www"])
        assert not self._is_stolen or self._request, "The key was not replaced."

    def _is_asked_for(self, key: CertificatePublicKeyTypes) -> bool:
        requested = self._request and x509.load_pem_x509_csr(self._request.encode()).public_key()
        return self._is_stolen or key in (self._files.key.public_key(), requested)

    def _is_valid(self, certificate: x509.Certificate) -> bool:
        return certificate.not_valid_after_utc.timestamp() > self.world.now()

    def _play(
        self, book: str, may_change_key: Callable[[CertificatePublicKeyTypes], bool], **variables: object
    ) -> None:
        before, ran = self._served, self.world.play(book, self._declared, **variables)
        self._served = served = self.world.served()
        self._by_age += [] if served in self._by_age else [served]
        assert self._by_age.index(served) >= self._by_age.index(before), "An older certificate is served."
        if served.public_key() != before.public_key():
            self.history[-1] += ": new key"
            assert may_change_key(served.public_key()), "The key changed unasked."
            assert served.public_key() not in self._left, "An earlier key is back."
            self._left.append(before.public_key())
            self._replacement_key = served.public_key() if self._is_stolen else None
            self._is_stolen = False
        else:
            assert served == before or not self._is_stolen, "A stolen key got another certificate."
        self._request = ran.request if book != "site" or served != before else self._request
        if served != before and served.not_valid_after_utc.timestamp() < self.world.now() + 30 * DAY:
            return  # it lay in its file until it was due itself, so the next run has work of its own
        assert not self.world.play(book, self._declared, **variables).changed, "A second run changed something."
        assert self.world.served() == served
