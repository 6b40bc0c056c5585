# SPDX-License-Identifier: GPL-3.0-or-later
"""The copies of a host's key that the controller has: in `import_key`, and in the archives of tokens."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from ...module_utils._base import archives
from ...module_utils._base.errors import HostError
from .. import _notes, _this_run
from .._inventory import backups
from .._inventory.resolver import Inventory


def copies_of(key: str, inventory: Inventory, host: str) -> Iterator[str]:
    for each in (it for it in _notes.certificates_of(host) if it["import_key"] == key):
        yield f"the file {inventory.certificate(each['name'])['import_key']} on the controller, in `import_key`"
    folder = backups.folder(inventory)
    for path, keys in _this_run.once(f"archives-in-{folder}", lambda: _listed(folder)).items():
        if keys and key in keys:
            yield f"the archive {path} on the controller"
        elif not keys and Path(path).name.startswith(quote(host, safe="") + "-"):
            yield f"perhaps the archive {path} on the controller, which does not list its keys"


def _listed(folder: Path) -> dict[str, list[str] | None]:
    found: dict[str, list[str] | None] = {}
    for path in sorted(folder.rglob("*" + archives.ENDING)):
        found[str(path)] = None
        with contextlib.suppress(HostError, OSError):
            found[str(path)] = archives.parse(path.read_text("utf-8-sig", "replace"))["token"].get("keys")
    return found
