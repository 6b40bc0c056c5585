# SPDX-License-Identifier: GPL-3.0-or-later
"""Which sites offer RSA key exchange, for which their key must decrypt."""

import contextlib
from collections.abc import Iterable
from typing import NamedTuple

from ...module_utils._base import virtual_hosts
from ...module_utils._base.name_matching import find
from ...module_utils._base.shapes import Record
from ...module_utils._base.virtual_hosts import TlsHost
from .._ciphers import catalogue
from .._ciphers.catalogue import Suite
from . import host_choice
from .line_edits import Lines

OLDER_PROTOCOLS = {"sslv3", "tlsv1", "tlsv1.1", "tlsv1.2"}


class Offer(NamedTuple):
    site: Record
    certificate: str  # with its RSA key in the token
    key_decrypts: bool
    is_served: bool  # the site already offers it with a key in the token
    is_made: bool  # else it is only possible

    def is_only_possible(self, server: Record) -> bool:
        """For a site that an earlier run has set up."""
        return not self.is_made and self.site["name"] in server["sites"]


def is_among(suites: Iterable[Suite | None]) -> bool:
    return any(each and each.iana.startswith("TLS_RSA_") for each in suites)


def offered(
    variable: str, site: Record, server: Record, records: dict[int, Record], by_policy: bool
) -> tuple[bool, bool]:
    """Whether the site offers it after this run, and whether it does now with a key in the token."""
    if not site["adopt"]:
        is_ours = by_policy and site["name"] in server["sites"]
        return by_policy, is_ours and is_among(map(catalogue.named, server["rsa_key_exchange"]["words"]))
    with contextlib.suppress(host_choice.Refusal):  # which planning the adoption raises
        host = host_choice.require(variable, site, server)
        if not host["place"]:
            return site["adopt_ciphers"] and by_policy, False
        in_token = any("pkcs11:" in each["key"] or each["key"].endswith(".uri.pem") for each in host["pairs"])
        if site["adopt_ciphers"]:
            wanted = by_policy or _has_suites(server, _settings(host, virtual_hosts.CIPHER_COMMAND, {}))
        else:
            wanted = _is_offered_by(site, host, server, records.get(id(host), {}).get("theirs", {}))
        return wanted, in_token and _is_offered_by(site, host, server, {})
    return False, False


def _is_offered_by(site: Record, host: TlsHost, server: Record, originals: Lines) -> bool:
    """A port's default host can decide the protocols for all on it."""
    default = find({**site, "server_name": None}, server["tls_hosts"]) or host
    lists = [words for kind in virtual_hosts.CIPHER_KINDS for words in _settings(host, kind, originals)][-1:]
    lists = _settings(host, virtual_hosts.CIPHER_COMMAND, originals) or lists or [[server["built_in_ciphers"]]]
    is_open = _has_older_protocols(host, originals) or (default is not host and _has_older_protocols(default, {}))
    return is_open and _has_suites(server, lists)


def _has_suites(server: Record, lists: list[list[str]]) -> bool:
    return any(words[-1] in server["rsa_key_exchange"]["cipher_lists"] for words in lists)


def _has_older_protocols(host: TlsHost, originals: Lines) -> bool:
    if any(words[-1] == "TLSv1.3" for words in _settings(host, virtual_hosts.MINIMUM_COMMAND, originals)[-1:]):
        return False
    # Lines of the first kind add up, and of the second the last one counts.
    lines = _settings(host, "ssl_protocols", originals) or _settings(host, "sslprotocol", originals)[-1:]
    enabled: set[str] = set()
    for word in (word.lower() for words in lines or [["all"]] for word in words):
        named = OLDER_PROTOCOLS if word.lstrip("+-") == "all" else OLDER_PROTOCOLS & {word.lstrip("+-")}
        enabled = enabled - named if word.startswith("-") else enabled | named
    return bool(enabled - {"sslv3"})


def _settings(host: TlsHost, kind: str, originals: Lines) -> list[list[str]]:
    """The words of each line of one kind, once `originals` are back in place of ours."""
    if kind not in originals:
        return [each["words"] for each in host_choice.of_kind(host, kind)]
    own = [virtual_hosts.arguments(text) for text in originals[kind]]
    return own or [each["words"] for each in host["inherited"] if each["kind"] == kind]
