# SPDX-License-Identifier: GPL-3.0-or-later
"""Sends the secrets of the chosen tokens alone, and notes a host that does not serve from its restored token yet."""

from ansible.utils.display import Display

from ..plugin_utils._errors import at
from ..plugin_utils._inventory import backups
from ..plugin_utils._inventory.secrets import PINS, with_pins
from ..plugin_utils._inventory.variables import plain
from ..plugin_utils._rollout import this_run
from ..plugin_utils._rollout.actions import ChangeAction, Result, listed_tokens


class ActionModule(ChangeAction):
    def act(self, arguments: Result) -> Result:
        tokens, password, keys = listed_tokens(arguments), arguments.pop("password", None), {}
        chosen, texts = arguments.get("backups") or {}, arguments.get("archives") or {}
        for token in (each for each in tokens if each["name"] in chosen and each["name"] in texts):
            with at(f"The archive for the token {token['name']}"):
                keys[token["name"]] = backups.keys(texts[token["name"]], token, password and str(password)).as_option()
        tokens = [each if each["name"] in chosen else with_pins(each) for each in tokens]
        certificates = [_without_pin(each) for each in plain(arguments.get("certificates") or [])]
        result = self.call({**arguments, "tokens": tokens, "certificates": certificates, "archive_keys": keys})
        if result.get("needs_site") and not self._task.check_mode:
            this_run.note("awaits-site", self.host, [])
            Display().display(f"{self.host}: the token is restored. Run zlinux.crypto.site to serve from it.")
        return result


def _without_pin(certificate: Result) -> Result:
    token = {key: value for key, value in (certificate.get("token") or {}).items() if key not in PINS}
    return {**certificate, "token": token} if token else certificate
