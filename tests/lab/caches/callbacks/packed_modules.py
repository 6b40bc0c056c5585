"""Hands the modules that one run has packed to the next, for as long as the collection's files stay the same."""

import contextlib
import hashlib
import importlib
import os
import shutil
from pathlib import Path

from ansible import constants
from ansible.plugins.callback import CallbackBase
from ansible.release import __version__

KEPT = ("ansible_collections.zlinux.crypto.", "ansible.modules.")


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "packed_modules"

    def v2_playbook_on_start(self, _playbook: object) -> None:
        self._of_run = Path(constants.DEFAULT_LOCAL_TMP, "ansiballz_cache")
        self._kept = Path(os.environ["LAB_PACKED_MODULES"], _state_of_the_code())
        self._of_run.mkdir(exist_ok=True)
        self._kept.mkdir(exist_ok=True)
        for name in _modules_in(self._kept) - _modules_in(self._of_run):
            (self._of_run / name).symlink_to(self._kept / name)

    def v2_playbook_on_stats(self, _stats: object) -> None:
        for name in _modules_in(self._of_run) - _modules_in(self._kept):
            Path(shutil.copy(self._of_run / name, self._kept / f"draft-{os.getpid()}")).rename(self._kept / name)


def _modules_in(folder: Path) -> set[str]:
    return {name for name in os.listdir(folder) if name.startswith(KEPT) and not name.endswith((".lock", "-part"))}


def _state_of_the_code() -> str:
    digest = hashlib.sha256(__version__.encode())
    with contextlib.suppress(ImportError):
        plugins = importlib.import_module("ansible_collections.zlinux.crypto.plugins").__path__[0]
        for part in ("modules", "module_utils"):
            for path in sorted(Path(plugins, part).rglob("*.py")):
                digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()
