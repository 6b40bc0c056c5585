# SPDX-License-Identifier: GPL-3.0-or-later
"""How a server checks edited files before any of them is replaced."""

from ...module_utils._base import site_files
from ...module_utils._base.shapes import Record
from ...module_utils._base.virtual_hosts import Edit
from ...module_utils._keys.certificates import installed
from .line_edits import at, edit, is_ours, written


def main_config(role: str, server: Record, targets: set[str], without: str | None = None) -> Record:
    """The option of that name: each include on the way to the `targets` names its files one by one.

    Files that name the service's own files are targets too, since those may be missing or damaged until the swap.
    """
    lines = (each for host in server["tls_hosts"] for each in (*written(host), *host["inherited"]))
    naming = {each["path"]: each for each in lines if is_ours(each["text"]) and installed.FOLDER not in each["text"]}
    naming = {path: each for path, each in naming.items() if not site_files.is_one(path)}
    # An edit that changes nothing gives its file a candidate.
    edits: dict[tuple[str, int], Edit] = {
        (path, -1): {**edit(each, []), "start": 0, "end": 0} for path, each in naming.items()
    }
    targets = targets | set(naming)
    while found := [each for each in server["includes"] if targets & set(each["files"]) and at(each) not in edits]:
        for each in found:
            files = [path for path in each["files"] if path != without]
            edits[at(each)] = edit(each, [site_files.include_line(role, f'"{path}"') for path in files])
        targets = targets | {each["path"] for each in found}
    return {"path": server["main"], "edits": list(edits.values())}
