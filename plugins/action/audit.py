# SPDX-License-Identifier: GPL-3.0-or-later
"""Judges hosts by their saved output, and saves their results on the controller."""

from pathlib import Path

from ..module_utils._base.shapes import Record
from ..modules.audit import DOCUMENTATION
from ..plugin_utils import _this_run
from ..plugin_utils._audit import fleet
from ..plugin_utils._calls.action import ControllerAction
from ..plugin_utils._errors import InputError
from ..plugin_utils._report import store, table


class ActionModule(ControllerAction):
    def act(self, arguments: Record) -> Record:
        options = self.documented_options(DOCUMENTATION)
        if not options["src"]:
            raise InputError("Name the folder to audit: -e zlinux_audit_dir=FOLDER for the playbook, or src.")
        folder, hosts = store.folder_of(options["dest"]), []
        for result in fleet.audit_all(Path(options["src"]).absolute(), folder):
            if keys := result.get("master_keys"):
                keys["group"] = options["master_key_group"]
            store.save_result(folder, {**result, "run": _this_run.run_id()})
            hosts.append({"name": result["name"], "status": result["status"]})
        return {"changed": False, "hosts": [host["name"] for host in hosts], **table.conclusion(hosts)}
