# SPDX-License-Identifier: GPL-3.0-or-later
"""One host's `zlinux_` variables, checked as a whole, with every name resolved to what it stands for."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, cast

from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils._base.shapes import Record
from ...module_utils._base.token_types import OPENCRYPTOKI as KINDS
from ...module_utils._base.x509 import issue, keys
from ...module_utils._keys.certificates import sources
from ...module_utils._keys.pkcs11 import setup
from ...module_utils._ledger.changes import DEFAULT_CONSENT, DISRUPTIONS
from ...module_utils._stack import token_settings
from ...module_utils._stack.ibmca.converge import only_removes
from .._ciphers import offload, policy
from .._errors import InputError, at, require_all, suggestion
from .._services import catalogue
from .._services.service import Service, step_of
from . import hardware, issuers, listeners, monitor, schema, settings, supplied, system

# From a role, the path of a template and further variables to its text.
Render = Callable[[str, str, Record], str]

PREVIOUS_PINS = ("previous_user_pin", "previous_so_pin")
# Only the report reads these.
NOTES = ("owner", "purpose")
CARD_SETTINGS = ("apqns", "master_keys")


class Inventory:
    def __init__(
        self,
        variable: Callable[[str], Any],
        read_file: Callable[[str], bytes | None],
        render: Render | None = None,
        notes: Callable[[str], list[Any]] = lambda _kind: [],
    ) -> None:
        """`variable` gives null for what is not set, and `read_file` for a controller file that does not exist."""
        self.variable = variable
        self.render = cast(Render, render)  # only a service's steps need it
        self._notes = notes  # of this host, from earlier tasks of the run
        self.files = supplied.Files(read_file)

    def check(self) -> None:
        readers = (hardware.zcrypt, hardware.ibmca, system.qeth, system.dasd, system.ipsec, system.db2, system.vse)
        require_all(
            *(self.consent, self.tokens, self.opencryptoki, self.certificates, self.retirement),
            *(self.trusted_cas, partial(issuers.check, self), partial(monitor.own, self)),
            partial(settings.check_earlier_report, self.variable),
            *(partial(getattr, service, "entries") for service in self.services.values()),
            *(self.foreign_endpoints, self.endpoints, partial(getattr, self, "cipher_policy"), self.cipher_suites),
            *(partial(read, self.variable) for read in readers),
        )

    def roles(self) -> list[str]:
        """The roles that something declared switches on, in the order to run them. Checks everything first."""
        self.check()
        stack = self.opencryptoki()
        ibmca = hardware.ibmca(self.variable)
        with_cards = self.services_use_ibmca or ibmca.get("services") or ibmca.get("system_wide")
        with_cards = with_cards or any(KINDS[kind].card_modes for kind in stack["token_types"])
        wanted = {
            "zcrypt": self.flag("zlinux_zcrypt_enabled", bool(hardware.zcrypt(self.variable) or with_cards)),
            **{role: getattr(system, role)(self.variable) for role in ("qeth", "dasd", "ipsec")},
            "opencryptoki": stack["token_types"]
            or stack["members"]
            or stack["slots"]
            or stack["statistics"] is not None,
            "pkcs11_token": self._tokens.all(),
            "pkcs11_certificate": self.certificates(),
            "ibmca": self.services_use_ibmca or "services" in ibmca or "system_wide" in ibmca,
            "db2": system.db2(self.variable),
            **{role: service.has_work for role, service in self.services.items()},
            "vse": system.vse(self.variable),
            "issuance": self.issued_in_run(),
            "retirement": self.retirement(),
            "monitor": self.flag("zlinux_monitor") is not None,
            "cipher_suites": self.cipher_suites() and self.shapes_suites,
        }
        return [role for role, declared in wanted.items() if declared]

    def consent(self) -> list[str]:
        allowed = self.variable("zlinux_allow")
        allowed = DEFAULT_CONSENT if allowed is None else [allowed] if isinstance(allowed, str) else allowed
        if not isinstance(allowed, list):
            raise InputError(f"zlinux_allow must be a list of: {', '.join(DISRUPTIONS)}.")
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
        return any(service.uses_ibmca for service in self.services.values())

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

    def certificates(self, tool: str | None = None) -> list[Record]:
        """With the token's PIN and the content of every file, as `pkcs11_certificate` takes them."""
        keys = ("names", "subject", "key", "digest", "days", "issuer")
        read = self._certificates.each(lambda entry: self._files_of(entry) if entry["tool"] == tool else {})
        return [
            {**self.certificate_reference(entry["name"], with_pin=True), **{key: entry[key] for key in keys}, **files}
            for entry, files in read
            if entry["tool"] == tool
        ]

    def _files_of(self, entry: Record) -> Record:
        files = self.files.of_certificate(entry)
        if self._is_issued_in_run(entry):
            files.update(issuer="ca", due=False, certificate_pem=self._reply(entry))
            files.update({"by_acme": True} if entry["issuer"] == "acme" else {})
        if entry["name"] in settings.value("zlinux_install_older", self.variable):
            files["install_older"] = True
        if stolen := self.stolen_keys():
            files["stolen_keys"] = stolen
        if entry["token"] and any(suite.iana.startswith("TLS_RSA_") for suite in self.cipher_policy.suites):
            files["key_transport"] = True
        if entry["import_label"]:
            files["import_tool"] = next(filter(None, (each.key_database_tool for each in self.services.values())))
        return files

    def _reply(self, entry: Record) -> str | None:
        reply = dict(self._notes("reply")).get(entry["name"])
        return reply and reply + (self.files.certificates(entry["chain"]) if entry["chain"] else "")

    def issued_in_run(self) -> dict[str, Record]:
        """The certificates whose CA replies within a run: by ACME, or through zlinux_sign_request."""
        return {name: each for name, each in self._certificates.all().items() if self._is_issued_in_run(each)}

    def _is_issued_in_run(self, entry: Record) -> bool:
        by_tasks = self.variable("zlinux_sign_request") and not (entry["certificate"] or entry["tool"])
        return bool(entry["issuer"] == "acme" or (entry["issuer"] == "ca" and by_tasks))

    def renewals(self) -> list[Record]:
        chosen = self.chosen_for_renewal()
        return [each for tool in (None, "gskit") for each in self.certificates(tool) if each["name"] in chosen]

    def chosen_for_renewal(self) -> list[str]:
        for replacing in self._notes("replacing")[-1:]:
            return list(replacing["certificates"])
        return list(settings.value("zlinux_renew_names", self.variable) or self._certificates.all())

    def stolen_keys(self) -> list[str]:
        """The fingerprints of those that this run replaces."""
        return [key for each in self._notes("replacing")[-1:] for key in each["keys"]]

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

    # Retirement

    def retirement(self) -> Record:
        """The options of the module `retirement`. Empty if there is nothing to remove."""
        references = ("name", "type", "label", "slot")
        wishes = {
            "tokens": [{key: each[key] for key in references} for each in self._tokens.absent.values()],
            "certificates": [self._retired(each) for each in self._certificates.absent.values()],
            "key_files": [
                self._key_file(each) for each in self._certificates.all().values() if each["remove_key_file"]
            ],
            "erase": settings.value("zlinux_erase_key_files", self.variable),
        }
        keep_days = settings.value("zlinux_key_file_days", self.variable)
        if keep_days > 3650:
            raise InputError("zlinux_key_file_days cannot be above 3650.")
        for token in (each for each in wishes["tokens"] if not (each["type"] or each["label"])):
            raise InputError(f"zlinux_tokens.{token['name']} needs its `type` or `label`, even with `state: absent`.")
        if not any(wishes.values()):
            return {}
        how = {"keep_days": keep_days, "remove_again": settings.value("zlinux_remove_key_files_again", self.variable)}
        return {**wishes, **how, "kept_tokens": self.token_references(), **self.discovery()}

    def _retired(self, certificate: Record) -> Record:
        """A key whose token is erased too needs no login."""
        name = certificate["token"] if certificate["token"] not in self._tokens.absent else None
        with at(f"zlinux_certificates.{certificate['name']}"):
            token, label = (
                name and self.token_reference(name, with_pin=True),
                certificate["label"] or certificate["name"],
            )
            for other in (each for each in self._certificates.all().values() if name and each["token"] == name):
                if label == (other["label"] or other["name"]):
                    raise InputError(
                        f"its key is also that of {other['name']}, which stays. "
                        "Delete this entry instead of setting `state: absent`."
                    )
        return {"name": certificate["name"], "label": certificate["label"], "token": token}

    def _key_file(self, certificate: Record) -> Record:
        name = certificate["name"]
        serving = [each for each in self.endpoints() if each["certificate"] and each["certificate"]["name"] == name]
        return {
            "certificate": self.certificate_reference(name),
            "path": certificate["import_key"],
            "endpoints": serving,
            **{key: certificate[key] for key in sources.PASSWORD_OPTIONS},
        }

    # Services

    def discovery(self) -> Record:
        """The options of the module `discovery`."""
        readers = {role: service.reader() for role, service in self.services.items()}
        return {
            "readers": [
                {"role": role, "step": step_of(each.call.module), "options": each.call.options, "key": each.key}
                for role, each in readers.items()
                if each
            ],
            "exclude_ports": settings.value("zlinux_discover_exclude_ports", self.variable),
        }

    @cached_property
    def services(self) -> dict[str, Service]:
        """The described ones, by role and in their order."""
        return {role: kind(role, self) for role, kind in catalogue.CLASSES.items()}

    def endpoints(self) -> list[Record]:
        """Everything that `verify` probes: the sites of our services, and zlinux_endpoints."""
        by_role = {role: service.entries for role, service in self.services.items()}
        listeners.require_apart(by_role)
        ours = [each for service in self.services.values() for each in service.endpoints()]
        for peer in system.vse(self.variable):
            ours.append({"name": peer["name"], "host": peer["address"], "port": peer["port"], "certificate": None})
        others = self.foreign_endpoints()
        for name in (site["name"] for site in ours if site["name"] in others):
            raise InputError(
                f"zlinux_endpoints.{name}: a site or server of the collection has this name, and is verified already."
            )
        return [
            {
                **{key: entry.get(key) for key in ("name", *schema.ENDPOINT) if key not in NOTES},
                "accelerated": bool(entry.get("accelerate")) or None,
                **({"paired": True} if entry.get("paired") else {}),
                "certificate": entry["certificate"] and self.certificate_reference(entry["certificate"]),
            }
            for entry in [*ours, *others.values(), *self._ibmca_endpoints(others)]
        ]

    def described_endpoints(self) -> dict[str, Record]:
        return {name: {key: entry[key] for key in NOTES} for name, entry in self.foreign_endpoints().items()}

    def other_endpoints(self) -> list[Record]:
        """Those of zlinux_endpoints that serve a declared certificate."""
        keys = ("name", "certificate", "host", "port", "server_name")
        return [{key: each[key] for key in keys} for each in self.foreign_endpoints().values() if each["certificate"]]

    def foreign_endpoints(self) -> dict[str, Record]:
        def complete(endpoint: Record) -> None:
            self.check_endpoint(endpoint)
            endpoint["host"] = issue.plain_name(endpoint["host"])

        return schema.entries("zlinux_endpoints", self.variable("zlinux_endpoints"), schema.ENDPOINT, complete)

    def _ibmca_endpoints(self, others: dict[str, Record]) -> Iterator[Record]:
        for service in hardware.ibmca(self.variable).get("services", []):
            name = service["unit"].removesuffix(".service")
            if service["port"] and name not in others:
                yield {"name": name, "host": service["host"], "port": service["port"], "certificate": None}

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
    if entry["remove_key_file"] and (entry["import_label"] or not entry["token"]):
        raise InputError(
            "`remove_key_file` needs a `token`, and cannot remove a key database, which may hold other keys."
        )
    if not isinstance(entry["import_password"], (str, type(None))):
        raise InputError("YAML did not read import_password as text. Put it in quotes.")
