# SPDX-License-Identifier: GPL-3.0-or-later
"""Saves the requests, and puts the roles that have to follow in the form that the playbook loops over."""

from __future__ import annotations

from ..plugin_utils._rollout import schedule
from ..plugin_utils._rollout.actions import CertificateAction, Result


class ActionModule(CertificateAction):
    takes_consent = True

    def act(self, arguments: Result) -> Result:
        result = super().act(arguments)
        needed = [*result["roles"], "cipher_suites"] if result.get("roles") else []
        roles = [role for role in self.inventory.roles() if role in needed] if needed else []
        return {**result, "roles": roles, "role_sequence": schedule.role_sequence(roles)}
