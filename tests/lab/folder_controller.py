# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the action plugins in this process, against a `FolderHost`, from a folder of their own."""

import importlib
import json
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pytest
from ansible import constants
from ansible.errors import AnsibleConnectionFailure
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.loader import lookup_loader
from ansible.template import Templar
from ansible.utils.display import Display

from ansible_collections.zlinux.crypto.plugins.lookup import resolved
from ansible_collections.zlinux.crypto.plugins.module_utils._base.shapes import Record
from ansible_collections.zlinux.crypto.plugins.plugin_utils import _this_run
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.resolver import Inventory
from ansible_collections.zlinux.crypto.plugins.plugin_utils._inventory.variables import inventory_of

from .folder_host import PLUGINS, FolderHost


class Lookup(resolved.LookupModule):
    """Only Ansible's loader, which would take over this process's imports, can read a plugin's options."""

    def set_options(self, direct: Record) -> None:
        self._given = direct

    def get_option(self, name: str) -> Any:
        return self._given.get(name)


class FolderController:
    def __init__(self, folder: Path, host: FolderHost, patch: pytest.MonkeyPatch) -> None:
        self.project, self.host, self.name = folder / "project", host, "web1"
        self.variables: Record = {}
        self.others: dict[str, Record] = {}  # the variables of the inventory's other hosts
        self.play: list[str] = []  # the hosts of the play, if they are not just this one
        self.warnings: list[str] = []
        self.shown: list[str] = []
        self.check_mode, self.is_reachable = False, True
        for each in (self.project, folder / "tmp"):
            each.mkdir(parents=True)
        patch.chdir(self.project)
        patch.setenv("HOME", str(folder / "home"))
        patch.setattr(constants, "DEFAULT_LOCAL_TMP", str(folder / "tmp"))
        patch.setattr(_this_run, "_controller", lambda: "controller")
        patch.setattr(Display, "warning", lambda _self, text, **_more: self.warnings.append(text))
        patch.setattr(Display, "display", lambda _self, text, **_more: self.shown.append(text))
        patch.delenv("AWX_ISOLATED_DATA_DIR", raising=False)
        patch.setattr(lookup_loader, "get", lambda _name, **more: Lookup(**more))

    def task(self, action: str, arguments: Record | None = None, delegate_to: str | None = None) -> Record:
        variables, loader = self._task_variables(), DataLoader()
        task = SimpleNamespace(action=f"zlinux.crypto.{action}", args=arguments or {}, delegate_to=delegate_to)
        task.check_mode, task.async_val = self.check_mode, 0
        connection = SimpleNamespace(transport="local", _shell=SimpleNamespace(tmpdir="unused"))
        own = f"{PLUGINS}.action.{action}"
        plugin = importlib.import_module(own if find_spec(own) else f"{PLUGINS}.action.host_module").ActionModule
        running = plugin(task, connection, None, loader, Templar(loader, variables), None)

        def execute(module: str | None, options: Record, **_more: Any) -> Record:
            if not self.is_reachable:
                raise AnsibleConnectionFailure("No route to host.")
            return self.host.module((module or task.action).removeprefix("zlinux.crypto."), options, self.check_mode)

        running._execute_module, running._low_level_execute_command = execute, lambda *_words, **_more: None
        return dict(json.loads(json.dumps(running.run(task_vars=variables))))

    @property
    def inventory(self) -> Inventory:
        variables, loader = self._task_variables(), DataLoader()
        return inventory_of(variables, Templar(loader, variables), loader)

    def turn_to(self, name: str) -> None:
        """Makes one of the `others` the host that tasks run on. Each host's files wait in a folder of its own."""
        if name != self.name:
            root = self.host.root
            root.rename(root.with_name(f"host-{self.name}"))
            root.with_name(f"host-{name}").mkdir(exist_ok=True)
            root.with_name(f"host-{name}").rename(root)
            self.others[self.name] = self.variables
            self.name, self.variables = name, self.others.pop(name)

    def end_run(self) -> None:
        """However it ended. The hosts' leases have expired by the next."""
        _this_run.end()
        for lease in self.host.root.parent.glob("host*/run/zlinux-crypto/lease.json"):
            lease.unlink()

    def _task_variables(self) -> Record:
        hosts = {self.name: self.variables, **self.others}
        return {
            **{"inventory_hostname": self.name, "inventory_dir": str(self.project), "ansible_play_batch": [self.name]},
            **{"groups": {"all": list(hosts)}, "hostvars": hosts, "ansible_delegated_vars": self.others},
            **{"ansible_play_hosts_all": self.play or [self.name], "ansible_play_hosts": self.play or [self.name]},
            **{"ansible_check_mode": self.check_mode, **self.variables},
        }
