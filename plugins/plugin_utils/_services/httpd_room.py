# SPDX-License-Identifier: GPL-3.0-or-later
"""What a new site would clash with in a server that chooses its virtual hosts as httpd does."""

import re
from collections.abc import Iterable

from ...module_utils._base.shapes import Record
from ...module_utils._base.x509 import issue
from .._errors import InputError

EVERYWHERE = ("*", "0.0.0.0", "::")
ADOPT = "To serve it from there, set `adopt: true`."


def require_inside_site(directives: str) -> None:
    if re.search(r"(?im)^\s*</?\s*VirtualHost\b", directives):
        raise InputError("directives are the lines inside the site's <VirtualHost>, and cannot open or close one.")


def module_clash(modules: Iterable[str], server: Record) -> str | None:
    """A module is loaded for the whole server."""
    for name in (each for each in modules if each not in (*server["modules"], *server.get("our_modules", []))):
        if place := server.get("module_conditions", {}).get(name):
            return (
                f"the sites need mod_{name}, and loading it would switch the <IfModule> section at {place}. "
                "Remove that section, or enable the module yourself."
            )
    return None


def may_add_cache(server: Record) -> bool:
    """All sites would resume sessions from it. One that we added earlier stays."""
    if server.get("has_our_cache"):
        return (server["session_cache"] or "none") == "none"
    return not server["session_cache"] and not any(each["tls"] for each in server["virtual_hosts"])


def listen_clash(site: Record, listens: list[Record]) -> str | None:
    """A port cannot be open on one address and on all of them."""
    addresses = [each["address"] for each in listens if each["port"] == site["port"]]
    if site["address"] or not addresses or set(addresses) & set(EVERYWHERE):
        return None
    return (
        f"the server has `Listen {addresses[0]}:{site['port']}`, and not every address. Set `address: {addresses[0]}`."
    )


def host_clash(site: Record, server: Record) -> str | None:
    """httpd goes by the address first, then by the port, and only then by the name."""
    port, address = site["port"], site["address"] or "*"
    is_open = any(each["port"] == port for each in server["listens"])
    there = [
        (other, {**each, "address": "*" if each["address"] in EVERYWHERE else each["address"]})
        for other in server["virtual_hosts"]
        for each in other["addresses"]
        if each["port"] in (port, None)
    ]
    sharing = [other for other, each in there if (each["address"], each["port"]) == (address, port)]
    same_address = any(each["address"] == address for _other, each in there)
    for other, each in there:
        where = f"the virtual host at {other['file']}:{other['line']}"
        if address == "*" and each["address"] != "*" and not sharing:
            return f"{where} gets every request to {each['address']} on port {port}. Give the site an `address`."
        loses = each["address"] == address or (each["address"] == "*" and not same_address)
        if is_open and loses and not sharing:
            remedy = "Leave `address` out." if each["port"] else "Give it a port, or choose another one."
            return f"{where} would lose its requests to {address}:{port}. {remedy}"
    return _name_clash(site, [each for each in sharing if each["before_ours"]])


def default_host(site: Record, server: Record) -> Record | None:
    """The nameless virtual host, such as mod_ssl's stock one, that gets the clients which send no name."""
    first = _first_there(site, server)
    return first if first and first["before_ours"] and not first["names"] else None


def default_clash(site: Record, server: Record) -> str | None:
    """Whether our first site on a port would displace its default. Displacing the stock host is intended."""
    first, stock = _first_there(site, server), server.get("stock_host", {})
    if not first or first["before_ours"] or first["file"] == stock.get("file"):
        return None
    return (
        f"the virtual host at {first['file']}:{first['line']} would no longer be the default of port {site['port']}, "
        f"because httpd reads {server['config']} first. Move it to a file in that folder whose name sorts earlier."
    )


def _first_there(site: Record, server: Record) -> Record | None:
    listed = {"address": site["address"] or "*", "port": site["port"]}
    return next((each for each in server["virtual_hosts"] if listed in each["addresses"]), None)


def _name_clash(site: Record, earlier: list[Record]) -> str | None:
    for other in earlier:
        where = f"the virtual host at {other['file']}:{other['line']}"
        if issue.is_address(site["server_name"]):
            return f"a client sends no name for an IP address, so {where} would answer. {ADOPT}"
        if other["machine_name"] == site["server_name"]:
            return f"{where} has no ServerName, so it uses the machine's name, which is also the site's. {ADOPT}"
    return None
