# SPDX-License-Identifier: GPL-3.0-or-later
"""Shows a host's checks, and saves them as an archive on the controller."""

import json
import zipfile
from pathlib import Path
from urllib.parse import quote

from ansible.release import __version__ as core_version

from ..module_utils._base.shapes import Record
from ..module_utils._ledger.records import now
from ..plugin_utils import _terminal
from ..plugin_utils._ansible import show
from ..plugin_utils._calls.action import Action
from ..plugin_utils._declared import roles
from ..plugin_utils._errors import InputError
from ..plugin_utils._services.service import for_host


class ActionModule(Action):
    def act(self, arguments: Record) -> Record:
        folder = arguments.pop("dest", None)
        described = [role.description for role in roles.SERVICES.values()]
        servers = [{"platforms": each["platforms"]} for each in described if "platforms" in each]
        result = self.execute({**arguments, "servers": servers, "description": for_host(roles.SERVICES["apache"])})
        if folder and not result.get("failed"):
            bundle = Path(folder).expanduser().absolute() / f"{quote(self.host, safe='')}.zip"
            try:
                save(bundle, result)
            except OSError as error:
                raise InputError(f"The bundle cannot be written: {error}") from None
            show(f"\n{self.host}\n{listing(result['checks'])}\nBundle: {bundle}\n")
            result["bundle"] = str(bundle)
        return result


def listing(checks: list[Record]) -> str:
    lines = []
    for check in checks:
        if check["status"] in ("differs", "noted"):
            status = check["status"].replace("differs", "DIFFERS")
            lines += [f"{status:8} {check['name']}", *(f"           {detail}" for detail in check["details"])]
        else:
            lines.append(f"{check['status']:8} {': '.join([check['name'], *check['details']])}")
    return _terminal.joined(lines) + "\n"


def save(bundle: Path, result: Record) -> None:
    commands = {
        name: {key: each[key] for key in ("command", "status", "stderr")} for name, each in result["outputs"].items()
    }
    summary = {"generated": now(), "ansible_core": core_version, "system": result["system"], "commands": commands}
    bundle.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(bundle, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("checks.txt", listing(result["checks"]))
        archive.writestr("summary.json", json.dumps({**summary, "checks": result["checks"]}, indent=1) + "\n")
        for name, output in result["outputs"].items():
            archive.writestr(f"outputs/{quote(name, safe='')}.txt", output["text"])
