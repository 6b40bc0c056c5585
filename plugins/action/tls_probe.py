# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the probe, then gives the suites their IANA names."""

from ..plugin_utils._ciphers import catalogue
from ..plugin_utils._rollout.actions import Action, Result


class ActionModule(Action):
    def act(self, arguments: Result) -> Result:
        result = self.execute(arguments)
        catalogue.name_suites(result.get("endpoints", []))
        return result
