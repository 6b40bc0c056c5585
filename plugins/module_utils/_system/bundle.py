# SPDX-License-Identifier: GPL-3.0-or-later
"""Packs some of the collection's host code into one file that Python runs, for use after a module has ended."""

import inspect
import io
import zipfile
from pathlib import PurePosixPath
from types import ModuleType
from typing import Iterable

PACKAGE = __name__.rpartition("._system.")[0]


def pack(modules: Iterable[ModuleType], main: str) -> bytes:
    """`main` is the program's text. The same sources give the same bytes."""
    sources = {"__main__.py": main}
    for module in modules:
        path = PurePosixPath(module.__name__.replace(".", "/") + ".py")
        sources.update({f"{package}/__init__.py": "" for package in list(path.parents)[:-1]})
        sources[str(path)] = inspect.getsource(module)
    bundle = io.BytesIO()
    with zipfile.ZipFile(bundle, "w") as archive:
        for name, source in sources.items():
            archive.writestr(zipfile.ZipInfo(name), source)
    return bundle.getvalue()
