# SPDX-License-Identifier: GPL-3.0-or-later
"""The roles' argument specs and service descriptions. They are read once, before Ansible forks for its tasks."""

from pathlib import Path
from typing import Any

from ansible.module_utils.common.yaml import yaml_load

FOLDER = Path(__file__).parents[3] / "roles"


def read(name: str) -> dict[str, Any]:
    return {path.parents[1].name: yaml_load(path.read_bytes()) or {} for path in sorted(FOLDER.glob(f"*/{name}"))}


SPECS = read("meta/argument_specs.yml")
DESCRIPTIONS = dict(sorted(read("meta/service.yml").items(), key=lambda item: item[1]["order"]))
# The finding for each id in a server's log.
LOGGED_ERRORS = {code: kind for each in DESCRIPTIONS.values() for code, kind in each.get("logged_errors", {}).items()}


def options(role: str, entry_point: str = "main") -> dict[str, Any]:
    """`main` has a role's variables. Another entry point has the keys of each thing in one of them."""
    return dict(SPECS[role]["argument_specs"][entry_point].get("options", {}))
