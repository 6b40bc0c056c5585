# SPDX-License-Identifier: GPL-3.0-or-later
"""Importing this halves the time that a host spends compiling the collection's code.

Ansible sends a module's code as a zip of sources. Python's importer compiles each of them twice: once to tell its file
name, and once to run it. Where the code does not come from a zip, as on the controller, this does nothing.
"""

import os
import sys
import zipimport


class Importer(zipimport.zipimporter):
    def get_filename(self, fullname: str) -> str:
        stem = os.path.join(self.archive, self.prefix, fullname.rpartition(".")[2])
        return os.path.join(stem, "__init__.py") if self.is_package(fullname) else stem + ".py"


def use_for(folder: str) -> None:
    """`folder` lies in a zip, and so do the folders below it."""

    def hook(path: str) -> Importer:
        if not path.startswith(folder):
            raise ImportError(path)
        return Importer(path)

    sys.path_hooks.insert(0, hook)
    for path in [each for each in sys.path_importer_cache if each.startswith(folder)]:
        del sys.path_importer_cache[path]


if isinstance(globals().get("__loader__"), zipimport.zipimporter):
    use_for(os.path.dirname(os.path.dirname(__file__)))
