# SPDX-License-Identifier: GPL-3.0-or-later
"""What the services that run on a JVM share: their keys, their checks, and most of their modules' options."""

import base64
import posixpath
import re
from dataclasses import asdict
from typing import Any

from ...module_utils._base.shapes import Record
from ...module_utils._base.x509 import issue
from ...module_utils._keys.certificates import installed
from ...module_utils._system import disk
from ...module_utils._system.systemd import full_name
from .._declared import roles, schema
from .._errors import InputError, at
from .._step import Step
from .service import Service

# Those that go to the modules as they are.
SETTINGS = (
    "java_home",
    "position",
    "mechanisms",
    "properties",
    "in_place",
    "override_system_policy",
    "unlimited_policy",
)
# The Java properties that change what clients see, by the setting that they change.
PROPERTIES = {
    "protocols": r"disabledAlgorithms|(?i:protocol|cipherSuites)|fips",
    "suites": r"(disabled|legacy)Algorithms|(?i:protocol|cipherSuites)|crypto\.policy|fips",
    "groups": r"disabledAlgorithms|namedGroups|ephemeralDHKeySize|fips",
    "client_auth": r"trustStore|(?i:clientAuth)",
}
TRUST_STORE = roles.options("java_security", "trust_store")


class Jvm(Service):
    @property
    def keys(self) -> schema.Spec:
        return roles.options("java_security", "jvm") | self.role.options("server")

    def complete(self, entry: Record) -> None:
        self.inventory.check_endpoint(entry)
        entry["host"] = issue.plain_name(entry["host"])
        self._complete_key(entry)
        for path in filter(None, (entry["java_home"], entry.get("home"), entry.get("base"), entry.get("profile"))):
            disk.plain_path(path)
        if entry["start_seconds"] is not None and not 1 <= entry["start_seconds"] <= 3600:
            raise InputError("start_seconds must be from 1 to 3600.")
        if entry["unit"]:
            full_name(entry["unit"])
        if entry.get("trust_store") is not None:
            entry["trust_store"] = schema.checked("trust_store", entry["trust_store"], TRUST_STORE)
        for secret in (entry.get("admin_password"), (entry.get("trust_store") or {}).get("password")):
            if not isinstance(secret, (str, type(None))):
                raise InputError("YAML did not read a password as text. Put it in quotes.")

    def peers(self) -> set[tuple[str, str]]:
        return {pair for entry in self.entries for pair in self._peers_of(entry)}

    def change(self, name: str, entry: Record, /, **options: Any) -> Step:
        """A step that waits for the server as long as its entry says."""
        step = self.step(name, **options)
        patience = dict.fromkeys(
            ("start_seconds", "warm_up_seconds") if entry["start_seconds"] else (), entry["start_seconds"]
        )
        step.options["description"]["traits"].update(patience)
        return step

    def options(self, entry: Record, pin_file: Record | None) -> Record:
        """`pin_file` is used where the key is in a token."""
        served = {key: entry[key] for key in ("name", "host", "port", "server_name")}
        served["certificate_file"] = entry["certificate"] and installed.paths(entry["certificate"]).certificate
        served["asks"] = self.asks(entry)
        login = entry["token"] and self.inventory.token_reference(entry["token"], with_pin=True)
        pin_files = [pin_file] if pin_file and entry["mode"] == "token" else []
        return {
            **{key: entry[key] for key in ("name", "unit", "user", "mode", "certificate", "key_label", *SETTINGS)},
            "endpoints": [served] if entry["port"] else [],
            "policy_jars": {posixpath.basename(path): self._encoded(entry, path) for path in entry["policy_jars"]},
            "tokens": [{"token": login, "pin_files": pin_files}] if login else [],
        }

    def asks(self, entry: Record) -> list[str]:
        """A JVM's options and properties are free text, and count for each setting that they can change."""
        own = [*entry.get("jvm_options", []), *entry.get("jvm_properties", {}), *entry.get("security_properties", {})]
        text = " ".join(map(str, [*own, *entry["properties"]]))
        asked = {*self.asked_of_tls, *(setting for setting in PROPERTIES if re.search(PROPERTIES[setting], text))}
        return sorted(asked | ({"client_auth"} if entry.get("client_auth") or entry.get("trust_store") else set()))

    def tls_groups(self, entry: Record) -> Record | None:
        """Only for a JVM that serves, since they hold for its own connections too."""
        groups, is_default = self.inventory.cipher_policy.groups, "groups" not in self.asked_of_tls
        return {**asdict(groups), "names": list(groups.names), "is_default": is_default} if entry["port"] else None

    def trust_store(self, entry: Record, peers: list[Record]) -> Record | None:
        wanted, pairs = entry["trust_store"], self._peers_of(entry)
        if wanted is None:
            return None
        read: dict[tuple[str, str], Any] = {
            (each["peer"]["host"], name): held["pem"] for each in peers for name, held in each["certificates"].items()
        }
        # A peer's own certificate, and not its CA, which would vouch for others too.
        own = {pair: "".join(read[pair].partition("-----END CERTIFICATE-----")[:2]) for pair in read if read[pair]}
        with at(f"{self.variable}.{entry['name']}"):
            supplied = list(map(self.inventory.files.certificates, wanted["certificates"]))
        return {
            **{key: wanted[key] for key in ("path", "type", "password")},
            "certificates": [*supplied, *filter(None, map(own.get, pairs))],
            "awaited": [f"the certificate {name} of {host}" for host, name in pairs if (host, name) not in own],
        }

    def _complete_key(self, entry: Record) -> None:
        held = (
            self.inventory.certificate(entry["certificate"]) if entry["certificate"] else {"token": None, "key": None}
        )
        modes = {"token": held["token"], "accelerate": entry["accelerate"], "software": entry["software"]}
        if sum(map(bool, modes.values())) > 1:
            raise InputError("choose one of: a certificate in a token, `accelerate`, and `software`.")
        self.inventory.require_servable(held["key"], entry["certificate"])
        if entry["accelerate"] and (held["key"] or "rsa")[:3] != "rsa":
            raise InputError("`accelerate` is for RSA keys. Java runs elliptic curves by itself.")
        entry.update(token=held["token"] or entry["accelerate"], mode=next(filter(modes.get, modes), None))
        entry["key_label"] = (held["label"] or entry["certificate"]) if held["token"] else None
        if entry["token"]:
            self.inventory.token_reference(entry["token"])
        if entry["key_label"] and not (entry["key_label"].isascii() and entry["key_label"].isprintable()):
            raise InputError(
                "Java finds a key only by a label of printable ASCII. Give the certificate such a `label`."
            )
        if "${" in (entry["key_label"] or "") + entry.get("http_endpoint", ""):
            raise InputError("an application server would read '${' in a label or id as a variable.")

    def _encoded(self, entry: Record, path: str) -> str:
        with at(f"{self.variable}.{entry['name']}: {path}"):
            return base64.b64encode(self.inventory.files.required(path)).decode()

    def _peers_of(self, entry: Record) -> list[tuple[str, str]]:
        """A key of `peers` is a host or a group."""
        groups: dict[str, list[str]] = self.inventory.variable("groups") or {}
        pairs = []
        for target, name in (entry.get("trust_store") or {}).get("peers", {}).items():
            if target not in groups and target not in groups.get("all", []):
                raise InputError(
                    f"The trust_store of {entry['name']} names {target!r}, which is no host or group in the inventory."
                )
            pairs += [(host, str(name)) for host in groups.get(target, [target])]
        return pairs
