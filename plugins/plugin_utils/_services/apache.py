# SPDX-License-Identifier: GPL-3.0-or-later
"""From the declared sites and the state of httpd to what the role's templates and `service_config` need."""

from __future__ import annotations

from typing import Any

from ...module_utils._base.x509 import keys
from .._ciphers import offload
from .._errors import InputError
from .._inventory import hardware
from .._inventory.resolver import Entry, Inventory

FOLDER = "/etc/zlinux-crypto/apache"
THREADED_MPMS = ("event", "worker")


def components(inventory: Inventory) -> list[str]:
    interface = {"auto": "pkcs11_interface", "engine": "pkcs11_engine", "provider": "pkcs11_provider"}
    with_token = any(site["token"] for site in inventory.apache_sites)
    ibmca = inventory.ibmca_components() if inventory.apache_ibmca else []
    return ["httpd", "openssl", *ibmca, *([interface[inventory.apache_interface]] if with_token else [])]


def ibmca_wishes(inventory: Inventory) -> Entry:
    return {"interface": "auto", **hardware.ibmca_choice(inventory.variable)} if inventory.apache_ibmca else {}


def certificate_references(inventory: Inventory) -> list[Entry]:
    names = dict.fromkeys(site["certificate"] for site in inventory.apache_sites)
    return [inventory.certificate_reference(name) for name in names]


def plan(inventory: Inventory, host: dict[str, Any], check_mode: bool) -> Entry:
    """`host` is the result of `apache_info`. The plan holds no secret."""
    httpd = host["httpd"]
    ibmca = host["ibmca"] or {}
    candidates = (_site(inventory, site, host, check_mode) for site in inventory.apache_sites)
    sites = [site for site in candidates if site]
    token = next((site["token"] for site in sites if site["token"]), None)
    interface = _interface(inventory, httpd["openssl"]) if token else None
    mpm_files = _prefork_files(httpd) if interface == "provider" and httpd["mpm"] in THREADED_MPMS else []
    modules = ["ssl", "socache_shmcb"] + (["proxy", "proxy_http", "headers"] if any(s["proxy"] for s in sites) else [])
    return {
        "sites": sites,
        "waiting": [site["name"] for site in inventory.apache_sites if site["name"] not in [s["name"] for s in sites]],
        "listens": listens(sites, httpd["listens"]),
        "modules": {
            name: httpd["module_files"].get(name, f"{httpd['module_folder']}/mod_{name}.so") for name in modules
        },
        "token": token,
        "interface": interface,
        "ibmca_config": ibmca.get("service_config"),
        "route": f"PKCS#11 {interface}" if token else f"ibmca {ibmca['interface']}" if ibmca.get("interface") else None,
        "openssl_config": f"{FOLDER}/openssl.cnf",
        "pin_file": _pin_file(interface),
        "needs": ["change_mpm"] if mpm_files else [],
        "files": [file for site in sites for file in site.pop("files")] + mpm_files,
        "endpoints": [
            {key: site[key] for key in ("name", "host", "port", "server_name", "certificate_file")} for site in sites
        ],
    }


def token_uses(inventory: Inventory, planned: Entry) -> list[Entry]:
    """The `tokens` option of `service_config`: the one place where the role handles a PIN."""
    names = {site["token"] for site in inventory.apache_sites if site["token"]} if planned["token"] else set()
    return [{"token": inventory.token_reference(n, with_pin=True), "pin_files": [planned["pin_file"]]} for n in names]


def _interface(inventory: Inventory, openssl: Entry) -> str:
    chosen = inventory.apache_interface
    if chosen != "auto":
        return chosen
    return "provider" if openssl["pkcs11_provider"] and not openssl["pkcs11_engine"] else "engine"


def _pin_file(interface: str | None) -> Entry | None:
    if interface is None:
        return None
    name, form = ("pin.cnf", "openssl") if interface == "engine" else ("pin", "plain")
    return {"path": f"{FOLDER}/{name}", "format": form}


def _site(inventory: Inventory, site: Entry, host: dict[str, Any], check_mode: bool) -> Entry | None:
    """None while the site waits for a CA."""
    where = f"zlinux_apache_sites.{site['name']}"
    held = host["certificates"][site["certificate"]]
    if held["state"] == "requested" and site["name"] not in host["httpd"]["sites"]:
        return None
    if held["state"] != "installed" and not check_mode:
        problem = {
            "absent": "is not on the host. Run the role zlinux.crypto.pkcs11_certificate",
            "requested": "still waits for the CA. Keep the site on its present certificate until then",
            "mismatched": "does not match its key. Supply the CA's certificate for that key",
        }[held["state"]]
        raise InputError(f"{where}: the certificate {site['certificate']} {problem}.")
    if held["key"]["spec"]:
        inventory.cipher_policy.require_servable(held["key"]["spec"], f"The certificate {site['certificate']}")
    for other in host["httpd"]["virtual_hosts"]:
        if site["port"] in other["ports"] and (site["server_name"] in other["names"] or not other["tls"]):
            clash = f"serves {site['server_name']}" if other["tls"] else "serves plain HTTP"
            raise InputError(f"{where}: a virtual host in {other['file']} already {clash} on port {site['port']}.")

    # The service gets its own copy, so that a new certificate is swapped, proved and put back with the rest.
    contents = {
        "certificate_file": (".crt", held["pem"] or "(not issued yet)\n"),
        "client_ca_file": (".clients.pem", site["client_ca"]),
        "proxy_ca_file": (".backend.pem", site["proxy_ca"]),
    }
    paths = {key: f"{FOLDER}/{site['name']}{ending}" if text else None for key, (ending, text) in contents.items()}
    return {
        "policy": _policy(inventory, site, held["key"], host),
        **site,
        **paths,
        "key": held["key"]["location"],
        "token": held["key"]["token"],
        "files": [
            {"path": paths[key], "content": text, "mode": "0644"} for key, (_end, text) in contents.items() if text
        ],
    }


def _policy(inventory: Inventory, site: Entry, key: Entry, host: dict[str, Any]) -> Entry:
    """In check mode neither the key nor ibmca may be there yet."""
    path = offload.path_of((key["token"] or {}).get("type"), inventory.apache_ibmca)
    chosen = (host["ibmca"] or {}).get("algorithms")
    abilities = {**host["offload"], **({"ibmca_algorithms": chosen} if chosen else {})}
    stack = offload.Stack(abilities, path, key["spec"] or site["declared_key"] or keys.DEFAULT_SPEC)
    return inventory.cipher_policy_for(stack).render("openssl")


def listens(sites: list[Entry], existing: list[Entry]) -> list[str]:
    """httpd refuses to listen twice, and a port open on every address covers each single one."""
    taken = {(listen["address"], listen["port"]) for listen in existing}
    everywhere = {site["port"] for site in sites if not site["address"]}
    wanted = []
    for site in sites:
        port, address = site["port"], site["address"]
        if taken & {("*", port), ("0.0.0.0", port), ("::", port), (address, port)}:
            continue
        wanted.append(str(port) if port in everywhere else f"{site['bind']}:{port}")
    return list(dict.fromkeys(wanted))


def _prefork_files(httpd: Entry) -> list[Entry]:
    """Under a threaded MPM the provider fails handshakes in every new worker."""
    if httpd["family"] == "redhat":
        content = "# Managed by zlinux.crypto\nLoadModule mpm_prefork_module modules/mod_mpm_prefork.so\n"
        return [{"path": "/etc/httpd/conf.modules.d/00-mpm.conf", "content": content, "shared": True}]
    if httpd["family"] != "debian":
        raise InputError(
            'The PKCS#11 provider needs the prefork MPM. Set APACHE_MPM="prefork" in /etc/sysconfig/apache2.'
        )
    files: list[Entry] = []
    for ending in ("load", "conf"):
        files.append({"path": f"/etc/apache2/mods-enabled/mpm_{httpd['mpm']}.{ending}", "shared": True})
        link = f"../mods-available/mpm_prefork.{ending}"
        files.append({"path": f"/etc/apache2/mods-enabled/mpm_prefork.{ending}", "link": link, "shared": True})
    return files
