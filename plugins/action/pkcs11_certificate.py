# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the module, then saves the certificate requests that it returns on the controller."""

from __future__ import annotations

from pathlib import Path
from urllib.parse import quote

from ..plugin_utils._actions import ChangeAction, Result
from ..plugin_utils._report.store import write


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        folder = arguments.pop("request_dir", None)
        result = super().act(arguments)
        for name, held in result.get("certificates", {}).items():
            if folder and held["request"]:
                location = Path(folder).expanduser().absolute() / f"{quote(self.host, safe='')}-{name}.csr"
                held["request_file"] = str(location)
                if not location.exists() or location.read_text() != held["request"]:
                    result["changed"] = True
                    result["actions"].append(f"save the request as {location} on the controller")
                    if not self._task.check_mode:
                        write(location, held["request"])
        return result
