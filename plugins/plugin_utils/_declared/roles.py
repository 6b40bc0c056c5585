# SPDX-License-Identifier: GPL-3.0-or-later
"""The collection's roles: their variables and, for a service, its description.

They are read once, before Ansible forks for its tasks.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ansible.module_utils.common.yaml import yaml_load

from ...module_utils._base.shapes import Record

FOLDER = Path(__file__).parents[3] / "roles"
SPECS, DESCRIPTION, DEFAULTS = "meta/argument_specs.yml", "meta/service.yml", "defaults/main.yml"


@dataclass(frozen=True)
class Role:
    name: str
    folder: Path
    specs: Record  # by entry point
    description: Record  # empty unless it is a service
    defaults: Record  # of a service. Under `site` no play loads them.

    @property
    def variable(self) -> str:
        """The variable that declares the service's sites or servers."""
        return str(self.description["variable"])

    def options(self, entry_point: str = "main") -> dict[str, Any]:
        """`main` has the role's variables. Another entry point has the keys of each entry in one of them."""
        return dict(self.specs[entry_point].get("options") or {})


def _own(folder: Path) -> Role:
    specs = yaml_load((folder / SPECS).read_bytes())["argument_specs"]
    if not (folder / DESCRIPTION).exists():
        return Role(folder.name, folder, specs, {}, {})
    return Role(
        folder.name, folder, specs, *(yaml_load((folder / each).read_bytes()) for each in (DESCRIPTION, DEFAULTS))
    )


def in_order(services: list[Role]) -> dict[str, Role]:
    return {role.name: role for role in sorted(services, key=lambda role: role.description["order"])}


OWN = {path.parents[1].name: _own(path.parents[1]) for path in sorted(FOLDER.glob(f"*/{SPECS}"))}
SERVICES = in_order([role for role in OWN.values() if role.description])
# The finding for each id in a server's log.
LOGGED_ERRORS = {
    code: kind for role in SERVICES.values() for code, kind in role.description.get("logged_errors", {}).items()
}


def options(role: str, entry_point: str = "main") -> dict[str, Any]:
    return OWN[role].options(entry_point)
