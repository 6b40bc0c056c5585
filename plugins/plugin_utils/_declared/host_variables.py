# SPDX-License-Identifier: GPL-3.0-or-later
"""The variables of one host that all roles read: consent, the cipher policy, tokens and certificates."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils._base.shapes import Record
from ...module_utils._base.token_types import OPENCRYPTOKI as KINDS
from ...module_utils._base.x509 import issue, keys
from ...module_utils._keys.pkcs11 import setup
from ...module_utils._ledger.changes import DEFAULT_CONSENT, DISRUPTIONS
from ...module_utils._stack import token_settings
from ...module_utils._stack.ibmca.converge import only_removes
from .._ansible import warn
from .._ciphers import offload, policy
from .._errors import InputError, at, require_all, suggestion
from . import hardware, listeners, roles, schema, settings, supplied
from .roles import Role

# From a role's folder, the path of a template and further variables to the rendered text.
Render = Callable[[Path, str, Record], str]

PREVIOUS_PINS = ("previous_user_pin", "previous_so_pin")
# Only the report reads these.
NOTES = ("owner", "purpose")
CARD_SETTINGS = ("apqns", "master_keys")
IHS_HOME = roles.OWN["ihs"].defaults["zlinux_ihs_home"]
JVM_ROLES = ("liberty", "tomcat", "java_security")
JVM_PLACE = ("home", "base", "server", "unit", "user", "java_home")
DEPRECATED_CONSENTS = ("reboot", "change_mpm")


class HostVariables:
    def __init__(
        self,
        variable: Callable[[str], Any],
        read_file: Callable[[str], bytes | None],
        render: Render | None = None,
        outside_roles: Callable[[], list[Role]] = list,
    ) -> None:
        """`variable` gives null for what is not set, and `read_file` for a controller file that does not exist."""
        self.variable = variable
        self.render = cast(Render, render)  # only a service's steps need it
        self.files = supplied.Files(read_file)
        self._outside_roles = outside_roles

    @cached_property
    def service_roles(self) -> dict[str, Role]:
        """The collection's own and those of zlinux_roles, by name and in the order to run them."""
        return roles.in_order([*roles.SERVICES.values(), *self._outside_roles()])

    @property
    def is_check_mode(self) -> bool:
        return bool(self.variable("ansible_check_mode"))

    @property
    def request_dir(self) -> str:
        return str(self.variable("zlinux_request_dir") or "zlinux-requests")

    def setting(self, name: str) -> Any:
        """The checked value, or the default, of a variable that belongs to no role."""
        return settings.value(name, self.variable)

    def consent(self) -> list[str]:
        allowed = self.variable("zlinux_allow")
        allowed = DEFAULT_CONSENT if allowed is None else [allowed] if isinstance(allowed, str) else allowed
        if not isinstance(allowed, list):
            raise InputError(f"zlinux_allow must be a list of: {', '.join(DISRUPTIONS)}.")
        allowed = supported_consents(allowed)
        unknown, known = [word for word in allowed if word not in DISRUPTIONS], f"It takes: {', '.join(DISRUPTIONS)}."
        if unknown:
            raise InputError(
                *(f"zlinux_allow lists {word!r}. {known}{suggestion(str(word), DISRUPTIONS)}" for word in unknown)
            )
        return list(allowed)

    def flag(self, name: str, default: bool | None = None) -> bool | None:
        value = self.variable(name)
        try:
            return default if value is None else bool(boolean(value))
        except TypeError:
            raise InputError(f"{name} must be true or false, not {value!r}.") from None

    def secret(self, name: str) -> str | None:
        value = self.variable(name)
        if not isinstance(value, (str, type(None))):
            raise InputError(f"YAML did not read {name} as text. Put it in quotes.")
        return value or None

    def trusted_cas(self) -> str | None:
        path = self.variable("zlinux_verify_ca_file")
        with at("zlinux_verify_ca_file"):
            return self.files.certificates(str(path)) if path else None

    def choice(self, name: str, choices: Sequence[str], default: str) -> str:
        chosen = str(self.variable(name) or default)
        if chosen not in choices:
            raise InputError(f"{name} is {chosen!r}. Use {', '.join(choices)}.")
        return chosen

    # Cipher suites

    @cached_property
    def cipher_policy(self) -> policy.Policy:
        legacy = bool(self.flag("zlinux_cipher_legacy"))
        with at("zlinux_cipher_policy"):
            protocols, groups = self.variable("zlinux_tls_protocols"), self.variable("zlinux_tls_groups")
            return policy.resolve(self.variable("zlinux_cipher_policy"), protocols, legacy, groups)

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
            with at("zlinux_cipher_policy"):
                self.cipher_policy.require_servable(key, f"The certificate {certificate}")

    @property
    def _offload_mode(self) -> str:
        """The order of a user's own list is kept unless asked otherwise."""
        default = "keep" if self.cipher_policy.name == "custom" else "prefer"
        return self.choice("zlinux_cipher_offload", offload.MODES, default)

    def cipher_suites(self, host: Record | None = None) -> Record:
        """The policy in every naming, once it is known to suit each declared key. `host` is `cipher_suites_info`'s."""
        for name, certificate in self._certificates.all().items():
            self.require_servable(certificate["key"], name)
        first = next(iter(self._certificates.all().values()), {"token": None, "key": None})
        in_use = offload.path_of(first["token"] and self._token(first["token"])["type"], self.services_use_ibmca)
        path, mode = self.choice("zlinux_cipher_path", offload.PATHS, in_use), self._offload_mode
        if host is None:
            return {**self.cipher_policy.render_all(), "offload": None}
        stack = offload.Stack(host["offload"], path, first["key"] or keys.DEFAULT_SPEC)
        shaped = offload.apply(self.cipher_policy, stack, mode)
        classes = [stack.classify(suite) for suite in shaped.suites]
        rendered = shaped.render_all(host.get("openssl_groups"))
        return {**rendered, "offload": {"path": path, "key": stack.key, "suites": classes}}

    # ibmca

    @property
    def services_use_ibmca(self) -> bool:
        return any(
            self._has_entries(each) and self.flag(f"zlinux_{name}_ibmca") for name, each in self.service_roles.items()
        )

    def _has_entries(self, role: Role) -> bool:
        given = self.variable(role.variable)
        return isinstance(given, Mapping) and any(entry is not None for entry in given.values())

    def ibmca_components(self) -> list[str]:
        """The packages to install. Empty if the variables only remove ibmca."""
        options = hardware.ibmca(self.variable)
        interface = options.get("interface", "auto")
        component = "ibmca" if interface == "auto" else f"ibmca_{interface}"
        return ["openssl", component] if self.services_use_ibmca or (options and not only_removes(options)) else []

    # Tokens

    @cached_property
    def _tokens(self) -> schema.Declared:
        places: dict[tuple[Any, ...], str] = {}

        def complete(token: Record) -> None:
            name = token["name"]
            if token["type"] is None and token["label"] is None:
                raise InputError(f"zlinux_tokens.{name} needs a `type`, or the `label` of a token that exists.")
            if token["slot"] is not None and token["type"] not in KINDS:
                raise InputError(f"`slot` is for the types {', '.join(KINDS)}.")
            if _has_card_settings(token):
                token_settings.parse(token)
            place = (token["type"], token["slot"], token["label"] or (None if token["type"] in KINDS else name))
            if places.setdefault(place, name) != name:
                raise InputError(f"zlinux_tokens: {places[place]} and {name} are the same token. Declare it once.")

        return schema.Declared("zlinux_tokens", self.variable("zlinux_tokens"), schema.TOKEN, complete)

    def _token(self, name: str) -> Record:
        return self._tokens.named(name, "token")

    def tokens(self) -> list[Record]:
        """With their PINs."""
        checked = self._tokens.each(setup.check_declaration)
        return [
            {key: token[key] for key in token if key not in (*PREVIOUS_PINS, *CARD_SETTINGS)}
            for token, _wanted in checked
        ]

    def tokens_to_rotate(self) -> list[Record]:
        """With their previous PINs too."""
        return [{**token, **{key: self._token(token["name"])[key] for key in PREVIOUS_PINS}} for token in self.tokens()]

    def token_references(self) -> list[Record]:
        return [self.token_reference(name) for name in self._tokens.all()]

    def token_reference(self, name: str, with_pin: bool = False) -> Record:
        keys = ("name", "type", "label", "slot", *(("user_pin",) if with_pin else ()))
        return {key: self._token(name)[key] for key in keys}

    def token_components(self) -> list[str]:
        return ["softhsm"] if any(token["type"] == "softhsm" for token in self._tokens.all().values()) else []

    def opencryptoki(self) -> Record:
        slots = self.variable("zlinux_opencryptoki_slots") or []
        if not isinstance(slots, list) or not all(isinstance(slot, dict) for slot in slots):
            raise InputError("zlinux_opencryptoki_slots must be a list of dictionaries, each with a `number`.")
        declared = {token["type"] for token in self._tokens.all().values()}
        types = [kind for kind in KINDS if kind in declared or any(slot.get("type") == kind for slot in slots)]
        return {
            "components": ["opencryptoki", *(f"{kind}_token" for kind in types)],
            "token_types": types,
            "members": self.variable("zlinux_opencryptoki_members") or [],
            "slots": slots,
            "token_settings": [
                {key: token[key] for key in token_settings.OPTIONS}
                for token in filter(_has_card_settings, self._tokens.all().values())
            ],
            "statistics": self.flag("zlinux_opencryptoki_statistics"),
        }

    # Certificates

    @cached_property
    def _certificates(self) -> schema.Declared:
        places: dict[tuple[str, str], str] = {}

        def check_token(entry: Record) -> None:
            if entry["token"]:
                self._token(entry["token"])
                twin = places.setdefault((entry["token"], entry["label"] or entry["name"]), entry["name"])
                if twin != entry["name"]:
                    raise InputError(
                        f"it has the same label in the same token as {twin}. Give one of them another `label`."
                    )

        def complete(entry: Record) -> None:
            require_all(partial(_complete_certificate, entry), partial(check_token, entry))

        return schema.Declared(
            "zlinux_certificates", self.variable("zlinux_certificates"), schema.CERTIFICATE, complete
        )

    def certificate(self, name: str) -> Record:
        return self._certificates.named(name, "certificate")

    def certificates(self, tool: str | None = None, replies: Mapping[str, str] | None = None) -> list[Record]:
        """The certificates as `pkcs11_certificate` takes them, with the token's PIN and the content of every file.

        `replies` has what a CA has just issued, by certificate.
        """
        keys = ("names", "subject", "key", "digest", "days", "issuer")
        read = self._certificates.each(
            lambda entry: self._files_of(entry, replies or {}) if entry["tool"] == tool else {}
        )
        return [
            {**self.certificate_reference(entry["name"], with_pin=True), **{key: entry[key] for key in keys}, **files}
            for entry, files in read
            if entry["tool"] == tool
        ]

    def _files_of(self, entry: Record, replies: Mapping[str, str]) -> Record:
        files = self.files.of_certificate(entry)
        if self._is_issued_in_run(entry):
            reply = replies.get(entry["name"])
            chain = self.files.certificates(entry["chain"]) if reply and entry["chain"] else ""
            files.update(issuer="ca", due=False, certificate_pem=reply and reply + chain)
            files.update({"by_acme": True} if entry["issuer"] == "acme" else {})
        if entry["name"] in self.setting("zlinux_install_older"):
            files["install_older"] = True
        if entry["token"] and any(suite.iana.startswith("TLS_RSA_") for suite in self.cipher_policy.suites):
            files["key_transport"] = True
        if entry["import_label"]:
            files["import_tool"] = f"{self.variable('zlinux_ihs_home') or IHS_HOME}/bin/gskcapicmd"
        if entry["import_service"]:
            files["import_service"] = self._place_of_jvm(entry["import_service"])
        return files

    def _place_of_jvm(self, name: str) -> Record:
        """One that is no longer declared matters only to a host that has yet to import the key."""
        for role in JVM_ROLES:
            declared = self.variable(roles.OWN[role].variable)
            if isinstance(declared, dict) and isinstance(declared.get(name), dict):
                return {"name": name, "role": role, **{key: declared[name].get(key) for key in JVM_PLACE}}
        return {"name": name}

    def issued_in_run(self) -> dict[str, Record]:
        """The certificates whose CA replies within a run: by ACME, or through zlinux_sign_request."""
        return {name: each for name, each in self._certificates.all().items() if self._is_issued_in_run(each)}

    def _is_issued_in_run(self, entry: Record) -> bool:
        by_tasks = self.variable("zlinux_sign_request") and not (entry["certificate"] or entry["tool"])
        return bool(entry["issuer"] == "acme" or (entry["issuer"] == "ca" and by_tasks))

    def renewals(self, names: Sequence[str] | None = None, replies: Mapping[str, str] | None = None) -> list[Record]:
        """The named certificates as `certificate_renewal` takes them. By default those of `chosen_for_renewal`."""
        chosen = self.chosen_for_renewal() if names is None else names
        every = (each for tool in (None, "gskit") for each in self.certificates(tool, replies))
        return [each for each in every if each["name"] in chosen]

    def chosen_for_renewal(self) -> list[str]:
        return list(self.setting("zlinux_renew_names") or self._certificates.all())

    def certificate_references(self, with_pin: bool = True) -> list[Record]:
        return [self.certificate_reference(name, with_pin) for name in self._certificates.all()]

    def certificate_reference(self, name: str, with_pin: bool = False) -> Record:
        entry = self.certificate(name)
        token = self.token_reference(entry["token"], with_pin) if entry["token"] else None
        return {"name": name, "label": entry["label"], "token": token}

    def described_certificates(self) -> list[Record]:
        """With what the report's key inventory shows as declared."""
        return [
            {
                **self.certificate_reference(name),
                **{key: entry[key] for key in ("key", *NOTES)},
                "imported": bool(entry["import_key"]),
            }
            for name, entry in self._certificates.all().items()
        ]

    def check_endpoint(self, endpoint: Record) -> None:
        require_all(partial(listeners.check_endpoint, endpoint), partial(self._check_certificate_of, endpoint))

    def _check_certificate_of(self, endpoint: Record) -> None:
        if endpoint["certificate"]:
            in_token = self.certificate(endpoint["certificate"])["token"] or endpoint.get("accelerate")
            if endpoint["expect"] == "token" and not in_token:
                raise InputError(f"it expects `token`, but the certificate {endpoint['certificate']} has a key file.")


def _has_card_settings(token: Record) -> bool:
    return any(token[key] is not None for key in CARD_SETTINGS)


def _complete_certificate(entry: Record) -> None:
    by_acme = entry["issuer"] == "acme"
    entry["names"] = issue.identity(entry["names"], entry["subject"], entry["digest"], by_acme=by_acme).names
    if by_acme and (entry["certificate"] or entry["chain"] or entry["tool"] or not entry["names"]):
        raise InputError("`issuer: acme` needs `names`, and takes no `certificate`, `chain` or `tool`.")
    if entry["tool"] and (not entry["token"] or entry["import_key"] or (entry["key"] or "r")[0] != "r"):
        raise InputError(
            "`tool: gskit` makes a new RSA key in a `token`. It needs `token`, and takes no `import_key` or EC `key`."
        )
    for key in (each for each in (*supplied.HOST_KEYS, "remove_key_file") if entry[each]):
        if not (entry["import_key"] and entry["remote_src"]):
            raise InputError(f"`{key}` is for an `import_key` on the host, with `remote_src: true`.")
    if entry["remove_key_file"] and (entry["import_label"] or entry["import_service"] or not entry["token"]):
        raise InputError(
            "`remove_key_file` needs a `token`, and cannot remove a key database, which may hold other keys."
        )
    if not isinstance(entry["import_password"], (str, type(None))):
        raise InputError("YAML did not read import_password as text. Put it in quotes.")


def supported_consents(words: list[str]) -> list[str]:
    """Leaves out the words that permit nothing, with a warning."""
    for word in (each for each in words if each in DEPRECATED_CONSENTS):
        warn(f"The consent {word} has no effect, and a later release will refuse it. Remove it.")
    return [word for word in words if word not in DEPRECATED_CONSENTS]
