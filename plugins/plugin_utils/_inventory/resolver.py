# SPDX-License-Identifier: GPL-3.0-or-later
"""One host's `zlinux_` variables as a whole: its services, its endpoints, and the roles that it needs."""

from collections.abc import Iterator
from functools import cached_property, partial

from ...module_utils._base.shapes import Record
from ...module_utils._base.token_types import OPENCRYPTOKI as KINDS
from ...module_utils._base.x509 import issue
from ...module_utils._keys.certificates import sources
from .._declared import hardware, listeners, schema, settings, system
from .._declared.host_variables import NOTES, HostVariables
from .._errors import InputError, at, require_all
from .._services import catalogue
from .._services.service import Service
from . import issuers, monitor

LOOPBACK = (None, "localhost", "127.0.0.1", "::1")


class Inventory(HostVariables):
    def check(self) -> None:
        """Raises all mistakes in the variables together."""
        readers = (hardware.zcrypt, hardware.ibmca, system.qeth, system.dasd, system.ipsec, system.db2, system.vse)
        require_all(
            *(self.consent, self.tokens, self.opencryptoki, self.certificates, self.retirement),
            *(self.trusted_cas, partial(issuers.check, self), partial(monitor.options, self)),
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

    # Retirement

    def retirement(self) -> Record:
        """The options of the step `retirement`. Empty if there is nothing to remove."""
        references = ("name", "type", "label", "slot")
        wishes = {
            "tokens": [{key: each[key] for key in references} for each in self._tokens.absent.values()],
            "certificates": [self._retired(each) for each in self._certificates.absent.values()],
            "key_files": [
                self._key_file(each) for each in self._certificates.all().values() if each["remove_key_file"]
            ],
            "erase": self.setting("zlinux_erase_key_files"),
        }
        keep_days = self.setting("zlinux_key_file_days")
        if keep_days > 3650:
            raise InputError("zlinux_key_file_days cannot be above 3650.")
        for token in (each for each in wishes["tokens"] if not (each["type"] or each["label"])):
            raise InputError(f"zlinux_tokens.{token['name']} needs its `type` or `label`, even with `state: absent`.")
        if not any(wishes.values()):
            return {}
        how = {"keep_days": keep_days, "remove_again": self.setting("zlinux_remove_key_files_again")}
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

    def readers(self) -> Record:
        """By role, the options with which a web server's configuration is read without any declaration."""
        return {role: step.options for role, service in self.services.items() if (step := service.reader())}

    def discovery(self) -> Record:
        """The options of the steps that look for the host's listeners."""
        return {"readers": self.readers(), "exclude_ports": self.setting("zlinux_discover_exclude_ports")}

    @cached_property
    def services(self) -> dict[str, Service]:
        """By role, and in the order to run them."""
        return {name: catalogue.service_of(role, self) for name, role in self.service_roles.items()}

    def endpoints(self) -> list[Record]:
        """Everything that `verify` probes: the sites of our services, and zlinux_endpoints."""
        by_role = {role: service.entries for role, service in self.services.items()}
        listeners.require_apart(by_role, [role for role, each in self.services.items() if each.shares_port])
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

    def probes_other_hosts(self) -> bool:
        """Whether verification depends on another host: by an endpoint's address, or by a transfer through a proxy."""
        sites = {each["name"] for service in self.services.values() for each in service.endpoints() if "bind" in each}
        return any(
            each["transfer"] or not (each["name"] in sites or each["host"] in LOOPBACK) for each in self.endpoints()
        )

    def peers(self, parts: list[str]) -> list[Record]:
        """The certificates of other hosts that the trust stores of these roles name. A renewal may run any role."""
        services = [each for name, each in self.services.items() if name in parts or "renewal" in parts]
        wanted = {pair for service in services for pair in service.peers()}
        return [{"host": host, "certificate": name} for host, name in sorted(wanted)]

    def described_endpoints(self) -> dict[str, Record]:
        return {name: {key: entry[key] for key in NOTES} for name, entry in self.foreign_endpoints().items()}

    def other_endpoints(self) -> list[Record]:
        """Those of zlinux_endpoints that serve a declared certificate."""
        keys = ("name", "certificate", "host", "port", "server_name", "preamble")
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
