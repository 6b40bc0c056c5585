"""A role's steps, run without a controller, so that a test can kill one at any point."""

from collections.abc import Callable
from pathlib import Path

import jinja2
from ansible.module_utils.parsing.convert_bool import boolean

from ansible_collections.zlinux.crypto.plugins.plugin_utils._ansible import without_nulls
from ansible_collections.zlinux.crypto.plugins.plugin_utils._declared import roles
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.resolver import Inventory
from ansible_collections.zlinux.crypto.plugins.plugin_utils._step import Step, Steps

from .remote import Host, Record


def inventory_for(declared: Record, work: Path | None = None) -> Inventory:
    """The files that it names lie in `work`."""
    defaults = {
        name: value
        for each in roles.SERVICES.values()
        for name, value in each.defaults.items()
        if name != each.variable
    }
    variables = {**defaults, "inventory_hostname": "web1", **declared}
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined)
    environment.filters["bool"] = boolean

    def render(_role_folder: Path, path: str, more: Record) -> str:
        return environment.from_string(Path(path).read_text()).render({**variables, **more})

    def read_file(path: str) -> bytes | None:
        return (work / path).read_bytes() if work and (work / path).is_file() else None

    return Inventory(variables.get, read_file, render)


def drive(steps: Steps, answer: Callable[[Step], Record]) -> list[Step]:
    """Answers the steps that a role asks for, and returns its last ones."""
    try:
        asked = next(steps)
        while True:
            asked = steps.send(list(map(answer, asked)))
    except StopIteration as end:
        return list(end.value)


def change_of(host: Host, role: str, declared: Record) -> Record:
    """The options that the role would give `service_config` now."""
    steps = inventory_for(declared).services[role].steps([])
    (change,) = drive(steps, lambda step: host.converge(step.name, **without_nulls(step.options)))
    return dict(without_nulls(change.options))
