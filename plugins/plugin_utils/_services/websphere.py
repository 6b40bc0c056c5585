# SPDX-License-Identifier: GPL-3.0-or-later
"""From the declared WebSphere servers to the options of their module."""

from __future__ import annotations

from ...module_utils._base.shapes import Record
from ...module_utils._services.java import runtime
from ...module_utils._services.websphere import profile, settings
from .jvm import KEYS, TEXT, Jvm
from .service import Call, Steps

FROM_POLICY = ("protocols", "suites")
OWN_KEYS = {
    **profile.OPTIONS,
    **{key: option for key, option in settings.OPTIONS.items() if key not in FROM_POLICY},
    "admin_user": TEXT,
    "admin_password": {"type": "raw"},
    "open_files": {"type": "int"},
}


class WebSphere(Jvm):
    keys = KEYS | OWN_KEYS

    def steps(self, peers: list[Record]) -> Steps:
        policy = self.inventory.rendered_policy("ibm_jsse", (yield self.cipher_calls))
        yield [self._change(entry, policy) for entry in self.entries]

    def _change(self, entry: Record, policy: Record) -> Call:
        # WebSphere keeps its own copy of the PIN. This one is for the guard.
        options = self.options(entry, {"path": runtime.path_of(entry["name"], "pin")})
        options |= {key: entry[key] for key in OWN_KEYS} | {key: policy[key] for key in FROM_POLICY}
        return self.call("websphere", **options)


SERVICE = WebSphere
