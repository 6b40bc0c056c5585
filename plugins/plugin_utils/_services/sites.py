# SPDX-License-Identifier: GPL-3.0-or-later
"""A service whose entries are sites: a port, a name and a certificate, with files or a server behind it."""

from collections.abc import Generator
from functools import partial

from ...module_utils._base import site_files
from ...module_utils._base.shapes import Record
from ...module_utils._base.virtual_hosts import TlsHost, including, served_pairs
from .._ansible import warn
from .._declared import listeners
from .._errors import InputError, require_all
from .._step import Step, Steps
from . import adoption, host_choice
from .adoption import Adoption, Wish
from .line_edits import Lines, is_placeholder, written
from .service import Service

# A service need not offer these.
UNUSED_KEYS = {
    **dict.fromkeys(("address", "document_root", "proxy", "proxy_ca", "client_ca", "directives")),
    **dict.fromkeys(("second_certificate", "server_name", "preamble", "expect", "transfer")),
    **{"client_auth": "none", "adopt": False, "adopt_ciphers": False, "include_only": False},
}


class Sites(Service):
    @property
    def has_work(self) -> bool:
        """An empty dictionary is work too: it removes the last site."""
        return self.inventory.variable(self.variable) is not None

    def complete(self, entry: Record) -> None:
        entry.update({**UNUSED_KEYS, **entry})
        if entry["include_only"]:
            entry.update(adopt=True, file=site_files.path(self.role.name, entry["name"]))
        names = entry["certificates"] = list(filter(None, (entry["certificate"], entry["second_certificate"])))
        require_all(
            partial(_require_certificates, entry),
            partial(self.inventory.check_endpoint, entry),
            partial(listeners.check_site, entry),
            partial(self._read_cas, entry),
            partial(self._read_directives, entry),
        )
        declared = [self.inventory.certificate(name) for name in names]
        for each in declared:
            self.inventory.require_servable(each["key"], each["name"])
        entry["tokens"] = sorted({each["token"] for each in declared if each["token"]})
        entry["token"] = declared[0]["token"] if declared else None
        require_two_kinds([each["key"] for each in declared])
        listeners.complete(entry, declared[0]["names"] if declared else [])

    def _read_cas(self, entry: Record) -> None:
        for key in ("client_ca", "proxy_ca"):
            entry[key] = entry[key] and self.inventory.files.certificates(entry[key])

    def _read_directives(self, entry: Record) -> None:
        entry["directives"] = listeners.directive_lines(entry["directives"])
        self.require_inside_site("\n".join(entry["directives"]))

    def require_inside_site(self, directives: str) -> None:
        """The server checks the rest."""

    def endpoints(self) -> list[Record]:
        """A second certificate is an endpoint of its own."""
        return [
            {**site, "name": _endpoint_name(site, name), "certificate": name, "paired": len(site["certificates"]) > 1}
            for site in self.entries
            for name in site["certificates"] or [None]
        ]

    def certificate_references(self) -> list[Record]:
        names = dict.fromkeys(name for site in self.entries for name in site["certificates"])
        return [self.inventory.certificate_reference(name) for name in names]

    def logins(self, sites: list[Record], pin_files: list[Record]) -> list[Record]:
        """The one place where a PIN is handled, so that no plan or template has it."""
        names = {name for site in sites for name in site["tokens"]}
        return [
            {"token": self.inventory.token_reference(name, with_pin=True), "pin_files": pin_files} for name in names
        ]

    def refusal(self, site: Record, reason: str) -> InputError:
        return InputError(f"{self.variable}.{site['name']}: {reason}")

    def steps(self, peers: list[Record]) -> Steps:
        if not (self.entries or (yield from self._is_set_up())):
            return []
        return (yield from self.site_steps())

    def _is_set_up(self) -> Generator[list[Step], list[Record], bool]:
        """Without sites nothing is installed, and a server that we never touched is not even read."""
        answers = yield [Step("managed_info", {})] if self.has_work else []
        return any(self.role.name in each["roles"] for each in answers)

    def site_steps(self) -> Steps:
        raise NotImplementedError

    def adopt(self, sites: list[Record], server: Record) -> Adoption:
        """`sites` are those that can be served now. A reader that lists no virtual hosts has none to adopt."""
        known = {"tls_hosts": [], "includes": [], **server}
        waiting = {entry["name"] for entry in self.entries} - {site["name"] for site in sites}
        wishes = self.wishes(sites, known)
        declared = {id(each.host) for each in wishes}
        for host in (each for each in known["tls_hosts"] if id(each) not in declared and including(each)):
            if not all(map(is_placeholder, written(host, *site_files.KEY_KINDS))):
                warn(
                    f"{including(host)[0]['place']} includes a site's file beside a key of its own, so clients can get "
                    "either certificate. Remove that line, which certbot may have copied from the default server."
                )
        return adoption.plan(self.role.name, self.variable, wishes, known, sorted(waiting))

    def wishes(self, sites: list[Record], server: Record) -> list[Wish]:
        wishes = []
        for site in (each for each in sites if each["adopt"]):
            host = host_choice.require(self.variable, site, server)
            if host_choice.awaits_line(site, host):
                host = {**host_choice.blank(server), "trusts_others": host["trusts_others"]}
            served = served_pairs(host)
            if host_choice.has_our_lines(host):  # it goes on serving those that it inherits beyond its own
                served = [each for each in served if any(each["certificate"] in it["words"] for it in host["lines"])]
            if 0 < len(site["certificates"]) < len(served) and not site["include_only"]:
                reason = f"the virtual host at {host['place']} has more certificates. Set second_certificate."
                raise host_choice.Refusal(self.variable, site["name"], reason)
            wishes.append(Wish(site, host, self.lines(site, host), self.lines(_by_hand(site), host)))
        return wishes

    def lines(self, site: Record, host: TlsHost) -> Lines:
        """The collection's lines for an adopted virtual host."""
        raise NotImplementedError


def _require_certificates(site: Record) -> None:
    if not site["certificate"] and (site["second_certificate"] or site["include_only"] or not site["adopt"]):
        raise InputError("missing required arguments: certificate")
    if site["certificate"] and site["certificate"] == site["second_certificate"]:
        raise InputError("second_certificate is the same as certificate.")


def require_two_kinds(specs: list[str | None]) -> None:
    kinds = [spec.partition("-")[0] for spec in specs if spec]
    if len(set(kinds)) < len(kinds):
        raise InputError(f"both of its certificates have {kinds[0].upper()} keys. One must be RSA and the other EC.")


def _by_hand(site: Record) -> Record:
    return {**site, "pairs": [{**pair, **pair["by_hand"]} for pair in site["pairs"]]}


def _endpoint_name(site: Record, certificate: str | None) -> str:
    return str(site["name"] if certificate == site["certificate"] else f"{site['name']}/{certificate}")


def endpoints(sites: list[Record]) -> list[Record]:
    """For `service_config`."""
    return [
        {
            **{key: site[key] for key in ("host", "port", "server_name")},
            **({"preamble": site["preamble"]} if site.get("preamble") else {}),
            "name": _endpoint_name(site, pair.get("name")),
            "certificate_file": pair.get("certificate_file"),
            "paired": len(site["pairs"]) > 1 or None,
        }
        for site in sites
        for pair in site["pairs"] or [{}]
    ]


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
