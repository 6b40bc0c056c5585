# SPDX-License-Identifier: GPL-3.0-or-later
"""Which differences the inventory has asked for on a site, going by the server's registry entry before and after."""

import os
from typing import Collection, Iterator, List, Optional, Sequence, Set

from .._base.configuration import Site, file_of
from .._base.name_matching import find
from .._base.stored import TLS_SETTINGS, Adopted, Endpoint, Service
from .._ledger.ownership import CONFIGURATION
from .._proof.differences import CERTIFICATE, EVERYTHING, LISTENER, SHORTER_CHAIN

OF_CERTIFICATES = frozenset([CERTIFICATE, SHORTER_CHAIN])
# How much a change can ask for: only certificates, what its role declares, or whatever a user's own task has written.
CERTIFICATES, DECLARED, ANYTHING = "certificates", "declared", "anything"
OF_ADOPTED_CIPHERS = ("protocols", "suites", "groups")


class Asked:
    def __init__(
        self, before: Optional[Service], after: Optional[Service], sites: Sequence[Site], taken_over: Collection[str]
    ) -> None:
        """`sites` are those before the change. The sites in the files that are `taken_over` give way to ours."""
        self._before, self._after, self._sites = before, after, sites
        self._entries = [each for each in (before, after) if each]
        self._own_files = {os.path.realpath(path) for each in self._entries for path in each["files"]} | {*taken_over}
        self._adopted = [
            (self._site_of(each), each) for entry in self._entries for each in entry.get("adopted", {}).values()
        ]

    def of_site(self, site: Site) -> Set[str]:
        """For a server whose configuration was read."""
        found: Set[str] = set()
        if os.path.realpath(file_of(site)) in self._own_files:
            ports = [each["port"] for each in site["addresses"]]
            declared = [each for each in self._endpoints() if each["port"] in ports]
            found |= self._of_endpoints(declared) if declared else EVERYTHING
        if any((pair["certificate"] or "").startswith(CONFIGURATION + "/") for pair in site["pairs"]):
            found |= OF_CERTIFICATES
        for adopted in (record for each, record in self._adopted if each is site):
            found.update(self._of_adopted(adopted))
        return found

    def of_ports(self, ports: Collection[int]) -> Set[str]:
        """For another server. `ports` all served one certificate, and so are taken to share their settings."""
        found = self._of_endpoints([it for it in self._endpoints() if it["port"] in ports])
        if not self._endpoints() and any(each["traits"]["key_store"] for each in self._entries):
            found |= {*TLS_SETTINGS, *OF_CERTIFICATES}  # a JVM that is declared without a port
        return found

    def _endpoints(self) -> List[Endpoint]:
        return [endpoint for each in self._entries for endpoint in each["endpoints"]]

    def _of_endpoints(self, endpoints: Sequence[Endpoint]) -> Set[str]:
        found = {each for endpoint in endpoints for each in endpoint.get("asks", EVERYTHING)}
        staying = [each["port"] for each in self._after["endpoints"]] if self._after else []
        for endpoint in endpoints:
            found |= {CERTIFICATE} if endpoint["fingerprint"] else set()
            found |= {SHORTER_CHAIN} if self._before and endpoint in self._before["endpoints"] else set()
            # With its declaration go the settings that it got because it was new.
            found |= set() if endpoint["port"] in staying else EVERYTHING - {"client_auth"} | {LISTENER}
        return found

    def _of_adopted(self, adopted: Adopted) -> Iterator[str]:
        kinds = [*adopted["theirs"], *adopted.get("supplies", [])]
        if adopted["by_hand"] or any("cert" in kind for kind in kinds):
            yield CERTIFICATE
            yield from [SHORTER_CHAIN] if self._before and adopted in self._before.get("adopted", {}).values() else []
        if any("protocol" in kind or "cipher" in kind for kind in kinds):
            yield from OF_ADOPTED_CIPHERS

    def _site_of(self, adopted: Adopted) -> Optional[Site]:
        ways = (adopted, {**adopted, "server_name": None})
        return next(filter(None, (find(each, self._sites) for each in ways)), None)


def within(scope: str, declared: Set[str]) -> Set[str]:
    return {CERTIFICATES: declared & OF_CERTIFICATES, DECLARED: declared, ANYTHING: set(EVERYTHING)}[scope]


def scope_of_undo(entry: Optional[Service]) -> str:
    return ANYTHING if entry and (entry.get("others") or not entry["traits"]["role"]) else DECLARED
