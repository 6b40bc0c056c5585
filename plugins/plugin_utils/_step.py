# SPDX-License-Identifier: GPL-3.0-or-later
"""A step on the controller, and the form in which a role declares its steps."""

from collections.abc import Generator
from typing import NamedTuple

from ..module_utils._base.shapes import Record


class Step(NamedTuple):
    """One piece of work on a host. `name` is in the table in module_utils/_jobs/step_table.py."""

    name: str
    options: Record
    only_after_change: bool = False  # it is skipped unless the step before it changed something


# A role yields the steps whose answers it needs, and is sent those answers. It returns its last steps, which can then
# share a call with those of the next role.
Steps = Generator[list[Step], list[Record], list[Step]]

PEERS, CA, BATCH = "peers", "ca", "batch"


class Waiting(Exception):
    """The steps can go on only after Ansible tasks: those that read `PEERS`, ask the `CA`, or finish the `BATCH`."""

    def __init__(self, what: str) -> None:
        super().__init__(what)
        self.what = what
