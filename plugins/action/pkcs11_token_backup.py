# SPDX-License-Identifier: GPL-3.0-or-later
"""Saves the host's encrypted archives on the controller, and prints their paths."""

from pathlib import Path
from urllib.parse import quote

from ansible.utils.display import Display

from ..module_utils._base import archives
from ..plugin_utils._report.store import write
from ..plugin_utils._rollout.actions import ChangeAction, Result


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        result, saved = self.call(arguments), {}
        for name, packed in result.get("archives", {}).items():
            archives.parse(packed["text"])
            file = f"{quote(self.host, safe='')}-{name}-{packed['name']}{archives.ENDING}"
            location = Path(arguments["dest"]).expanduser().absolute() / file
            write(location, packed["text"], mode=0o600)
            saved[name] = str(location)
            action = f"save the token {name} as {location} on the controller"
            result.update(changed=True, actions=[*result["actions"], action])
            self.note_changes([action])
            Display().display(f"{self.host}: the token {name} is saved as {location}")
        return {**result, "archives": saved}
