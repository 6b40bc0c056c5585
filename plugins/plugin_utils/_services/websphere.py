# SPDX-License-Identifier: GPL-3.0-or-later
"""From the declared WebSphere servers to the options of their module."""

from ...module_utils._base.shapes import Record
from ...module_utils._services.java import runtime
from .._step import Step, Steps
from .jvm import Jvm


class WebSphere(Jvm):
    def steps(self, peers: list[Record]) -> Steps:
        policy = self.inventory.rendered_policy("ibm_jsse", (yield self.cipher_steps))
        return [self._change(entry, policy) for entry in self.entries]

    def _change(self, entry: Record, policy: Record) -> Step:
        # WebSphere keeps its own copy of the PIN. This one is for the guard.
        options = self.options(entry, {"path": runtime.path_of(entry["name"], "pin")})
        options |= {key: entry[key] for key in self.role.options("server")}
        options |= {key: policy[key] for key in ("protocols", "suites") if key in self.asked_of_tls}
        return self.change("websphere", entry, **options)
