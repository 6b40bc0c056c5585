# SPDX-License-Identifier: GPL-3.0-or-later
"""One cipher policy, rendered for each TLS implementation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...module_utils._base.facts import OpensslGroups
from .._errors import InputError, suggestion
from . import catalogue, groups, written
from .catalogue import Suite
from .groups import Groups

PROTOCOLS = ("TLSv1.3", "TLSv1.2", "TLSv1.1", "TLSv1")
OLD_PROTOCOLS = PROTOCOLS[2:]
GSKIT_PROTOCOLS = {"TLSv1.3": "TLSv13", "TLSv1.2": "TLSv12", "TLSv1.1": "TLSv11", "TLSv1": "TLSv10"}

# AES-GCM leads everywhere: CPACF runs it, and never runs ChaCha20.
_MODERN = ["TLS_AES_256_GCM_SHA384", "TLS_AES_128_GCM_SHA256", "TLS_CHACHA20_POLY1305_SHA256"]
_AEAD = ("AES_256_GCM_SHA384", "AES_128_GCM_SHA256", "CHACHA20_POLY1305_SHA256")
_CBC = ("AES_256_CBC_SHA384", "AES_128_CBC_SHA256", "AES_256_CBC_SHA", "AES_128_CBC_SHA")
_KEY_TRANSPORT = (*_AEAD[:2], "AES_256_CBC_SHA256", *_CBC[1:])


def _ecdhe(ciphers: Sequence[str]) -> list[str]:
    return [f"TLS_ECDHE_{key}_WITH_{cipher}" for cipher in ciphers for key in ("ECDSA", "RSA")]


POLICIES = {
    "modern": _MODERN,
    "intermediate": _MODERN + _ecdhe(_AEAD),
    "fips": _MODERN[:2] + _ecdhe(_AEAD[:2]),
    "legacy": _MODERN + _ecdhe(_AEAD + _CBC) + [f"TLS_RSA_WITH_{cipher}" for cipher in _KEY_TRANSPORT],
}
DEFAULT_POLICY = "intermediate"


@dataclass(frozen=True)
class Policy:
    name: str
    suites: tuple[Suite, ...]
    protocols: tuple[str, ...]
    legacy: bool
    groups: Groups

    def require_servable(self, key: str, owner: str) -> None:
        """`key` is a spec such as rsa-3072."""
        algorithm = key.partition("-")[0]
        for protocol in self.protocols:
            if not any(protocol in suite.protocols and suite.serves(algorithm) for suite in self.suites):
                wanted = "RSA" if algorithm == "rsa" else "ECDSA"
                raise InputError(
                    f"{owner} has an {key} key, and zlinux_cipher_policy has no {protocol} suite for it. "
                    f"Add one, such as TLS_ECDHE_{wanted}_WITH_AES_256_GCM_SHA384."
                )

    def render(self, naming: str) -> dict[str, Any]:
        names = {suite: name for suite in self.suites if (name := suite.name(naming))}
        if not names:
            raise InputError(f"None of the suites in zlinux_cipher_policy exists in {naming}. Add one that does.")
        protocols = [each for each in self.protocols if any(each in suite.protocols for suite in names)]
        tls13 = [name for suite, name in names.items() if suite.tls13]
        older = [name for suite, name in names.items() if not suite.tls13]
        if naming == "openssl":
            # From OpenSSL 3 on, only security level 0 permits old protocols and broken suites.
            lowered = set(protocols) & set(OLD_PROTOCOLS) or any(suite.grade == "broken" for suite in names)
            cipher_list = ":".join(older + (["@SECLEVEL=0"] if lowered else []))
            return {"protocols": protocols, "cipher_list": cipher_list, "ciphersuites": ":".join(tls13)}
        if naming == "gskit":
            enabled = [GSKIT_PROTOCOLS[each] for each in protocols]
            disabled = [each for each in ("SSLv2", "SSLv3", *reversed(GSKIT_PROTOCOLS.values())) if each not in enabled]
            return {"protocols": enabled, "disabled_protocols": disabled, "tls13_suites": tls13, "suites": older}
        return {"protocols": protocols, "suites": tls13 + older}

    def render_all(self, host: OpensslGroups | None = None) -> dict[str, Any]:
        """An implementation that has none of the suites is null here, and an error for a role that needs it."""
        usable = {naming for naming in catalogue.NAMINGS if any(suite.name(naming) for suite in self.suites)}
        rendered = {naming: self.render(naming) if naming in usable else None for naming in catalogue.NAMINGS}
        listed = {"iana": list(self.groups.names), "openssl": self.groups.for_openssl(host) if host else None}
        return {"policy": self.name, **rendered, "groups": listed}


def resolve(policy: object, protocols: object = None, legacy: bool = False, own_groups: object = None) -> Policy:
    name, suites = _suites_of(DEFAULT_POLICY if policy is None else policy)
    legacy = legacy or name == "legacy"
    weak = [suite.iana for suite in suites if suite.grade != "strong"]
    if weak and not legacy:
        raise InputError(
            f"zlinux_cipher_policy lists weak suites: {', '.join(weak)}. "
            "Remove them, or set `zlinux_cipher_legacy: true` to accept them."
        )
    if protocols is None:
        chosen = [each for each in PROTOCOLS[:2] if any(each in suite.protocols for suite in suites)]
    else:
        chosen = _protocols_of(protocols, legacy)
    for protocol in chosen:
        if not any(protocol in suite.protocols for suite in suites):
            raise InputError(f"zlinux_tls_protocols lists {protocol}, but zlinux_cipher_policy has no suite for it.")
    served = tuple(suite for suite in suites if set(suite.protocols) & set(chosen))
    # OpenSSL's slash is taken as a separator, since the hybrid groups are set apart anyway.
    typed = own_groups.replace("/", ":") if isinstance(own_groups, str) else own_groups
    words = None if typed is None else _words(typed, "zlinux_tls_groups")
    return Policy(name, served, tuple(chosen), legacy, groups.resolve(words, name, served))


def _words(value: object, variable: str) -> list[Any]:
    words = [word for word in re.split(r"[\s:]+|,(?!\s*0x\w\w\b)", value) if word] if isinstance(value, str) else value
    if not isinstance(words, list):
        raise InputError(f"{variable} must be a name or a list, not {value!r}.")
    if not words:
        raise InputError(f"{variable} is empty, so no client could connect.")
    return words


def _suites_of(policy: object) -> tuple[str, list[Suite]]:
    words = _words(policy, "zlinux_cipher_policy")
    name = str(words[0]).lower()
    if len(words) == 1 and name.isalpha() and name not in POLICIES and not written.is_keyword(name):
        raise InputError(
            f"zlinux_cipher_policy is {words[0]!r}. Use {', '.join(POLICIES)}, or a list of suites."
            + suggestion(name, POLICIES)
        )
    try:
        if name in POLICIES:
            return name, written.suites(words[1:], map(catalogue.find, POLICIES[name]))
        return "custom", written.suites(words)
    except InputError as error:
        raise InputError(f"zlinux_cipher_policy: {error}") from None


def _protocols_of(protocols: object, legacy: bool) -> list[str]:
    by_digits = {"13": "TLSv1.3", "12": "TLSv1.2", "11": "TLSv1.1", "10": "TLSv1", "1": "TLSv1"}
    chosen = set()
    for word in _words(protocols, "zlinux_tls_protocols"):
        digits = re.sub(r"^tls[ v]?|\.", "", str(word).strip().lower())
        if digits not in by_digits:
            raise InputError(f"zlinux_tls_protocols lists {word!r}. Use {', '.join(PROTOCOLS)}.")
        chosen.add(by_digits[digits])
    if chosen & set(OLD_PROTOCOLS) and not legacy:
        raise InputError("TLS 1.0 and 1.1 need the policy `legacy`, or `zlinux_cipher_legacy: true`.")
    ordered = [each for each in PROTOCOLS if each in chosen]
    if PROTOCOLS.index(ordered[-1]) - PROTOCOLS.index(ordered[0]) >= len(ordered):
        raise InputError(
            "zlinux_tls_protocols has a gap between versions, which OpenSSL cannot serve. "
            "List the versions in between too."
        )
    return ordered
