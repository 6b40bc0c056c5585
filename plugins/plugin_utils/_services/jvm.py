# SPDX-License-Identifier: GPL-3.0-or-later
"""From the declared JVMs to the options of `java_security` and `websphere`. A plan holds no secret."""

from __future__ import annotations

import base64
import posixpath
from typing import Any

from ...module_utils._keys.certificates import installed
from ...module_utils._keys.pkcs11 import pin_files
from ...module_utils._services.java import runtime, stores
from .._errors import InputError, at
from .._inventory import middleware
from .._inventory.resolver import Entry, Inventory


def peers(inventory: Inventory, role: str) -> list[Entry]:
    """The certificates of other hosts that the role's trust stores name."""
    wanted = {pair for entry in inventory.servers[role] for pair in _peers_of(inventory, entry)}
    return [{"host": host, "certificate": name} for host, name in sorted(wanted)]


def services(inventory: Inventory, state: Entry) -> list[Entry]:
    plans = []
    for entry in inventory.servers["java_security"]:
        plan, policy = _plan(inventory, "java_security", entry, state), inventory.rendered_policy("jsse")
        defaults = {"protocols": policy["protocols"], "cipherSuites": policy["suites"]} if entry["port"] else {}
        plan["jvm_options"] = [f"-Djdk.tls.server.{key}={','.join(each)}" for key, each in defaults.items()]
        plan["jvm_options"] += entry["jvm_options"]
        if entry["mode"] == "token" and entry["unit"]:
            plan["pin_files"] = [{"path": runtime.path_of(entry["name"], "pin"), "owner": entry["user"]}]
        plans.append(plan)
    return plans


def liberty_references(inventory: Inventory) -> list[Entry]:
    keys = ("name", "home", "server", "java_home", "unit", "user")
    return [{key: entry[key] for key in keys} for entry in inventory.servers["liberty"]]


def liberty_servers(inventory: Inventory, state: Entry) -> list[Entry]:
    plans = []
    for entry in inventory.servers["liberty"]:
        found, plan = state["servers"][entry["name"]], _plan(inventory, "liberty", entry, state)
        drop_ins = f"{found['folder']}/configDropins/overrides"
        heap = {"-Xms": entry["initial_heap_mb"], "-Xmx": entry["maximum_heap_mb"]}
        if entry["mode"] == "token":
            pin_file = {"path": f"{drop_ins}/zlinux-crypto-pin.xml", "format": "liberty", "owner": found["user"]}
            plan["pin_files"] = [pin_file]
        trust = plan["trust_store"]
        plans.append(
            {
                **plan,
                **{key: found[key] for key in ("unit", "scripts", "user", "log")},
                **{key: entry[key] for key in ("port", "http_endpoint", "client_auth")},
                "java_home": found["jdk"]["home"],
                "config_file": f"{drop_ins}/zlinux-crypto.xml",
                "options_file": f"{drop_ins}/jvm.options",
                "jvm_options": [
                    *found["inherited_options"],
                    *(f"{option}{size}m" for option, size in heap.items() if size),
                    *entry["jvm_options"],
                ],
                "policy": inventory.rendered_policy("ibm_jsse" if found["jdk"]["vendor"] == "ibm" else "jsse"),
                "key_store": _liberty_key_store(entry, found),
                "trusted": _liberty_trust_store(entry["name"], trust) if trust and trust["certificates"] else None,
            }
        )
    return plans


def websphere_servers(inventory: Inventory) -> list[Entry]:
    plans = []
    for entry in inventory.servers["websphere"]:
        plan = {**_plan(inventory, "websphere", entry, {}), **inventory.rendered_policy("ibm_jsse")}
        # WebSphere keeps its own copy. This one is for the guard.
        plan["pin_files"] = [{"path": runtime.path_of(entry["name"], "pin")}] if entry["mode"] == "token" else []
        plans.append({**plan, **{key: entry[key] for key in middleware.WEBSPHERE_SETTINGS}})
    return plans


def secrets(inventory: Inventory, plan: Entry) -> Entry:
    """The options that a plan leaves out."""
    entry = next(each for each in inventory.servers[plan["role"]] if each["name"] == plan["name"])
    login = inventory.token_reference(entry["token"], with_pin=True) if entry["token"] else None
    trust = plan.get("trust_store")
    return {
        "tokens": [{"token": login, "pin_files": plan["pin_files"]}] if login else [],
        "trust_store": trust and {**trust, "password": entry["trust_store"]["password"]},
        "admin_password": entry.get("admin_password"),
    }


def _plan(inventory: Inventory, role: str, entry: Entry, state: Entry) -> Entry:
    plain = ("name", "unit", "user", "mode", "certificate", "key_label", "unlimited_policy", *middleware.JAVA_SETTINGS)
    served = {
        **{key: entry[key] for key in ("name", "host", "port", "server_name")},
        "certificate_file": entry["certificate"] and installed.paths(entry["certificate"]).certificate,
    }
    with at(f"{middleware.VARIABLES[role][0]}.{entry['name']}"):
        return {
            **{key: entry[key] for key in plain},
            "role": role,
            "pin_files": [],
            "endpoints": [served] if entry["port"] else [],
            "policy_jars": {posixpath.basename(path): _encoded(inventory, path) for path in entry["policy_jars"]},
            "trust_store": _trust_store(inventory, entry, state),
        }


def _encoded(inventory: Inventory, path: str) -> str:
    with at(path):
        return base64.b64encode(inventory.files.required(path)).decode()


def _peers_of(inventory: Inventory, entry: Entry) -> list[tuple[str, str]]:
    """A key of `peers` is a host or a group."""
    groups: dict[str, list[str]] = inventory.variable("groups") or {}
    pairs = []
    for target, name in (entry.get("trust_store") or {}).get("peers", {}).items():
        if target not in groups and target not in groups.get("all", []):
            raise InputError(f"The trust_store of {entry['name']} names {target!r}, which is no host or group.")
        pairs += [(host, str(name)) for host in groups.get(target, [target])]
    return pairs


def _trust_store(inventory: Inventory, entry: Entry, state: Entry) -> Entry | None:
    wanted = entry.get("trust_store")
    if wanted is None:
        return None
    read: dict[tuple[str, str], Any] = {
        (each["peer"]["host"], name): held["pem"]
        for each in state.get("peers") or []
        for name, held in each["certificates"].items()
    }
    # A peer's own certificate, and not its CA, which would vouch for others too.
    own = {pair: "".join(read[pair].partition("-----END CERTIFICATE-----")[:2]) for pair in read if read[pair]}
    pairs = _peers_of(inventory, entry)
    return {
        "path": wanted["path"],
        "type": wanted["type"],
        "certificates": [
            *map(inventory.files.certificates, wanted["certificates"]),
            *filter(None, map(own.get, pairs)),
        ],
        "awaited": [f"the certificate {name} of {host}" for host, name in pairs if (host, name) not in own],
    }


def _liberty_key_store(entry: Entry, found: Entry) -> Entry:
    if entry["mode"] != "token":
        return {
            "type": "PKCS12",
            "location": runtime.path_of(entry["name"], runtime.KEY_STORE),
            "password": stores.USUAL_PASSWORD,
        }
    is_ibm = found["jdk"]["vendor"] == "ibm"
    return {
        "type": "PKCS11" if is_ibm else found["keystore_type"],
        "provider": "IBMPKCS11Impl" if is_ibm else found["provider"],
        "fileBased": "false",
        "location": runtime.path_of(entry["name"], "pkcs11.cfg"),
        "password": "${" + pin_files.LIBERTY_VARIABLE + "}",
    }


def _liberty_trust_store(name: str, trust: Entry) -> Entry:
    location = runtime.path_of(name, runtime.TRUST_FILES[trust["type"]])
    return {"type": trust["type"].upper(), "location": location, "password": stores.USUAL_PASSWORD}
