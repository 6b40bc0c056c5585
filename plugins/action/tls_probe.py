# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the probe, then gives the suites their IANA names."""

from ..module_utils._base.shapes import Record
from ..plugin_utils._calls.action import Action
from ..plugin_utils._ciphers import catalogue


class ActionModule(Action):
    def act(self, arguments: Record) -> Record:
        result = self.execute(arguments)
        catalogue.name_suites(result.get("endpoints", []))
        return result
