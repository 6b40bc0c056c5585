# SPDX-License-Identifier: GPL-3.0-or-later
"""One host's `zlinux_` variables, checked as a whole, with every name resolved to what it stands for."""

from __future__ import annotations

import contextlib
import ipaddress
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils._change import DEFAULT_CONSENT, DISRUPTIONS
from ...module_utils._errors import HostError
from ...module_utils._pkcs11 import setup
from ...module_utils._pkcs11.opencryptoki import KINDS
from ...module_utils._x509 import issue
from .._ciphers import policy
from .._errors import InputError, suggestion
from . import key_material, schema

Entry = dict[str, Any]

# Nothing that httpd, or a request line, would read as more than a path or URL.
PLAIN_PATH = re.compile(r"/[^\x00-\x1f\x7f\"\\$*?\[\]<>]*")
REQUEST_PATH = re.compile(r"/[!-~]*")
BACKEND_URL = re.compile(r"https?://([A-Za-z0-9_.-]+|\[[0-9A-Fa-f:]+\])(:\d{1,5})?(/[A-Za-z0-9._~%/+=,@-]*)?")


@contextlib.contextmanager
def _at(where: str) -> Iterator[None]:
    try:
        yield
    except (HostError, InputError) as error:
        raise InputError(f"{where}: {error}") from None


class Inventory:
    def __init__(self, variable: Callable[[str], Any], read_file: Callable[[str], bytes | None]) -> None:
        """`variable` gives null for what is not set, and `read_file` for a controller file that does not exist."""
        self.variable = variable
        self._read_file = read_file

    def roles(self) -> list[str]:
        """The roles that something declared switches on, in the order to run them. Checks everything first."""
        self.consent()
        self.tokens()
        self.certificates()
        self.endpoints()
        stack = self.opencryptoki()
        wanted = {
            "cipher_suites": self.variable("zlinux_cipher_policy") is not None and self.cipher_policy,
            "opencryptoki": stack["token_types"]
            or stack["members"]
            or stack["slots"]
            or stack["statistics"] is not None,
            "pkcs11_token": self._tokens,
            "pkcs11_certificate": self._certificates,
            "apache": self.apache_sites and self.apache_interface,
        }
        return [role for role, declared in wanted.items() if declared]

    def consent(self) -> list[str]:
        allowed = self.variable("zlinux_allow")
        allowed = DEFAULT_CONSENT if allowed is None else [allowed] if isinstance(allowed, str) else allowed
        if not isinstance(allowed, list):
            raise InputError(f"zlinux_allow must be a list of: {', '.join(DISRUPTIONS)}.")
        for word in allowed:
            if word not in DISRUPTIONS:
                known = f"It takes: {', '.join(DISRUPTIONS)}.{suggestion(str(word), DISRUPTIONS)}"
                raise InputError(f"zlinux_allow lists {word!r}. {known}")
        return list(allowed)

    def flag(self, name: str, default: bool | None = None) -> bool | None:
        value = self.variable(name)
        try:
            return default if value is None else bool(boolean(value))
        except TypeError:
            raise InputError(f"{name} must be true or false, not {value!r}.") from None

    @cached_property
    def cipher_policy(self) -> policy.Policy:
        legacy = bool(self.flag("zlinux_cipher_legacy"))
        return policy.resolve(self.variable("zlinux_cipher_policy"), self.variable("zlinux_tls_protocols"), legacy)

    def cipher_suites(self) -> Entry:
        """The policy in every naming, once it is known to suit each declared key."""
        for name, certificate in self._certificates.items():
            if certificate["key"]:
                self.cipher_policy.require_servable(certificate["key"], f"The certificate {name}")
        return self.cipher_policy.render_all()

    # Tokens

    @cached_property
    def _tokens(self) -> dict[str, Entry]:
        tokens = schema.entries("zlinux_tokens", self.variable("zlinux_tokens"), schema.TOKEN)
        places: dict[tuple[Any, ...], str] = {}
        for name, token in tokens.items():
            if token["type"] is None and token["label"] is None:
                raise InputError(f"zlinux_tokens.{name} needs a `type`, or the `label` of a token that exists.")
            if token["slot"] is not None and token["type"] not in KINDS:
                raise InputError(f"zlinux_tokens.{name}: `slot` is for the types {', '.join(KINDS)}.")
            place = (token["type"], token["slot"], token["label"] or (None if token["type"] in KINDS else name))
            if places.setdefault(place, name) != name:
                raise InputError(f"zlinux_tokens: {places[place]} and {name} are the same token. Declare it once.")
        return tokens

    def tokens(self) -> list[Entry]:
        """With their PINs."""
        for name, token in self._tokens.items():
            with _at(f"zlinux_tokens.{name}"):
                setup.check_declaration(token)
        return list(self._tokens.values())

    def token_references(self) -> list[Entry]:
        return [self.token_reference(name) for name in self._tokens]

    def token_reference(self, name: str, with_pin: bool = False) -> Entry:
        keys = ("name", "type", "label", "slot", *(("user_pin",) if with_pin else ()))
        return {key: self._tokens[name][key] for key in keys}

    def token_components(self) -> list[str]:
        return ["softhsm"] if any(token["type"] == "softhsm" for token in self._tokens.values()) else []

    def opencryptoki(self) -> Entry:
        slots = self.variable("zlinux_opencryptoki_slots") or []
        if not isinstance(slots, list) or not all(isinstance(slot, dict) for slot in slots):
            raise InputError("zlinux_opencryptoki_slots must be a list of dictionaries, each with a `number`.")
        declared = {token["type"] for token in self._tokens.values()}
        types = [kind for kind in KINDS if kind in declared or any(slot.get("type") == kind for slot in slots)]
        return {
            "components": ["opencryptoki", *(f"{kind}_token" for kind in types)],
            "token_types": types,
            "members": self.variable("zlinux_opencryptoki_members") or [],
            "slots": slots,
            "statistics": self.flag("zlinux_opencryptoki_statistics"),
        }

    # Certificates

    @cached_property
    def _certificates(self) -> dict[str, Entry]:
        declared = schema.entries("zlinux_certificates", self.variable("zlinux_certificates"), schema.CERTIFICATE)
        places: dict[tuple[str, str], str] = {}
        for name, entry in declared.items():
            with _at(f"zlinux_certificates.{name}"):
                entry["names"] = issue.identity(entry["names"], entry["subject"], entry["digest"]).names
                if entry["token"]:
                    _require_declared(entry["token"], "token", "zlinux_tokens", self._tokens)
                    twin = places.setdefault((entry["token"], entry["label"] or name), name)
                    if twin != name:
                        raise InputError(f"it has the same label in the same token as {twin}.")
                if not isinstance(entry["import_password"], (str, type(None))):
                    raise InputError("YAML did not read import_password as text. Put it in quotes.")
        return declared

    def certificates(self) -> list[Entry]:
        """With the token's PIN and the content of every file, as `pkcs11_certificate` takes them."""
        resolved = []
        for name, entry in self._certificates.items():
            with _at(f"zlinux_certificates.{name}"):
                plain = {key: entry[key] for key in ("names", "subject", "key", "digest", "days", "issuer")}
                resolved.append({**self.certificate_reference(name, with_pin=True), **plain, **self._supplied(entry)})
        return resolved

    def certificate_reference(self, name: str, with_pin: bool = False) -> Entry:
        entry = self._certificates[name]
        token = self.token_reference(entry["token"], with_pin) if entry["token"] else None
        return {"name": name, "label": entry["label"], "token": token}

    def _supplied(self, entry: Entry) -> Entry:
        supplied: Entry = {}
        chain = ""
        # With `issuer: ca` the file may be named before the CA has answered.
        awaited = entry["issuer"] == "ca" and not (entry["certificate"] and self._read_file(entry["certificate"]))
        if entry["certificate"] and not awaited:
            chain = self._certificate_file(entry["certificate"])
        if entry["import_key"] and entry["remote_src"]:
            supplied.update(import_path=entry["import_key"], import_password=entry["import_password"])
        elif entry["import_key"]:
            with _at(entry["import_key"]):
                data = self._required_file(entry["import_key"])
                supplied["import_pem"], bundled = key_material.private_key(data, entry["import_password"])
            chain = chain or ("" if entry["issuer"] == "self" else bundled)
        if entry["chain"] and (chain or "import_path" in supplied):
            chain += self._certificate_file(entry["chain"])
        elif entry["chain"] and not awaited:
            raise InputError("`chain` needs the `certificate` that it belongs to.")
        return {**supplied, "certificate_pem": chain or None}

    def _required_file(self, path: str) -> bytes:
        data = self._read_file(path)
        if data is None:
            raise InputError("there is no such file on the controller. A relative path starts at the inventory.")
        return data

    def _certificate_file(self, path: str) -> str:
        with _at(path):
            return key_material.certificates(self._required_file(path))

    # Services

    @cached_property
    def apache_sites(self) -> list[Entry]:
        sites = schema.entries("zlinux_apache_sites", self.variable("zlinux_apache_sites"), schema.APACHE_SITE)
        places: dict[tuple[Any, ...], str] = {}
        for name, site in sites.items():
            with _at(f"zlinux_apache_sites.{name}"):
                self._complete_site(site)
                twin = places.setdefault((site["address"], site["port"], site["server_name"]), name)
                if twin != name:
                    raise InputError(f"it has the same port and server_name as {twin}.")
        tokens = sorted({site["token"] for site in sites.values() if site["token"]})
        if len(tokens) > 1:
            raise InputError(f"zlinux_apache_sites uses the tokens {' and '.join(tokens)}. One httpd can use only one.")
        return list(sites.values())

    @property
    def apache_interface(self) -> str:
        chosen = str(self.variable("zlinux_apache_interface") or "auto")
        if chosen not in schema.APACHE_INTERFACES:
            raise InputError(f"zlinux_apache_interface is {chosen!r}. Use {', '.join(schema.APACHE_INTERFACES)}.")
        return chosen

    def _complete_site(self, site: Entry) -> None:
        self._check_endpoint(site)
        certificate = self._certificates[site["certificate"]]
        site["token"] = certificate["token"]
        if certificate["key"]:
            self.cipher_policy.require_servable(certificate["key"], f"The certificate {site['certificate']}")
        host_names = [name for name in certificate["names"] if not issue.is_address(name)]
        candidates = [name for name in host_names or certificate["names"] if not name.startswith("*")]
        site["aliases"] = [] if site["server_name"] else [name for name in host_names if name not in candidates[:1]]
        if not site["server_name"] and not candidates:
            raise InputError("it needs a `server_name`, because its certificate declares no plain name.")
        site["server_name"] = site["server_name"] or candidates[0]
        site["address"] = _listen_address(site["address"])
        site["host"] = site["address"] or "localhost"

        if site["document_root"] and not PLAIN_PATH.fullmatch(site["document_root"]):
            raise InputError("document_root must be an absolute path without quotes, '\\', '$' or wildcards.")
        if site["proxy"] and not BACKEND_URL.fullmatch(site["proxy"]):
            raise InputError("proxy must be a plain URL such as http://app1:9080/, with no password or query in it.")
        if site["proxy"] and site["document_root"]:
            raise InputError("it can have a document_root or a proxy, not both.")
        if (site["proxy"] or "").startswith("https:") != bool(site["proxy_ca"]):
            raise InputError(
                "an https proxy and proxy_ca, which the application server is checked against, go together."
            )
        if (site["client_auth"] != "none") != bool(site["client_ca"]):
            raise InputError("client_auth and client_ca, which issued the clients' certificates, go together.")
        for key in ("client_ca", "proxy_ca"):
            site[key] = site[key] and self._certificate_file(site[key])

    def endpoints(self) -> list[Entry]:
        """Everything that `verify` probes: the sites of our services, and zlinux_endpoints."""
        others = schema.entries("zlinux_endpoints", self.variable("zlinux_endpoints"), schema.ENDPOINT)
        for name, endpoint in others.items():
            with _at(f"zlinux_endpoints.{name}"):
                self._check_endpoint(endpoint)
                endpoint["host"] = issue.plain_name(endpoint["host"])
                if any(site["name"] == name for site in self.apache_sites):
                    raise InputError("a site in zlinux_apache_sites has this name, and is verified already.")
        return [
            {
                **{key: entry.get(key) for key in ("name", *schema.ENDPOINT)},
                "certificate": entry["certificate"] and self.certificate_reference(entry["certificate"]),
            }
            for entry in [*self.apache_sites, *others.values()]
        ]

    def _check_endpoint(self, endpoint: Entry) -> None:
        if not 1 <= endpoint["port"] <= 65535:
            raise InputError(f"the port must be from 1 to 65535, not {endpoint['port']}.")
        if endpoint["server_name"]:
            endpoint["server_name"] = issue.plain_name(endpoint["server_name"])
            if endpoint["server_name"].startswith("*"):
                raise InputError("server_name cannot be a wildcard.")
        if endpoint["transfer"] and not REQUEST_PATH.fullmatch(endpoint["transfer"]):
            raise InputError("transfer must be the path of a URL, such as /large.bin.")
        if endpoint["certificate"]:
            _require_declared(endpoint["certificate"], "certificate", "zlinux_certificates", self._certificates)
            if endpoint["expect"] == "token" and not self._certificates[endpoint["certificate"]]["token"]:
                raise InputError(f"it expects `token`, but the certificate {endpoint['certificate']} has a key file.")


def _require_declared(name: str, kind: str, variable: str, declared: dict[str, Entry]) -> None:
    if name not in declared:
        raise InputError(f"there is no {kind} {name!r} in {variable}.{suggestion(name, declared)}")


def _listen_address(address: str | None) -> str | None:
    """None for every address."""
    try:
        parsed = None if address in (None, "*") else ipaddress.ip_address(str(address).strip("[]"))
    except ValueError:
        raise InputError(f"address must be an IP address, not {address!r}.") from None
    return None if parsed is None or parsed.is_unspecified else str(parsed)
