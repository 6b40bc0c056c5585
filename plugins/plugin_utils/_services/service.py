# SPDX-License-Identifier: GPL-3.0-or-later
"""A service on the controller: its role's description, what the inventory declares of it, and its steps."""

from functools import cached_property
from typing import Any, cast

from ...module_utils._base.options import Description
from ...module_utils._base.shapes import Record
from ...module_utils._ledger.registry import PLAIN
from .._declared import roles, schema
from .._declared.host_variables import HostVariables
from .._declared.roles import Role
from .._errors import InputError, at
from .._step import Step, Steps


def for_host(role: Role) -> Description:
    """The part of a role's description that its steps need on the host."""
    described = role.description
    traits = {**{key: described.get(key, usual) for key, usual in PLAIN.items()}, "role": role.name}
    passed_on = {key: described[key] for key in ("platforms", "selinux", "product") if key in described}
    outside = {} if role.name in roles.OWN else {"is_outside": True}
    return cast(Description, {"traits": traits, **passed_on, **outside})


class Service:
    def __init__(self, role: Role, inventory: HostVariables) -> None:
        self.role, self.inventory, self.described = role, inventory, role.description
        self.variable = role.variable
        self.shares_port, self.has_key_store = (bool(self.described.get(key)) for key in ("shares_port", "key_store"))

    @property
    def keys(self) -> schema.Spec:
        """The keys that each entry of its variable may have."""
        like = self.described.get("sites_like")
        return (roles.OWN[like] if like else self.role).options("site")

    @property
    def has_work(self) -> bool:
        return bool(self.entries)

    def endpoints(self) -> list[Record]:
        return [entry for entry in self.entries if entry["port"]]

    def own_sites(self) -> list[str]:
        """The names of the sites that exist only through the collection."""
        return [entry["name"] for entry in self.entries if "bind" in entry and not entry.get("adopt")]

    def reader(self) -> Step | None:
        """The step that reads the server's configuration, if it needs no declaration for that."""
        return None

    def peers(self) -> set[tuple[str, str]]:
        """The other hosts whose certificates it trusts, each with the certificate's name."""
        return set()

    @cached_property
    def entries(self) -> list[Record]:
        """The sites or servers that are declared, checked."""
        given = self.inventory.variable(self.variable)
        entries = list(schema.entries(self.variable, given, self.keys, self.complete).values())
        self.check(entries)
        if entries and self.setting("template"):
            with at(f"zlinux_{self.role.name}_template"):
                if not self.inventory.files.required(self.setting("template")).strip():
                    raise InputError("the file is empty.")
        return entries

    def complete(self, entry: Record) -> None:
        raise NotImplementedError

    def check(self, entries: list[Record]) -> None:
        """Checks the entries against each other."""

    def steps(self, peers: list[Record]) -> Steps:
        """The steps that configure the service. `peers` has the certificates that were read from other hosts."""
        raise NotImplementedError

    @property
    def certificate_names(self) -> set[str]:
        return {each["certificate"] for each in [*self.entries, *self.endpoints()] if each["certificate"]}

    def steps_once_issued(self, peers: list[Record]) -> Steps:
        """While a first certificate is being issued, the service stays as it is. The role issuance runs it again."""
        coming = self.certificate_names & set(self.inventory.issued_in_run())
        if coming:
            declared = [each for each in self.inventory.certificates() if each["name"] in coming]
            (answer,) = yield [Step("pkcs11_certificate", {"certificates": declared})]
            if any(each["state"] == "requested" for each in answer["certificates"].values()):
                return []
        return (yield from self.steps(peers))

    def setting(self, name: str) -> Any:
        variable = f"zlinux_{self.role.name}_{name}"
        return self.inventory.variable(variable) if variable in self.role.options() else None

    def file(self, path: str, template: str | None = None, /, **variables: Any) -> Record:
        """By default from the role's main template, or the user's in its place."""
        text = self.inventory.render(
            self.role.folder, template or self.setting("template") or self.own_template, variables
        )
        return {"path": path, "content": text, "mode": "0644"}

    @property
    def own_template(self) -> str:
        return str(self.role.folder / "templates" / self.described["template"])

    @property
    def cipher_steps(self) -> list[Step]:
        """Their answers are for `Inventory.rendered_policy`."""
        return [Step("cipher_suites_info", {})] if self.inventory.shapes_suites else []

    @property
    def asked_of_tls(self) -> list[str]:
        """The settings that the cipher variables declare. A policy has protocols too, and a named one has groups."""
        policy, offload, protocols, groups = (
            self.inventory.variable(f"zlinux_{name}") is not None
            for name in ("cipher_policy", "cipher_offload", "tls_protocols", "tls_groups")
        )
        is_named = policy and self.inventory.cipher_policy.name != "custom"
        shapes = offload and self.inventory.variable("zlinux_cipher_offload") != "keep"
        asked = {"protocols": policy or protocols, "suites": policy or shapes, "groups": is_named or groups}
        return [setting for setting, is_asked in asked.items() if is_asked]

    def step(self, name: str, /, **options: Any) -> Step:
        """A step that is told the role's description."""
        return Step(name, {**options, "description": for_host(self.role)})
