# SPDX-License-Identifier: GPL-3.0-or-later
"""Sites on one address and port. IBM HTTP Server takes the certificate from each, and all else from the first."""

import fnmatch

from ...module_utils._base.shapes import Record
from ...module_utils._base.virtual_hosts import TlsHost
from ...module_utils._base.x509 import issue
from . import host_choice
from .adoption import Wish

DEFAULT, NAMED = "default", "named"


def group_of(site: Record, sites: list[Record]) -> list[Record]:
    """Among our own virtual hosts, in their order."""
    place = site["address"], site["port"]
    return [each for each in sites if not (each["adopt"] or site["adopt"]) and (each["address"], each["port"]) == place]


def part_of(site: Record, sites: list[Record]) -> str | None:
    group = [each["name"] for each in group_of(site, sites)]
    return None if len(group) < 2 else DEFAULT if group[0] == site["name"] else NAMED


def clash(site: Record, sites: list[Record]) -> str | None:
    if part_of(site, sites) != NAMED:
        return None
    group = group_of(site, sites)
    first, name = group[0], site["server_name"]
    shares = f"it shares port {site['port']} with {first['name']}"
    if site["client_auth"] != first["client_auth"]:
        return f"{shares}, whose client_auth would apply to both. Give them the same client_auth, or different ports."
    if issue.is_address(name):
        return f"{shares}, and a client sends no name for an IP address. Declare it first, or give it another port."
    for other in group[: group.index(site)]:
        if any(fnmatch.fnmatchcase(name, each) for each in (other["server_name"], *other["aliases"])):
            return f"{other['name']} already answers for {name} on port {site['port']}. Give each its own server_name."
    wildcard = next((each for each in site["aliases"] if "*" in each), None)
    if wildcard and site["certificate"] != first["certificate"]:
        return f"{shares}, whose certificate the clients of {wildcard} would get. Declare it first, or set server_name."
    return None


def neighbours(host: TlsHost, server: Record) -> list[TlsHost]:
    """The existing virtual hosts that SNI chooses between, with the default first. Empty without SNI."""
    places = [(each["address"], each["port"]) for each in host["addresses"]]
    group = [
        other
        for other in server["tls_hosts"]
        if any((each["address"], each["port"]) in places for each in other["addresses"])
    ]
    return group if group and details(group[0], server)["sni"] else []


def details(host: TlsHost, server: Record) -> Record:
    return dict(next(each for each in server["virtual_hosts"] if each["file"] == host["place"]))


def adoption_clash(site: Record, host: TlsHost, adopting: dict[str, Record], server: Record) -> str | None:
    """`adopting` has the declared sites by the places of their virtual hosts."""
    group = neighbours(host, server)
    if not group:
        return None
    # What an earlier run took over stays as it is.
    taken = taken_over(host, server)
    brings_key = site["certificates"] and "sslservercert" not in taken
    brings_suites = site["adopt_ciphers"] and "sslcipherspec" not in taken
    if brings_suites and not adopting.get(group[0]["place"], {}).get("adopt_ciphers"):
        return f"with SNI its suites are those of the virtual host at {group[0]['place']}. Set adopt_ciphers for that."
    for other in group if brings_key else []:
        where = f"the virtual host at {other['place']}"
        if details(other, server)["sni_map"]:
            return (
                f"{where} has an SSLSNIMap, whose labels are not in the collection's key database. "
                "Give each name a virtual host."
            )
        if len(group) > 1 and other["trusts_others"]:
            return f"with SNI it shares one KeyFile with {where}, which needs the CAs in its own. Give it its own port."
        if not adopting.get(other["place"], {}).get("certificates"):
            return f"with SNI it shares one KeyFile with {where}. Adopt that too, with a certificate."
    return None


def narrowed(wish: Wish, server: Record) -> Wish:
    """All but the first virtual host name only their key."""
    if all(wish.host is not each for each in neighbours(wish.host, server)[1:]):
        return wish
    kinds = {"sslservercert", "keyfile", *taken_over(wish.host, server)}
    lines, by_hand = ({kind: each[kind] for kind in each if kind in kinds} for each in (wish.lines, wish.by_hand))
    return wish._replace(lines=lines, by_hand=by_hand)


def taken_over(host: TlsHost, server: Record) -> list[str]:
    """The kinds of line in it that an earlier run made ours."""
    records = (each for each in server["adopted"].values() if host_choice.of_record(each, server["tls_hosts"]) is host)
    return [kind for each in records for kind in (*each["theirs"], *each.get("supplies", []))]
