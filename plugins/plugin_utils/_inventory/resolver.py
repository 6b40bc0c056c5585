# SPDX-License-Identifier: GPL-3.0-or-later
"""One host's `zlinux_` variables, checked as a whole, with every name resolved to what it stands for."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, cast

from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils._base.shapes import Record
from ...module_utils._base.x509 import issue, keys
from ...module_utils._keys.pkcs11 import setup
from ...module_utils._keys.pkcs11.opencryptoki import KINDS
from ...module_utils._ledger.changes import DEFAULT_CONSENT, DISRUPTIONS
from ...module_utils._stack.ibmca.converge import only_removes
from .._ciphers import offload, policy
from .._errors import InputError, at, suggestion
from .._services import catalogue
from .._services.service import Service
from . import hardware, listeners, schema, settings, supplied, system

# From a role, the path of a template and further variables to its text.
Render = Callable[[str, str, Record], str]

PREVIOUS_PINS = ("previous_user_pin", "previous_so_pin")


class Inventory:
    def __init__(
        self, variable: Callable[[str], Any], read_file: Callable[[str], bytes | None], render: Render | None = None
    ) -> None:
        """`variable` gives null for what is not set, and `read_file` for a controller file that does not exist."""
        self.variable = variable
        self.render = cast(Render, render)  # only a service's steps need it
        self.files = supplied.Files(read_file)

    def roles(self) -> list[str]:
        """The roles that something declared switches on, in the order to run them. Checks everything first."""
        self.consent()
        self.tokens()
        self.certificates()
        self.endpoints()
        stack = self.opencryptoki()
        ibmca = hardware.ibmca(self.variable)
        with_cards = self.services_use_ibmca or ibmca.get("services") or ibmca.get("system_wide")
        with_cards = with_cards or set(stack["token_types"]) & {"ica", "cca", "ep11"}
        wanted = {
            "zcrypt": self.flag("zlinux_zcrypt_enabled", bool(hardware.zcrypt(self.variable) or with_cards)),
            **{role: getattr(system, role)(self.variable) for role in ("qeth", "dasd", "ipsec")},
            "opencryptoki": stack["token_types"]
            or stack["members"]
            or stack["slots"]
            or stack["statistics"] is not None,
            "pkcs11_token": self._tokens,
            "pkcs11_certificate": self.certificates(),
            "ibmca": self.services_use_ibmca or "services" in ibmca or "system_wide" in ibmca,
            "db2": system.db2(self.variable),
            **{role: service.entries for role, service in self.services.items()},
            "vse": system.vse(self.variable),
            "cipher_suites": self.cipher_suites() and self.shapes_suites,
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

    def choice(self, name: str, choices: Sequence[str], default: str) -> str:
        chosen = str(self.variable(name) or default)
        if chosen not in choices:
            raise InputError(f"{name} is {chosen!r}. Use {', '.join(choices)}.")
        return chosen

    # Cipher suites

    @cached_property
    def cipher_policy(self) -> policy.Policy:
        legacy = bool(self.flag("zlinux_cipher_legacy"))
        return policy.resolve(self.variable("zlinux_cipher_policy"), self.variable("zlinux_tls_protocols"), legacy)

    def cipher_policy_for(self, stack: offload.Stack) -> policy.Policy:
        return offload.apply(self.cipher_policy, stack, self._offload_mode)

    @property
    def shapes_suites(self) -> bool:
        return any(self.variable(f"zlinux_cipher_{name}") for name in ("policy", "offload", "path"))

    def rendered_policy(self, naming: str, hosts: list[Record]) -> Record:
        """`hosts` has the answer of `cipher_suites_info`, if the variables ask for suites that fit the host."""
        return dict(self.cipher_suites(hosts[0])[naming] if hosts else self.cipher_policy.render(naming))

    def require_servable(self, key: str | None, certificate: str) -> None:
        if key:
            self.cipher_policy.require_servable(key, f"The certificate {certificate}")

    @property
    def _offload_mode(self) -> str:
        """The order of a user's own list is kept unless asked otherwise."""
        default = "keep" if self.cipher_policy.name == "custom" else "prefer"
        return self.choice("zlinux_cipher_offload", offload.MODES, default)

    def cipher_suites(self, host: Record | None = None) -> Record:
        """The policy in every naming, once it is known to suit each declared key. `host` is `cipher_suites_info`'s."""
        for name, certificate in self._certificates.items():
            self.require_servable(certificate["key"], name)
        first = next(iter(self._certificates.values()), {"token": None, "key": None})
        in_use = offload.path_of(first["token"] and self._tokens[first["token"]]["type"], self.services_use_ibmca)
        path, mode = self.choice("zlinux_cipher_path", offload.PATHS, in_use), self._offload_mode
        if host is None:
            return {**self.cipher_policy.render_all(), "offload": None}
        stack = offload.Stack(host["offload"], path, first["key"] or keys.DEFAULT_SPEC)
        shaped = offload.apply(self.cipher_policy, stack, mode)
        classes = [stack.classify(suite) for suite in shaped.suites]
        return {**shaped.render_all(), "offload": {"path": path, "key": stack.key, "suites": classes}}

    # ibmca

    @property
    def services_use_ibmca(self) -> bool:
        return any(service.uses_ibmca for service in self.services.values())

    def ibmca_components(self) -> list[str]:
        """None if the variables only take ibmca away."""
        options = hardware.ibmca(self.variable)
        interface = options.get("interface", "auto")
        component = "ibmca" if interface == "auto" else f"ibmca_{interface}"
        return ["openssl", component] if self.services_use_ibmca or (options and not only_removes(options)) else []

    # Tokens

    @cached_property
    def _tokens(self) -> dict[str, Record]:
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

    def tokens(self) -> list[Record]:
        """With their PINs."""
        for name, token in self._tokens.items():
            with at(f"zlinux_tokens.{name}"):
                setup.check_declaration(token)
        return [{key: token[key] for key in token if key not in PREVIOUS_PINS} for token in self._tokens.values()]

    def tokens_to_rotate(self) -> list[Record]:
        """With their previous PINs too."""
        return [
            {**token, **{key: self._tokens[token["name"]][key] for key in PREVIOUS_PINS}} for token in self.tokens()
        ]

    def token_references(self) -> list[Record]:
        return [self.token_reference(name) for name in self._tokens]

    def token_reference(self, name: str, with_pin: bool = False) -> Record:
        _require_declared(name, "token", "zlinux_tokens", self._tokens)
        keys = ("name", "type", "label", "slot", *(("user_pin",) if with_pin else ()))
        return {key: self._tokens[name][key] for key in keys}

    def token_components(self) -> list[str]:
        return ["softhsm"] if any(token["type"] == "softhsm" for token in self._tokens.values()) else []

    def opencryptoki(self) -> Record:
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
    def _certificates(self) -> dict[str, Record]:
        declared = schema.entries("zlinux_certificates", self.variable("zlinux_certificates"), schema.CERTIFICATE)
        places: dict[tuple[str, str], str] = {}
        for name, entry in declared.items():
            with at(f"zlinux_certificates.{name}"):
                entry["names"] = issue.identity(entry["names"], entry["subject"], entry["digest"]).names
                if entry["token"]:
                    _require_declared(entry["token"], "token", "zlinux_tokens", self._tokens)
                    twin = places.setdefault((entry["token"], entry["label"] or name), name)
                    if twin != name:
                        raise InputError(f"it has the same label in the same token as {twin}.")
                if entry["tool"] and (not entry["token"] or entry["import_key"] or (entry["key"] or "r")[0] != "r"):
                    raise InputError("`tool: gskit` makes a new RSA key in a `token`.")
                if not isinstance(entry["import_password"], (str, type(None))):
                    raise InputError("YAML did not read import_password as text. Put it in quotes.")
        return declared

    def certificate(self, name: str) -> Record:
        _require_declared(name, "certificate", "zlinux_certificates", self._certificates)
        return self._certificates[name]

    def certificates(self, tool: str | None = None) -> list[Record]:
        """With the token's PIN and the content of every file, as `pkcs11_certificate` takes them."""
        resolved = []
        for name, entry in self._certificates.items():
            if entry["tool"] != tool:
                continue
            with at(f"zlinux_certificates.{name}"):
                plain = {key: entry[key] for key in ("names", "subject", "key", "digest", "days", "issuer")}
                resolved.append(
                    {**self.certificate_reference(name, with_pin=True), **plain, **self.files.of_certificate(entry)}
                )
        return resolved

    def renewals(self) -> list[Record]:
        chosen = settings.value("zlinux_renew_names", self.variable) or self._certificates
        return [each for tool in (None, "gskit") for each in self.certificates(tool) if each["name"] in chosen]

    def certificate_references(self) -> list[Record]:
        """With their tokens' PINs."""
        return [self.certificate_reference(name, with_pin=True) for name in self._certificates]

    def certificate_reference(self, name: str, with_pin: bool = False) -> Record:
        entry = self._certificates[name]
        token = self.token_reference(entry["token"], with_pin) if entry["token"] else None
        return {"name": name, "label": entry["label"], "token": token}

    # Services

    @cached_property
    def services(self) -> dict[str, Service]:
        """The described ones, by role and in their order."""
        return {role: kind(role, self) for role, kind in catalogue.CLASSES.items()}

    def endpoints(self) -> list[Record]:
        """Everything that `verify` probes: the sites of our services, and zlinux_endpoints."""
        by_role = {role: service.entries for role, service in self.services.items()}
        listeners.require_apart(by_role)
        ours = [entry for entries in by_role.values() for entry in entries if entry["port"]]
        for peer in system.vse(self.variable):
            ours.append({"name": peer["name"], "host": peer["address"], "port": peer["port"], "certificate": None})
        others = schema.entries("zlinux_endpoints", self.variable("zlinux_endpoints"), schema.ENDPOINT)
        for name, endpoint in others.items():
            with at(f"zlinux_endpoints.{name}"):
                self.check_endpoint(endpoint)
                endpoint["host"] = issue.plain_name(endpoint["host"])
                if any(site["name"] == name for site in ours):
                    raise InputError("a site or server of the collection has this name, and is verified already.")
        return [
            {
                **{key: entry.get(key) for key in ("name", *schema.ENDPOINT)},
                "accelerated": bool(entry.get("accelerate")) or None,
                "certificate": entry["certificate"] and self.certificate_reference(entry["certificate"]),
            }
            for entry in [*ours, *others.values(), *self._ibmca_endpoints(others)]
        ]

    def other_endpoints(self) -> list[Record]:
        """Those of zlinux_endpoints that serve a declared certificate."""
        others = schema.entries("zlinux_endpoints", self.variable("zlinux_endpoints"), schema.ENDPOINT)
        keys = ("name", "certificate", "host", "port", "server_name")
        return [{key: each[key] for key in keys} for each in others.values() if each["certificate"]]

    def _ibmca_endpoints(self, others: dict[str, Record]) -> Iterator[Record]:
        for service in hardware.ibmca(self.variable).get("services", []):
            name = service["unit"].removesuffix(".service")
            if service["port"] and name not in others:
                yield {"name": name, "host": service["host"], "port": service["port"], "certificate": None}

    def check_endpoint(self, endpoint: Record) -> None:
        listeners.check_endpoint(endpoint)
        if endpoint["certificate"]:
            _require_declared(endpoint["certificate"], "certificate", "zlinux_certificates", self._certificates)
            in_token = self._certificates[endpoint["certificate"]]["token"] or endpoint.get("accelerate")
            if endpoint["expect"] == "token" and not in_token:
                raise InputError(f"it expects `token`, but the certificate {endpoint['certificate']} has a key file.")


def _require_declared(name: str, kind: str, variable: str, declared: dict[str, Record]) -> None:
    if name not in declared:
        raise InputError(f"there is no {kind} {name!r} in {variable}.{suggestion(name, declared)}")
