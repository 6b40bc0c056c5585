# SPDX-License-Identifier: GPL-3.0-or-later
"""A service whose entries are sites: a port, a name and a certificate, with files or a server behind it."""

from functools import partial

from ...module_utils._base.shapes import Record
from .._errors import InputError, require_all
from .._inventory import listeners
from .service import Service

ENDPOINT_KEYS = ("name", "host", "port", "server_name", "certificate_file")
# A service need not offer these.
UNUSED_KEYS = {"client_auth": "none", **dict.fromkeys(("address", "document_root", "proxy", "proxy_ca", "client_ca"))}


class Sites(Service):
    def complete(self, entry: Record) -> None:
        entry.update({**UNUSED_KEYS, **dict.fromkeys(("server_name", "expect", "transfer")), **entry})
        require_all(
            partial(self.inventory.check_endpoint, entry),
            partial(listeners.check_site, entry),
            partial(self._read_cas, entry),
        )
        certificate = self.inventory.certificate(entry["certificate"])
        entry.update(token=certificate["token"], declared_key=certificate["key"])
        self.inventory.require_servable(certificate["key"], entry["certificate"])
        listeners.complete(entry, certificate["names"])

    def _read_cas(self, entry: Record) -> None:
        for key in ("client_ca", "proxy_ca"):
            entry[key] = entry[key] and self.inventory.files.certificates(entry[key])

    def certificate_references(self) -> list[Record]:
        names = dict.fromkeys(site["certificate"] for site in self.entries)
        return [self.inventory.certificate_reference(name) for name in names]

    def logins(self, sites: list[Record], pin_files: list[Record]) -> list[Record]:
        """The one place where a PIN is handled, so that no plan or template has it."""
        names = {self.inventory.certificate(site["certificate"])["token"] for site in sites if site["token"]}
        return [
            {"token": self.inventory.token_reference(name, with_pin=True), "pin_files": pin_files} for name in names
        ]

    def refusal(self, site: Record, reason: str) -> InputError:
        return InputError(f"{self.variable}.{site['name']}: {reason}")


def endpoints(sites: list[Record]) -> list[Record]:
    return [{key: site[key] for key in ENDPOINT_KEYS} for site in sites]


def listens(sites: list[Record], existing: list[Record]) -> list[str]:
    """A server refuses to listen twice, and a port open on every address covers each single one."""
    taken = {(listen["address"], listen["port"]) for listen in existing}
    everywhere = {site["port"] for site in sites if not site["address"]}
    wanted = []
    for site in sites:
        port, address = site["port"], site["address"]
        if taken & {("*", port), ("0.0.0.0", port), ("::", port), (address, port)}:
            continue
        wanted.append(str(port) if port in everywhere else f"{site['bind']}:{port}")
    return list(dict.fromkeys(wanted))
