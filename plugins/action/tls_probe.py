# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the probe, then gives the suites their IANA names. The catalogue stays on the controller."""

import contextlib

from ..plugin_utils._ciphers import catalogue
from ..plugin_utils._errors import InputError
from ..plugin_utils._rollout.actions import Action, Result


class ActionModule(Action):
    def act(self, arguments: Result) -> Result:
        result = self.execute(arguments)
        for endpoint in result.get("endpoints", []):
            for protocol, codes in (endpoint["suites"] or {}).items():
                endpoint["suites"][protocol] = [catalogue.iana_name(code) for code in codes]
            with contextlib.suppress(InputError):
                endpoint["suite"] = catalogue.find(endpoint["suite"]).iana
        return result
