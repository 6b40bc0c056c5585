# SPDX-License-Identifier: GPL-3.0-or-later
"""Which of a server's virtual hosts an adopted site is."""

from collections.abc import Sequence

from ...module_utils._base.name_matching import find
from ...module_utils._base.shapes import Record
from ...module_utils._base.stored import Adopted
from ...module_utils._base.virtual_hosts import Line, TlsHost, including
from ...module_utils._base.x509 import issue
from .._errors import InputError
from .line_edits import is_ours

MOST_LISTED = 5


class Refusal(InputError):
    def __init__(self, variable: str, site: str, reason: str) -> None:
        super().__init__(f"{variable}.{site}: {reason}")
        self.site, self.reason = site, reason


def require(variable: str, site: Record, server: Record) -> TlsHost:
    """A site with `include_only` need not have one yet."""
    hosts = server["tls_hosts"]
    host = find(site, hosts) or _nameless_default(site, hosts)
    if site["include_only"]:
        _require_reached(variable, site, host, hosts)
        return host or blank(server)
    if host:
        return host
    there = [
        f"{each['place']} ({' '.join([*each['names'][:1], listen['address']])})"
        for each in hosts
        for listen in each["addresses"]
        if listen["port"] in (site["port"], None)
    ]
    listed = f"That port has: {', '.join(list(dict.fromkeys(there))[:MOST_LISTED])}." if there else ""
    advice = "Correct its server_name, address and port. zlinux.crypto.discover lists the virtual hosts."
    reason = " ".join(filter(None, [f"no TLS virtual host serves {_clients_of(site)}.", listed, advice]))
    raise Refusal(variable, site["name"], reason)


def blank(server: Record) -> TlsHost:
    """A virtual host that the user has yet to write."""
    nowhere = Line(path="", start=0, end=0, digest="", place="", kind="", words=[], text="", fixed=None)
    return {
        "place": "",
        "addresses": [],
        "names": [],
        "lines": [],
        "inherited": server["inherited"],
        "first_line": nowhere,
        "pairs": [],
        "password": {},
        "trusts_others": False,
    }


def awaits_line(site: Record, host: TlsHost) -> bool:
    return bool(site["include_only"]) and not includes(host, site["file"])


def includes(host: TlsHost, file: str) -> bool:
    return any(each["words"] == [file] for each in including(host))


def of_record(record: Adopted, hosts: Sequence[TlsHost]) -> TlsHost | None:
    """The one that has the record's lines, even if another has come to answer for its name."""
    if record.get("include_only"):
        own = [each for each in hosts if includes(each, record["file"])]
        return find(record, own) or next(iter(own), None)
    named = [each for each in hosts if record["server_name"] in each["names"]]
    edited = [each for each in hosts if any(line["path"] in record["edited"] for line in each["lines"])]
    found = [host for among in (named, hosts, edited) if (host := find(record, among))]
    # Its owner may have given it another name or port.
    moved = [each for each in hosts if includes(each, record.get("file", ""))]
    return next(filter(has_our_lines, found), None) or (moved[0] if len(moved) == 1 else find(record, hosts))


def records_by_host(server: Record) -> dict[int, Record]:
    """The records of the adopted sites, by the id of their virtual hosts."""
    return {id(of_record(each, server["tls_hosts"])): each for each in server["adopted"].values()}


def behind(host: TlsHost, hosts: Sequence[TlsHost]) -> list[TlsHost]:
    """The other virtual hosts on each address and port for which `host` is the default."""
    led = [
        (each["address"], each["port"])
        for each in host["addresses"]
        if find({**each, "server_name": None}, hosts) is host
    ]
    others = (other for other in hosts if other is not host)
    return [other for other in others if any((each["address"], each["port"]) in led for each in other["addresses"])]


def of_kind(host: TlsHost, kind: str) -> list[Line]:
    """Its own, or else those that it inherits."""
    return [each for each in host["lines"] if each["kind"] == kind] or [
        each for each in host["inherited"] if each["kind"] == kind
    ]


def has_our_lines(host: TlsHost) -> bool:
    return any(is_ours(each["text"]) for each in host["lines"]) or bool(including(host))


def _nameless_default(site: Record, hosts: Sequence[TlsHost]) -> TlsHost | None:
    """It answers for every name that no other has. Beside named ones a mistyped name must not lead to it."""
    host = find({**site, "server_name": None}, hosts)
    if not host or host["names"]:
        return None
    is_alone = not any(other is not host and find({**site, "server_name": None}, [other]) for other in hosts)
    is_its_name = issue.is_address(site["server_name"]) or site["server_name"] == host.get("machine_name")
    return host if is_alone or is_its_name or has_our_lines(host) else None


def _require_reached(variable: str, site: Record, reached: TlsHost | None, hosts: Sequence[TlsHost]) -> None:
    own = [each for each in hosts if includes(each, site["file"])]
    if own and not any(each is reached for each in own):
        instead = f": the one at {reached['place']} does" if reached else ""
        reason = f"the virtual host at {own[0]['place']} includes its file, but does not serve {_clients_of(site)}"
        raise Refusal(variable, site["name"], f"{reason}{instead}. Correct its server_name, address and port.")


def _clients_of(site: Record) -> str:
    return f"{site['server_name'] or 'clients without a name'} on {site['address'] or '*'}:{site['port']}"
