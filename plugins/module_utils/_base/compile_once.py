# SPDX-License-Identifier: GPL-3.0-or-later
"""Importing this halves the time that a host spends compiling the collection's code.

Ansible sends a module's code as a zip of sources. Python's importer compiles each of them twice: once to tell its file
name, and once to run it. This affects the collection's own folders only, and does nothing unless they are in a zip.
"""

import os
import sys
import zipfile
import zipimport


class Importer(zipimport.zipimporter):
    def get_filename(self, fullname: str) -> str:
        stem = os.path.join(self.archive, self.prefix, fullname.rpartition(".")[2])
        return os.path.join(stem, "__init__.py") if self.is_package(fullname) else stem + ".py"


def use_for(archive: str, top: str) -> None:
    """Gives the folder `top` in the archive, and each folder below it, an `Importer`."""
    with zipfile.ZipFile(archive) as packed:
        folders = {os.path.dirname(os.path.join(archive, name)) for name in packed.namelist()}
    sys.path_importer_cache.update({each: Importer(each) for each in folders if (each + "/").startswith(top + "/")})


_LOADER = globals().get("__loader__")
if isinstance(_LOADER, zipimport.zipimporter):
    use_for(_LOADER.archive, os.path.dirname(os.path.dirname(__file__)))
