# SPDX-License-Identifier: GPL-3.0-or-later
"""The declared Java services, Liberty and WebSphere servers, and IBM HTTP Server's sites."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...module_utils._base.x509 import issue
from ...module_utils._services.ihs import gskit
from ...module_utils._services.java import runtime
from ...module_utils._services.websphere import profile, settings
from ...module_utils._system import disk
from ...module_utils._system.systemd import full_name
from .._errors import InputError, at
from . import schema

if TYPE_CHECKING:
    from .resolver import Inventory

Entry = dict[str, Any]
TEXT: dict[str, Any] = {"type": "str"}

# Those that go to the modules as they are.
JAVA_SETTINGS = ("java_home", "position", "mechanisms", "properties", "in_place", "override_system_policy")
JVM: schema.Spec = {
    **{key: runtime.OPTIONS[key] for key in (*JAVA_SETTINGS, "unlimited_policy")},
    **dict.fromkeys(("unit", "user", "certificate", "accelerate", "server_name", "transfer"), TEXT),
    "software": {"type": "bool", "default": False},
    "policy_jars": {"type": "list", "elements": "str", "default": []},
    "host": schema.ENDPOINT["host"],
    "port": {"type": "int", "default": 9443},
    "expect": schema.EXPECT,
}
TRUST_STORE: schema.Spec = {
    "path": TEXT,
    "type": runtime.TRUST_OPTIONS["type"],
    "password": {"type": "raw"},
    "certificates": {"type": "list", "elements": "str", "default": []},
    "peers": {"type": "dict", "default": {}},
}
LAUNCHED: schema.Spec = {
    "jvm_options": {"type": "list", "elements": "str", "default": []},
    "trust_store": {"type": "dict"},
}
WEBSPHERE_SETTINGS: schema.Spec = {
    **profile.OPTIONS,
    **{key: option for key, option in settings.OPTIONS.items() if key not in ("protocols", "suites")},
    "admin_user": TEXT,
    "open_files": {"type": "int"},
}
VARIABLES: dict[str, tuple[str, schema.Spec]] = {
    "java_security": ("zlinux_java_services", {**JVM, **LAUNCHED, "port": {"type": "int"}}),
    "liberty": (
        "zlinux_liberty_servers",
        {
            **JVM,
            **LAUNCHED,
            "home": {"type": "str", "required": True},
            "server": TEXT,
            "certificate": {"type": "str", "required": True},
            "http_endpoint": {"type": "str", "default": "defaultHttpEndpoint"},
            "client_auth": schema.APACHE_SITE["client_auth"],
            **{key: settings.OPTIONS[key] for key in ("initial_heap_mb", "maximum_heap_mb")},
        },
    ),
    "websphere": ("zlinux_websphere_servers", {**JVM, **WEBSPHERE_SETTINGS, "admin_password": {"type": "raw"}}),
    "ihs": ("zlinux_ihs_sites", {key: option for key, option in schema.APACHE_SITE.items() if key != "proxy_ca"}),
}


def declared(inventory: Inventory) -> dict[str, list[Entry]]:
    by_role = {}
    for role, (variable, spec) in VARIABLES.items():
        by_role[role] = list(schema.entries(variable, inventory.variable(variable), spec).values())
        for entry in by_role[role]:
            with at(f"{variable}.{entry['name']}"):
                (_complete_site if role == "ihs" else _complete_jvm)(inventory, entry)
    if len({site["token"] for site in by_role["ihs"]}) > 1:
        raise InputError("The sites in zlinux_ihs_sites must all have their keys in one token, or all in files.")
    if len({site["client_ca"] for site in by_role["ihs"]} - {None}) > 1:
        raise InputError("The sites in zlinux_ihs_sites share one key database, so they cannot differ in client_ca.")
    for certificate in inventory.certificates("gskit"):
        if all(site["certificate"] != certificate["name"] for site in by_role["ihs"]):
            raise InputError(f"zlinux_certificates.{certificate['name']} has `tool: gskit`, and no IHS site uses it.")
    return by_role


def _complete_site(inventory: Inventory, site: Entry) -> None:
    site["proxy_ca"] = None
    if (site["proxy"] or "").startswith("https:"):
        raise InputError("proxy must be an http URL. For TLS to the application server, use WebSphere's plug-in.")
    inventory.complete_site(site)
    if site["token"]:
        gskit.plain_label(inventory.certificate(site["certificate"])["label"] or site["certificate"])
        gskit.plain_label(inventory.token_reference(site["token"])["label"] or site["token"])


def _complete_jvm(inventory: Inventory, entry: Entry) -> None:
    inventory.check_endpoint(entry)
    entry["host"] = issue.plain_name(entry["host"])
    held = inventory.certificate(entry["certificate"]) if entry["certificate"] else {"token": None, "key": None}
    if sum(map(bool, (held["token"], entry["accelerate"], entry["software"]))) > 1:
        raise InputError("choose one of: a certificate in a token, `accelerate`, and `software`.")
    if held["key"]:
        inventory.cipher_policy.require_servable(held["key"], f"The certificate {entry['certificate']}")
    if entry["accelerate"] and (held["key"] or "rsa")[:3] != "rsa":
        raise InputError("`accelerate` is for RSA keys. Java runs elliptic curves by itself.")
    entry["token"] = held["token"] or entry["accelerate"]
    entry["mode"] = (
        "token" if held["token"] else "accelerate" if entry["token"] else "software" if entry["software"] else None
    )
    entry["key_label"] = (held["label"] or entry["certificate"]) if held["token"] else None
    if entry["token"]:
        inventory.token_reference(entry["token"])
    if entry["key_label"] and not (entry["key_label"].isascii() and entry["key_label"].isprintable()):
        raise InputError("Java finds a key only by a label of printable ASCII.")
    if "${" in (entry["key_label"] or "") + entry.get("http_endpoint", ""):
        raise InputError("Liberty and WebSphere would read '${' in a label or id as a variable.")
    for path in filter(None, (entry["java_home"], entry.get("home"), entry.get("profile"))):
        disk.plain_path(path)
    if entry["unit"]:
        full_name(entry["unit"])
    elif entry["port"] and not (entry.get("home") or entry.get("profile")):
        raise InputError("a `port` needs the `unit` that serves it.")
    if entry.get("trust_store") is not None:
        entry["trust_store"] = schema.checked("trust_store", entry["trust_store"], TRUST_STORE)
    for secret in (entry.get("admin_password"), (entry.get("trust_store") or {}).get("password")):
        if not isinstance(secret, (str, type(None))):
            raise InputError("YAML did not read a password as text. Put it in quotes.")
    if entry.get("home"):
        _check_liberty(entry)


def _check_liberty(entry: Entry) -> None:
    if entry["key_label"] and entry["key_label"] != entry["key_label"].lower():
        raise InputError("Liberty looks for a key's label in lower case. Give the certificate such a `label`.")
    trust = entry["trust_store"] or {}
    if entry["client_auth"] != "none" and not (trust.get("certificates") or trust.get("peers")):
        raise InputError("client_auth needs a trust_store with `certificates` or `peers`.")
    if trust.get("path") or trust.get("password"):
        raise InputError("a Liberty server's trust_store is the collection's own, and takes no path or password.")
    if (entry["initial_heap_mb"] or 0) > (entry["maximum_heap_mb"] or entry["initial_heap_mb"] or 0):
        raise InputError("initial_heap_mb is larger than maximum_heap_mb.")
