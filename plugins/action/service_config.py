# SPDX-License-Identifier: GPL-3.0-or-later
"""Spares the host a call where the survey has found these very options converged."""

from __future__ import annotations

from ..module_utils._engine.service_replay import digest
from ..plugin_utils._inventory.variables import plain
from ..plugin_utils._rollout import this_run
from ..plugin_utils._rollout.actions import Result, ServiceAction


class ActionModule(ServiceAction):
    def act(self, arguments: Result) -> Result:
        surveyed = this_run.has("answer-service_config", self.host)
        kept = self.kept_answer("service_config", {"digest": digest(plain(arguments))}) if surveyed else None
        return kept or super().act(arguments)
