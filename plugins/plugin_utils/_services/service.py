# SPDX-License-Identifier: GPL-3.0-or-later
"""A service on the controller: its role's description, what the inventory declares of it, and its calls to a host."""

from __future__ import annotations

import re
from collections.abc import Generator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from ...module_utils._base.options import Description
from ...module_utils._base.shapes import Record
from ...module_utils._ledger.registry import PLAIN
from .._errors import InputError, at
from .._inventory import roles, schema

if TYPE_CHECKING:
    from .._inventory.resolver import Inventory

MODULES = Path(__file__).parents[2] / "modules"
STEP_IMPORT = re.compile(r"^from \.\.module_utils\.(\S+) import (\w+) as step$", re.MULTILINE)


class Call(NamedTuple):
    module: str
    options: Record


class Reader(NamedTuple):
    call: Call
    key: str  # of its answer, for what is about the server


# Yields batches of calls that do not depend on each other, and is sent their answers.
Steps = Generator[list[Call], list[Record], None]


def for_host(role: str) -> Description:
    described = roles.DESCRIPTIONS[role]
    traits = {**{key: described.get(key, usual) for key, usual in PLAIN.items()}, "role": role}
    passed_on = {key: described[key] for key in ("platforms", "selinux") if key in described}
    return cast(Description, {"traits": traits, **passed_on})


def description_for(module: str, options: Record) -> Record:
    """The option that a user's own task needs, where it is about a described service."""
    unit = str(options.get("unit")).removesuffix(".service") + ".service"
    for role, described in roles.DESCRIPTIONS.items():
        named = module == "packages" and described.get("component", role) in (options.get("components") or [])
        if named or module in described.get("readers", []):
            return {"description": for_host(role)}
        if module == "service_config" and any(unit == each["unit"] for each in described.get("platforms", {}).values()):
            return {"description": {"selinux": described.get("selinux")}}
    return {}


def step_of(module: str) -> str:
    """A module whose code another can run on the host imports that code as `step`.

    The import is read and not made, since each host's task would compile that code again.
    """
    found = STEP_IMPORT.search((MODULES / f"{module}.py").read_text())
    if not found:
        raise LookupError(f"The module {module} has no step.")
    return ".".join(found.groups())


def steps_of(inventory: Inventory, task: Record) -> Steps:
    """`task` has the options of `tls_service`."""
    if task.get("role") not in inventory.services:
        raise InputError(f"`role` must be one that has a meta/service.yml: {', '.join(inventory.services)}.")
    return inventory.services[task["role"]].steps_once_issued(task.get("peers") or [])


class Service:
    def __init__(self, role: str, inventory: Inventory) -> None:
        self.role, self.inventory, self.described = role, inventory, roles.DESCRIPTIONS[role]
        self.variable: str = self.described["variable"]

    @property
    def uses_ibmca(self) -> bool:
        return False

    @property
    def keys(self) -> schema.Spec:
        return roles.options(self.role, "site")

    @property
    def has_work(self) -> bool:
        return bool(self.entries)

    @property
    def key_database_tool(self) -> str | None:
        """Its program that can export a key."""
        return None

    def endpoints(self) -> list[Record]:
        return [entry for entry in self.entries if entry["port"]]

    def reader(self) -> Reader | None:
        """For a service whose configuration can be read without any declaration."""
        return None

    @cached_property
    def entries(self) -> list[Record]:
        """The sites or servers that are declared, checked."""
        given = self.inventory.variable(self.variable)
        entries = list(schema.entries(self.variable, given, self.keys, self.complete).values())
        self.check(entries)
        if entries and self.setting("template"):
            with at(f"zlinux_{self.role}_template"):
                if not self.inventory.files.required(self.setting("template")).strip():
                    raise InputError("the file is empty.")
        return entries

    def complete(self, entry: Record) -> None:
        raise NotImplementedError

    def check(self, entries: list[Record]) -> None:
        """Checks the entries against each other."""

    def steps(self, peers: list[Record]) -> Steps:
        """`peers` are the certificates that were read from other hosts."""
        raise NotImplementedError

    @property
    def certificate_names(self) -> set[str]:
        return {each["certificate"] for each in [*self.entries, *self.endpoints()] if each["certificate"]}

    def steps_once_issued(self, peers: list[Record]) -> Steps:
        """While a first certificate is being issued, the service stays as it is. The role issuance runs it again."""
        coming = self.certificate_names & set(self.inventory.issued_in_run())
        if coming:
            declared = [each for each in self.inventory.certificates() if each["name"] in coming]
            (answer,) = yield [Call("pkcs11_certificate", {"certificates": declared})]
            if any(each["state"] == "requested" for each in answer["certificates"].values()):
                return
        yield from self.steps(peers)

    def setting(self, name: str) -> Any:
        variable = f"zlinux_{self.role}_{name}"
        return self.inventory.variable(variable) if variable in roles.options(self.role) else None

    def file(self, path: str, template: str | None = None, /, **variables: Any) -> Record:
        """By default from the role's main template, or the user's in its place."""
        text = self.inventory.render(self.role, template or self.setting("template") or self.own_template, variables)
        return {"path": path, "content": text, "mode": "0644"}

    @property
    def own_template(self) -> str:
        return str(roles.FOLDER / self.role / "templates" / self.described["template"])

    @property
    def cipher_calls(self) -> list[Call]:
        """Their answers are for `Inventory.rendered_policy`."""
        return [Call("cipher_suites_info", {})] if self.inventory.shapes_suites else []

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

    def call(self, module: str, **options: Any) -> Call:
        return Call(module, {**options, "description": for_host(self.role)})
