# SPDX-License-Identifier: GPL-3.0-or-later
"""What a task asks the steps to do on a host. It travels as a task's argument, and comes back in its result."""

from dataclasses import dataclass, field

from ...module_utils._base.shapes import Record


@dataclass
class Work:
    parts: list[str]  # roles, and the parts of playbooks in `table.py`
    takes_baseline: bool = False  # the host is verified before its first change
    recovers_cards: bool = False  # before verification, services that an outage left on the CPUs are brought back
    waits_for: str | None = None  # what kept the first part from going on

    renewing: list[str] = field(default_factory=list)  # the certificates that the part `renewal` looks at
    stolen_keys: list[str] = field(default_factory=list)
    ordered: list[str] = field(default_factory=list)  # the certificates that a CA was asked for
    replies: dict[str, str] = field(default_factory=dict)  # what it issued, by certificate
    peers: list[Record] | None = None  # the results of reading the certificates of trusted hosts

    variables: Record = field(default_factory=dict)  # for the roles that have run, such as zlinux_apache_result
