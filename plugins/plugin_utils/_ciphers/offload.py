# SPDX-License-Identifier: GPL-3.0-or-later
"""Where each part of a cipher suite runs on one host: on a card, on CPACF, or in software."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...module_utils._base.facts import Offload
from ...module_utils._base.shapes import Record
from ...module_utils._hardware.ap import CLEAR_KEY_MODES, takes_ec, takes_key
from .._errors import InputError
from .catalogue import Suite
from .policy import Policy

CARD, CPACF, SOFTWARE = "card", "cpacf", "software"
PARTS = ("key_exchange", "signature", "cipher", "hash")
# How a service reaches its key. Under `pkcs11`, as in Java, the ICA token does everything and not only the signing.
PATHS = ("openssl", "ibmca", "ica_token", "cca_token", "ep11_token", "soft_token", "pkcs11")
MODES = ("keep", "prefer", "require")
MECHANISMS = {
    **{"ECDHE": "CKM_ECDH1_DERIVE", "ECDH": "CKM_ECDH1_DERIVE", "DHE": "CKM_DH_PKCS_DERIVE"},
    **{"RSA": "CKM_RSA_PKCS", "ECDSA": "CKM_ECDSA", "CBC": "CKM_AES_CBC", "GCM": "CKM_AES_GCM", "3DES": "CKM_DES3_CBC"},
    **{"SHA-1": "CKM_SHA_1", "SHA-256": "CKM_SHA256", "SHA-384": "CKM_SHA384"},
}


def path_of(token_type: str | None, ibmca: bool = False) -> str:
    if token_type:
        return "soft_token" if token_type.startswith("soft") else f"{token_type}_token"
    return "ibmca" if ibmca else "openssl"


@dataclass(frozen=True)
class Anatomy:
    key_exchange: str
    signature: str | None  # None where the handshake has none
    cipher: str
    mode: str | None
    hash: str

    @classmethod
    def of(cls, suite: Suite, key: str) -> "Anatomy":
        """A TLS 1.3 suite leaves the signature to the key."""
        handshake, _with, protection = suite.iana[4:].rpartition("_WITH_")
        exchange, _gap, signer = (handshake or f"ECDHE_{'RSA' if key.startswith('rsa') else 'ECDSA'}").partition("_")
        cipher = re.match(r"[A-Z]+_(128|256)|[A-Z0-9]+", protection)
        mode = re.search(r"GCM|CBC|CCM", protection)
        digest = re.search(r"_(MD5|SHA)(\d*)$", protection)
        return cls(
            key_exchange=exchange,
            signature=signer if exchange.endswith("DHE") else None,
            cipher=cipher[0].replace("_", "-") if cipher else protection,
            mode=mode[0] if mode else None,
            hash="SHA-256" if not digest else "MD5" if digest[1] == "MD5" else f"SHA-{digest[2] or 1}",
        )


@dataclass(frozen=True)
class Stack:
    """`host` is the `offload` subset of the facts, and `key` a spec such as rsa-3072."""

    host: Offload
    path: str
    key: str

    def classify(self, suite: Suite) -> Record:
        anatomy = Anatomy.of(suite, self.key)
        places = self._in_token(anatomy) if self.path == "pkcs11" else self._in_openssl(anatomy)
        used = [place for place in places if place]
        offload = "full" if SOFTWARE not in used else "none" if set(used) == {SOFTWARE} else "partial"
        return {"suite": suite.iana, **dict(zip(PARTS, places, strict=True)), "offload": offload}

    def place_of_key(self, algorithm: str) -> str:
        """Where the server's own key computes, under OpenSSL."""
        if self.path in ("cca_token", "ep11_token"):
            return CARD if any(card["mode"] == self.path[:-6] for card in self.host["cards"]) else SOFTWARE
        # The soft tokens have an OpenSSL context of their own, without ibmca.
        by_token = {"ica_token": {"RSA", "EC"}, "soft_token": self._sent_to_cards - self._ibmca}
        return self._asymmetric(algorithm, by_token.get(self.path, self._sent_to_cards))

    @property
    def _ibmca(self) -> set[str]:
        chosen = set(self.host["ibmca_algorithms" if self.path == "ibmca" else "system_ibmca_algorithms"])
        return chosen | ({"RSA", "DH", "EC", "CIPHERS"} if "ALL" in chosen else set())

    @property
    def _sent_to_cards(self) -> set[str]:
        return self._ibmca | ({"RSA", "DH"} if self.host["openssl_uses_cards"] else set())

    def _in_openssl(self, anatomy: Anatomy) -> list[str | None]:
        if anatomy.key_exchange.endswith("DHE"):
            exchange = self._asymmetric(anatomy.key_exchange, self._sent_to_cards)
        else:
            exchange = self.place_of_key(anatomy.key_exchange)
        # OpenSSL has CPACF code of its own for AES, but not for DES.
        has_code = "DES" not in anatomy.cipher or "CIPHERS" in self._ibmca
        cipher = self._cipher(anatomy) if has_code else SOFTWARE
        signature = anatomy.signature and self.place_of_key(anatomy.signature)
        return [exchange, signature, cipher, self._on_cpacf(anatomy.hash)]

    def _in_token(self, anatomy: Anatomy) -> list[str | None]:
        """As Table 7 of IBM's 2013 paper on SSL set-up found it.

        Without the token's ECDH, or its RSA signature with the suite's SHA-2, the whole suite goes to another
        provider. Without its Diffie-Hellman only the handshake does.
        """
        offered = self.host["mechanisms"].get("ica", [])

        def through(name: str | None, place: str) -> str:
            return place if MECHANISMS.get(name or "") in offered else SOFTWARE

        needed = [MECHANISMS["ECDH"]] if anatomy.key_exchange.startswith("EC") else []
        if anatomy.hash in ("SHA-256", "SHA-384") and anatomy.signature != "ECDSA":
            needed.append(f"CKM_SHA{anatomy.hash[4:]}_RSA_PKCS")
        if not set(needed) <= set(offered):
            return [SOFTWARE, anatomy.signature and SOFTWARE, SOFTWARE, SOFTWARE]
        exchange, signature = (
            name and through(anatomy.key_exchange, through(name, self._asymmetric(name, {"RSA", "DH", "EC"})))
            for name in (anatomy.key_exchange, anatomy.signature)
        )
        cipher = through("3DES" if anatomy.cipher == "3DES" else anatomy.mode, self._cipher(anatomy))
        return [exchange, signature, cipher, through(anatomy.hash, self._on_cpacf(anatomy.hash))]

    def _asymmetric(self, algorithm: str, sent_to_cards: set[str]) -> str:
        cards = [card for card in self.host["cards"] if card["mode"] in CLEAR_KEY_MODES]
        if algorithm.startswith("EC"):
            if "ECC" in self.host["cpacf"]:
                return CPACF
            family, able = "EC", [card for card in cards if takes_ec(card)]
        elif algorithm == "RSA":
            bits = int(self.key[4:]) if self.key.startswith("rsa") else 2048
            family, able = "RSA", [card for card in cards if takes_key(card, f"rsa-{bits}")]
        else:
            family, able = algorithm[:2], cards
        return CARD if able and family in sent_to_cards else SOFTWARE

    def _cipher(self, anatomy: Anatomy) -> str:
        return self._on_cpacf(anatomy.cipher, *(["GHASH"] if anatomy.mode == "GCM" else []))

    def _on_cpacf(self, *functions: str) -> str:
        return CPACF if set(functions) <= set(self.host["cpacf"]) else SOFTWARE


def apply(policy: Policy, stack: Stack, mode: str) -> Policy:
    if mode == "keep":
        return policy
    classes = {suite: stack.classify(suite) for suite in policy.suites}
    if mode == "require":
        policy = _fully_offloaded(policy, stack, classes)
    return replace(policy, suites=_reordered(policy.suites, stack.key, classes))


def in_software(classed: Record) -> list[str]:
    return [part.replace("_", " ") for part in PARTS if classed[part] == SOFTWARE]


def _fully_offloaded(policy: Policy, stack: Stack, classes: Mapping[Suite, Record]) -> Policy:
    """Fails if a protocol would lose all its suites, since dropping it silently would lock clients out."""
    kept = tuple(suite for suite in policy.suites if classes[suite]["offload"] == "full")
    algorithm = stack.key.partition("-")[0]
    for protocol in policy.protocols:
        fitting = [each for each in policy.suites if protocol in each.protocols and each.serves(algorithm)]
        if fitting and not set(fitting) & set(kept):
            nearest = min(fitting, key=lambda suite: len(in_software(classes[suite])))
            raise InputError(
                f"zlinux_cipher_offload is `require`, but no {protocol} suite of the policy runs wholly on this host's "
                f"hardware with an {stack.key} key through {stack.path}. The nearest, {nearest.iana}, leaves its "
                f"{' and '.join(in_software(classes[nearest]))} to software."
            )
    return replace(policy, suites=kept)


def _strength(suite: Suite, key: str) -> tuple[object, ...]:
    anatomy = Anatomy.of(suite, key)
    bits = "256" if anatomy.cipher == "CHACHA20" else anatomy.cipher.rpartition("-")[2]
    mac = anatomy.hash if anatomy.mode == "CBC" or suite.grade == "broken" else "AEAD"
    return suite.tls13, suite.grade, anatomy.key_exchange.endswith("DHE"), bits, mac, "CCM_8" in suite.iana


def _reordered(suites: Sequence[Suite], key: str, classes: Mapping[Suite, Record]) -> tuple[Suite, ...]:
    """Suites of equal strength trade places. No other suite moves."""
    equals: dict[object, list[Suite]] = {}
    for suite in sorted(suites, key=lambda each: len(in_software(classes[each]))):
        equals.setdefault((_strength(suite, key), suite.serves(key.split("-")[0])), []).append(suite)
    return tuple(equals[_strength(suite, key), suite.serves(key.split("-")[0])].pop(0) for suite in suites)
