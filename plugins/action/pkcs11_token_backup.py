# SPDX-License-Identifier: GPL-3.0-or-later
"""Saves the host's encrypted archives on the controller, and prints their paths."""

import os
from pathlib import Path
from urllib.parse import quote

from ansible.utils.display import Display

from ..module_utils._base import archives
from ..plugin_utils._errors import InputError
from ..plugin_utils._inventory import backups
from ..plugin_utils._inventory.secrets import with_pins
from ..plugin_utils._report.store import write
from ..plugin_utils._rollout.actions import ChangeAction, Result, listed_tokens


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        tokens, password, keys = listed_tokens(arguments), arguments.pop("password", None), {}
        if arguments.get("dest") and tokens:
            backups.require_lasting(Path(arguments["dest"]))
        for token in tokens if arguments.get("dest") and not self._task.check_mode else []:
            secret = next(iter(archives.secrets_of(token, password and str(password))), None)
            if not secret:
                raise InputError(f"The archive of the token {token['name']} needs a `password`, or its `user_pin`.")
            keys[token["name"]] = archives.derive(secret, os.urandom(16).hex()).as_option()
        result, saved = self.call({**arguments, "tokens": list(map(with_pins, tokens)), "archive_keys": keys}), {}
        for name, packed in result.get("archives", {}).items():
            archives.parse(packed["text"])
            file = f"{quote(self.host, safe='')}-{name}-{packed['name']}{archives.ENDING}"
            location = Path(arguments["dest"]).expanduser().absolute() / file
            write(location, packed["text"], mode=0o600)
            saved[name] = str(location)
            action = f"save the token {name} as {location} on the controller"
            result.update(changed=True, actions=[*result["actions"], action])
            self.note_changes([action])
            self.note_changes([{"token": name, "file": str(location)}], "archives")
            Display().display(f"{self.host}: the token {name} is saved as {location}")
        return {**result, "archives": saved}
