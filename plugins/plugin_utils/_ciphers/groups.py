# SPDX-License-Identifier: GPL-3.0-or-later
"""A policy's key exchange groups, and which of them a host allows."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from ...module_utils._base import tls_groups
from ...module_utils._base.facts import OpensslGroups
from ...module_utils._base.tls_groups import CURVES, HYBRIDS, USABLE
from .._errors import InputError, suggestion
from .catalogue import Suite

# As in version 6.0 of Mozilla's guideline.
USUAL = ("X25519MLKEM768", "x25519", "secp256r1", "secp384r1")
OF_POLICY = {"fips": (*tls_groups.FIPS_HYBRIDS, "secp256r1", "secp384r1"), "legacy": (*USUAL, "secp521r1")}
FOR_DHE = ("ffdhe2048", "ffdhe3072", "ffdhe4096")
# The names that every OpenSSL release accepts.
OPENSSL_NAMES = {"x25519": "X25519", "x448": "X448", "secp256r1": "prime256v1"}


@dataclass(frozen=True)
class Groups:
    names: tuple[str, ...] = USUAL
    is_own: bool = False  # from zlinux_tls_groups
    needs_curve: bool = True  # for a protocol before TLS 1.3

    def for_openssl(self, host: OpensslGroups) -> str | None:
        """None leaves the choice to the system's policy, which allows none of a named policy's curves."""
        names = tls_groups.fitted(self.names, allowed_by(host), self.is_own)
        if not self.can_serve(names):
            if not self.is_own:
                return None
            raise InputError(
                f"zlinux_tls_groups lists {', '.join(self.names)}, of which this host's OpenSSL, FIPS mode and crypto "
                f"policy leave {', '.join(names) or 'none'}. Add a curve from: {', '.join(allowed_by(host))}."
            )
        if not host["ranks"]:
            return ":".join(OPENSSL_NAMES.get(name, name) for name in names)
        # Within a rank the server takes whichever share the client sent, so a slash has to set the hybrid ones apart.
        ranks = (rank for _is_hybrid, rank in itertools.groupby(names, HYBRIDS.__contains__))
        return "/".join(":".join(map(_optional, rank)) for rank in ranks)

    def can_serve(self, names: Sequence[str]) -> bool:
        """The probe, like most clients, has no other hybrid group than the usual one."""
        return bool(set(names) & {*CURVES, *(() if self.needs_curve else USUAL)})


def _optional(name: str) -> str:
    """With the question mark a server still starts once FIPS mode has taken the group away."""
    return ("" if name in tls_groups.CURVE_OF_KEY.values() else "?") + OPENSSL_NAMES.get(name, name)


def allowed_by(host: OpensslGroups) -> list[str]:
    limits = [
        tls_groups.FIPS_APPROVED if host["fips"] else USABLE,
        USABLE if host["system"] is None else host["system"],
    ]
    return [name for name in host["library"] if all(name in limit for limit in limits)]


def resolve(words: Sequence[object] | None, policy: str, suites: Sequence[Suite]) -> Groups:
    older = [suite.iana for suite in suites if not suite.tls13]
    if words is None:
        finite_fields = FOR_DHE if any("_DHE_" in name for name in older) else ()
        return Groups((*OF_POLICY.get(policy, USUAL), *finite_fields), False, bool(older))
    groups = Groups(tuple(dict.fromkeys(map(_find, words))), True, bool(older))
    if not groups.can_serve(groups.names):
        why = "TLS 1.2 needs one" if older else "few clients have the others"
        instead = ", or set zlinux_tls_protocols to TLSv1.3" if older and USUAL[0] in groups.names else ""
        raise InputError(f"zlinux_tls_groups lists no curve, and {why}. Add x25519 or secp256r1{instead}.")
    return groups


def _find(word: object) -> str:
    name = None if str(word).lstrip("? ").startswith("-") else tls_groups.named(str(word))
    if name in USABLE:
        return str(name)
    problem = "is obsolete, or not for general use" if name else "is not the name of a group"
    hint = "" if name else suggestion(str(word), USABLE)
    raise InputError(f"zlinux_tls_groups lists {word!r}, which {problem}. Use {', '.join(USABLE)}.{hint}")
