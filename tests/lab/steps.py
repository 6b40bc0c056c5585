"""A service role's calls, made without a controller, so that a test can kill one at any step."""

from pathlib import Path

import jinja2
import yaml
from ansible.module_utils.parsing.convert_bool import boolean

from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.resolver import Inventory
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.variables import without_nulls

from . import CHECKOUT
from .remote import Host, Record


def inventory_for(role: str, declared: Record, work: Path | None = None, notes: Record | None = None) -> Inventory:
    """The files that it names lie in `work`. `notes` are those of the run, by kind."""
    variables = {**yaml.safe_load((CHECKOUT / "roles" / role / "defaults/main.yml").read_text()), **declared}
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined)
    environment.filters["bool"] = boolean

    def render(_role: str, path: str, more: Record) -> str:
        return environment.from_string(Path(path).read_text()).render({**variables, **more})

    def read_file(path: str) -> bytes | None:
        return (work / path).read_bytes() if work and (work / path).is_file() else None

    return Inventory(variables.get, read_file, render, lambda kind: (notes or {}).get(kind, []))


def change_of(host: Host, role: str, declared: Record) -> Record:
    """The options that the role would give `service_config` now."""
    steps = inventory_for(role, declared).services[role].steps([])
    calls = next(steps)
    while calls[-1].module != "service_config":
        calls = steps.send([host.converge(module, **without_nulls(options)) for module, options in calls])
    ((_module, options),) = calls
    return dict(without_nulls(options))
