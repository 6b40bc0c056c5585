# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading the configuration of each web server that the host has, whether or not the inventory declares it."""

from typing import Any, Dict, List, Tuple

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .._base.errors import HostError, NotSetUp
from .._base.shapes import Record
from .._services.apache import httpd
from .._services.ihs import server as ihs
from .._services.nginx import server as nginx

# The options of each reader, by its role.
OPTIONS: Record = {"readers": {"type": "dict", "default": {}}}
# By role: the step that reads the server, and the key of its answer that describes the server.
READERS: Dict[str, Tuple[Any, str]] = {"apache": (httpd, "httpd"), "nginx": (nginx, "nginx"), "ihs": (ihs, "ihs")}


def read(readers: Record, problems: List[str]) -> Dict[str, Record]:
    """The servers by role. Why one could not be read is added to `problems`."""
    found = {}
    for role, (step, key) in (each for each in READERS.items() if each[0] in readers):
        try:
            found[role] = step.query(ArgumentSpecValidator(step.OPTIONS).validate(readers[role]).validated_parameters)[
                key
            ]
        except NotSetUp:
            continue
        except HostError as error:
            problems.append(f"The configuration for the role {role} was not read: {error}")
    return found
