# SPDX-License-Identifier: GPL-3.0-or-later
"""What can be checked of one site or endpoint by itself."""

import ipaddress
import itertools
import re
from collections.abc import Collection

from ...module_utils._base.shapes import Record
from ...module_utils._base.x509 import issue
from .._errors import InputError, mistakes_of

# Nothing that a server, or a request line, would read as more than a path or URL.
PLAIN_PATH = re.compile(r"/[^\x00-\x1f\x7f\"\\$*?\[\]<>]*")
REQUEST_PATH = re.compile(r"/[!-~]*")
BACKEND_URL = re.compile(r"https?://([A-Za-z0-9_.-]+|\[[0-9A-Fa-f:]+\])(:\d{1,5})?(/[A-Za-z0-9._~%/+=,@-]*)?")
OF_OUR_OWN_SITES = ("document_root", "proxy", "proxy_ca", "client_auth", "client_ca", "directives")


def check_endpoint(endpoint: Record) -> None:
    if endpoint["port"] is not None and not 1 <= endpoint["port"] <= 65535:
        raise InputError(f"the port must be from 1 to 65535, not {endpoint['port']}.")
    if endpoint["server_name"]:
        endpoint["server_name"] = issue.plain_name(endpoint["server_name"])
        if endpoint["server_name"].startswith("*"):
            raise InputError("server_name cannot be a wildcard.")
    if endpoint["transfer"] and not REQUEST_PATH.fullmatch(endpoint["transfer"]):
        raise InputError("transfer must be the path of a URL, such as /large.bin.")


def complete(site: Record, names: list[str]) -> None:
    """`names` are its certificate's."""
    host_names = [name for name in names if not issue.is_address(name)]
    candidates = [name for name in host_names or names if not name.startswith("*")]
    site["aliases"] = [] if site["server_name"] else [name for name in host_names if name not in candidates[:1]]
    if not (site["server_name"] or candidates or site["adopt"]):
        raise InputError("it needs a `server_name`, because its certificate declares no name without a wildcard.")
    site["server_name"] = site["server_name"] or next(iter(candidates), None)
    site["address"] = _listen_address(site["address"])
    site["host"] = site["address"] or "localhost"
    site["bind"] = f"[{site['address']}]" if ":" in (site["address"] or "") else site["address"]
    site["proxy"] = site["proxy"] and site["proxy"].rstrip("/") + "/"


def check_site(site: Record) -> None:
    mistakes = mistakes_of(lambda: _listen_address(site["address"]))
    if site["document_root"] and not PLAIN_PATH.fullmatch(site["document_root"]):
        mistakes.append("document_root must be an absolute path without quotes, '\\', '$' or wildcards.")
    if site["proxy"] and not BACKEND_URL.fullmatch(site["proxy"]):
        mistakes.append("proxy must be a plain URL such as http://app1:9080/, with no password or query in it.")
    elif (site["proxy"] or "").startswith("https:") != bool(site["proxy_ca"]):
        mistakes.append(
            "an https proxy and proxy_ca go together. Set both or neither: proxy_ca verifies the application server."
        )
    if site["proxy"] and site["document_root"]:
        mistakes.append("it can have a document_root or a proxy, not both.")
    if (site["client_auth"] != "none") != bool(site["client_ca"]):
        mistakes.append(
            "client_auth and client_ca go together. Set both or neither: client_ca verifies the clients' certificates."
        )
    given = [key for key in OF_OUR_OWN_SITES if site[key] not in (None, "none")]
    if site["adopt"] and given:
        mistakes.append(f"an adopted site keeps its own configuration, so it cannot have {' or '.join(given)}.")
    if not site["adopt"]:
        mistakes += [f"{key} is for a site with `adopt: true`." for key in ("adopt_ciphers", "preamble") if site[key]]
    if mistakes:
        raise InputError(*mistakes)


def directive_lines(given: object) -> list[str]:
    """From a block of text, or a list of lines."""
    texts = [] if given is None else given if isinstance(given, list) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise InputError("directives must be text, or a list of lines. Put a line that has a colon in quotes.")
    return [line.rstrip() for text in texts for line in str(text).replace("\xa0", " ").strip("\r\n").split("\n")]


def require_apart(by_role: dict[str, list[Record]], sharing: Collection[str]) -> None:
    """Only the sites of a role that is `sharing` can have one port. A name stands for one endpoint in the report."""
    every = [(role, entry) for role, entries in by_role.items() for entry in entries]
    for (role, one), (other_role, other) in itertools.combinations(every, 2):
        pair = f"{one['name']} ({role}) and {other['name']} ({other_role})"
        if one["name"] == other["name"]:
            raise InputError(f"{pair} have the same name. Rename one.")
        addresses = {one.get("address"), other.get("address")}
        overlap = None in addresses or len(addresses) == 1
        shared = role == other_role and role in sharing
        if one["port"] and one["port"] == other["port"] and overlap and not shared:
            raise InputError(f"{pair} both want port {one['port']}. Give one of them another port or address.")


def _listen_address(address: str | None) -> str | None:
    """None for every address."""
    try:
        parsed = None if address in (None, "*") else ipaddress.ip_address(str(address).strip("[]"))
    except ValueError:
        raise InputError(f"address must be an IP address, not {address!r}.") from None
    return None if parsed is None or parsed.is_unspecified else str(parsed)
