# SPDX-License-Identifier: GPL-3.0-or-later
"""The part of the cipher policy that one IBM HTTP Server has, and what must be said about the rest."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from ...module_utils._base.shapes import Record
from ...module_utils._services.ihs.server import FIRST_WITH_TLS13
from .._ciphers import catalogue
from .._ciphers.policy import GSKIT_PROTOCOLS, POLICIES, Policy
from .._errors import InputError

LISTS = ("tls13_suites", "suites")


class Abilities(NamedTuple):
    version: tuple[int, ...]
    listed: Collection[str] | None  # None if the server does not list its suites
    running_with: Collection[str]  # those that we wrote earlier. Taking one out would only cost a restart.
    fips: bool

    def lacks(self, name: str) -> str | None:
        """Why it cannot have a suite."""
        if self.fips and "_AES_" not in name:
            return "zlinux_ihs_fips allows only AES"
        if self.listed is not None and _plain(name) not in map(_plain, self.listed):
            return "`apachectl -t -DDUMP_SSL_CIPHERS` does not list it"
        return None

    def takes(self, name: str) -> bool:
        return not (self._replace(listed=None) if name in self.running_with else self).lacks(name)


def fitted(rendered: Record, server: Abilities, algorithms: Collection[str]) -> Record:
    """`algorithms` are those of the sites' keys, as far as they are known."""
    offered = rendered if server.version >= FIRST_WITH_TLS13 else _without_tls13(rendered)
    kept = {**offered, **{key: list(filter(server.takes, offered[key])) for key in LISTS}}
    for protocol in (name for name, word in GSKIT_PROTOCOLS.items() if word in offered["protocols"]):
        for algorithm in sorted(algorithms) or [""]:
            wanted = _serving(offered, protocol, algorithm)
            if wanted and not _serving(kept, protocol, algorithm):
                whose = f" for an {algorithm.upper()} key" if algorithm else ""
                raise InputError(
                    f"IBM HTTP Server would have no {protocol} suite{whose}. It cannot have "
                    f"{'; '.join(f'{name}, because {server.lacks(name)}' for name in wanted)}. "
                    f"Add one that it has to zlinux_cipher_policy, or leave {protocol} out of zlinux_tls_protocols."
                )
    return kept


def omissions(policy: Policy, kept: Record, server: Abilities) -> Iterable[str]:
    """Warnings for what the server cannot serve. A named policy is for any server, so it may lose suites silently."""
    if server.listed is None:
        yield "IBM HTTP Server did not list its suites, so it gets all of the policy's. Run check_assumptions."
    too_old = server.version < FIRST_WITH_TLS13
    for protocol in (each for each in policy.protocols if GSKIT_PROTOCOLS[each] not in kept["protocols"]):
        why = (
            "that needs version 9.0.5.2 or later"
            if too_old and protocol == "TLSv1.3"
            else "it has none of the policy's suites for it"
        )
        yield f"IBM HTTP Server will not serve {protocol}: {why}. Leave it out of zlinux_tls_protocols to accept that."
    for suite in (each for each in policy.suites if each.iana not in POLICIES.get(policy.name, ())):
        name = suite.name("gskit")
        reason = server.lacks(name) if name and not (too_old and suite.tls13) else "this version does not have it"
        if reason:
            yield f"IBM HTTP Server will not serve {suite.iana} of zlinux_cipher_policy: {reason}."


def _plain(name: str) -> str:
    return name.partition("_")[2]


def _serving(rendered: Record, protocol: str, algorithm: str) -> list[str]:
    suites = {name: catalogue.find(name) for key in LISTS for name in rendered[key]}
    return [
        name
        for name, each in suites.items()
        if protocol in each.protocols and (not algorithm or each.serves(algorithm))
    ]


def _without_tls13(policy: Record) -> Record:
    """An older server does not know the word, even to disable it."""
    older = {key: [each for each in policy[key] if each != "TLSv13"] for key in ("protocols", "disabled_protocols")}
    if not older["protocols"]:
        raise InputError(
            "The cipher policy has only TLS 1.3, which IBM HTTP Server has from 9.0.5.2 on. Update it, "
            "or use the policy `intermediate`."
        )
    return {**policy, **older, "tls13_suites": []}
