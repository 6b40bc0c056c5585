# SPDX-License-Identifier: GPL-3.0-or-later
"""From the declared sites and the state of IBM HTTP Server to what the role's template and modules need."""

from __future__ import annotations

import hashlib

from ...module_utils._base.x509 import certificates
from ...module_utils._services.ihs import gskit, server
from ...module_utils._services.ihs import key_database as databases
from ...module_utils._system import disk
from .._errors import InputError, at
from .._inventory.resolver import Entry, Inventory
from . import apache

FOLDER = "/etc/zlinux-crypto/ihs"
KEY_DATABASE, STASH = f"{FOLDER}/key.kdb", f"{FOLDER}/pin.sth"
FIRST_WITH_TLS13 = (9, 0, 5, 2)


def certificate_references(inventory: Inventory) -> list[Entry]:
    names = dict.fromkeys(site["certificate"] for site in inventory.servers["ihs"])
    return [inventory.certificate_reference(name) for name in names]


def gskit_certificate(inventory: Inventory, name: str) -> Entry:
    return next(each for each in inventory.certificates("gskit") if each["name"] == name)


def key_database(inventory: Inventory, host: Entry) -> Entry:
    """This is the role's first change, so it refuses what the server's own configuration stands in the way of."""
    _require_room(inventory, host["ihs"])
    sites = inventory.servers["ihs"]
    chains = [held["pem"] for held in host["certificates"].values()]
    chains += [each["certificate_pem"] for each in inventory.certificates("gskit")]
    issuers = [each for pem in chains for each in certificates.from_pem(pem or "")[1:]]
    return {
        "path": KEY_DATABASE,
        "reader": host["ihs"]["user"],
        "signers": [
            *(certificates.to_pem([each]) for each in issuers),
            *(site["client_ca"] for site in sites if site["client_ca"]),
            *map(inventory.files.certificates, inventory.variable("zlinux_ihs_signers") or []),
        ],
        "key_file_certificates": sorted({site["certificate"] for site in sites if not site["token"]}),
    }


def plan(inventory: Inventory, state: Entry) -> Entry:
    """`state` has the results of `ihs_info`, `gskit_keystore` and `gskit_certificate`. The plan holds no secret."""
    found = state["ihs"]
    held = {
        **state["certificates"],
        **{name: made for each in state["made"] for name, made in each["certificates"].items()},
    }
    ready = [site for site in inventory.servers["ihs"] if held[site["certificate"]]["state"] != "requested"]
    sites = [_site(inventory, site, held[site["certificate"]]) for site in ready]
    version = tuple(map(int, found["version"].split(".")))
    token = next((site["token"] for site in sites if site["token"]), None)
    modules = {"ibm_ssl", *(["proxy", "proxy_http", "headers"] if any(site["proxy"] for site in sites) else [])}
    preload = inventory.variable("zlinux_ihs_preload")
    with at("zlinux_ihs_preload"):
        preload = preload and disk.plain_path(preload)
    return {
        "path": server.INCLUDED,
        "sites": sites,
        "token": token,
        "listens": apache.listens(sites, found["listens"]),
        "modules": [name for name in sorted(modules) if f"{name}_module" not in found["modules"]],
        "policy": _policy(inventory, version),
        "apache_2_2": version < (9,),
        "preload": preload,
        "key_database": KEY_DATABASE,
        # A change to the signers changes the file, and so restarts the server.
        "signers": hashlib.sha256(" ".join(sorted(state["labels"])).encode()).hexdigest()[:16],
        "stash": STASH,
        "sslstash": f"{found['home']}/bin/sslstash",
        "endpoints": [
            {key: site[key] for key in ("name", "host", "port", "server_name", "certificate_file")} for site in sites
        ],
    }


def token_uses(inventory: Inventory, planned: Entry) -> list[Entry]:
    if not planned["token"]:
        return []
    # The plain file is for the guard, which cannot read a stash.
    files = [{"path": f"{FOLDER}/pin"}, {"path": STASH, "format": "sslstash", "tool": planned["sslstash"]}]
    return [{"token": inventory.token_reference(inventory.servers["ihs"][0]["token"], True), "pin_files": files}]


def _require_room(inventory: Inventory, found: Entry) -> None:
    if "sslcipherspec" in found["global_directives"]:
        raise InputError(
            f"{found['config']} has an SSLCipherSpec outside any virtual host. IBM HTTP Server would add its suites "
            "to the policy's. Move it into the virtual hosts that need it."
        )
    for site in inventory.servers["ihs"]:
        for other in found["virtual_hosts"]:
            for listed in other["addresses"]:
                apart = site["address"] and listed["address"] not in ("*", "_default_", site["address"])
                if listed["port"] == site["port"] and not apart:
                    raise InputError(
                        f"zlinux_ihs_sites.{site['name']}: the {'SSL' if other['tls'] else 'plain'} virtual host at "
                        f"{other['file']} already has port {site['port']}, and the first one decides the handshake. "
                        "Remove it, or choose another port."
                    )


def _site(inventory: Inventory, site: Entry, held: Entry) -> Entry:
    if held["state"] != "installed" and not inventory.variable("ansible_check_mode"):
        raise InputError(
            f"zlinux_ihs_sites.{site['name']}: the certificate {site['certificate']} is {held['state']}. "
            "Run the role zlinux.crypto.pkcs11_certificate."
        )
    token = held["key"]["token"]
    if token:
        with at(f"zlinux_ihs_sites.{site['name']}"):
            own = inventory.certificate(site["certificate"])["label"] or site["certificate"]
            label = f"{gskit.plain_label(token['label'])}:{own}"
    else:
        label = databases.key_label(site["certificate"], (held["certificate"] or {}).get("fingerprint", "new"))
    return {
        **site,
        "token": token,
        "label": label,
        "certificate_file": held["path"],
    }


def _policy(inventory: Inventory, version: tuple[int, ...]) -> Entry:
    policy = inventory.rendered_policy("gskit")
    if version >= FIRST_WITH_TLS13:
        return policy
    # An older server does not know the word, even to disable it.
    older = {key: [each for each in policy[key] if each != "TLSv13"] for key in ("protocols", "disabled_protocols")}
    if not older["protocols"]:
        raise InputError("The cipher policy has only TLS 1.3, which IBM HTTP Server has from 9.0.5.2 on.")
    return {**policy, **older, "tls13_suites": []}
