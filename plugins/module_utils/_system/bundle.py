# SPDX-License-Identifier: GPL-3.0-or-later
"""Packs some of the collection's host code into one file that Python runs, for use after a module has ended."""

import glob
import importlib
import io
import os
import re
import shlex
import sys
import zipfile
from pathlib import PurePosixPath
from types import ModuleType
from typing import Any, Iterable, Iterator, List, cast

PACKAGE = __name__.rpartition("._system.")[0]
# Names that outlast an upgrade come first. The patterns are for a host that has neither.
PYTHONS = ("/usr/libexec/platform-python", "/usr/bin/python3", "/usr/bin/python3.[6-9]", "/usr/bin/python3.[1-9][0-9]")
# Only at the start of a line: what is imported for type checking alone is not needed.
OWN_IMPORT = re.compile(r"^from (\.[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def program(start: ModuleType) -> bytes:
    """Runs the module's `main`, and holds all of our code that it imports."""
    needed = [start]
    for module in needed:
        needed += [each for each in dict.fromkeys(_imported_by(module)) if each not in needed]
    return pack(needed, f"from {start.__name__} import main\n\nraise SystemExit(main())\n")


def pack(modules: Iterable[ModuleType], main: str) -> bytes:
    """`main` is the program's text. The same sources give the same bytes."""
    sources = {"__main__.py": main}
    for module in modules:
        path = PurePosixPath(module.__name__.replace(".", "/") + ".py")
        sources.update({f"{package}/__init__.py": "" for package in list(path.parents)[:-1]})
        sources[str(path)] = source_of(module)
    bundle = io.BytesIO()
    with zipfile.ZipFile(bundle, "w") as archive:
        for name, source in sources.items():
            archive.writestr(zipfile.ZipInfo(name), source)
    return bundle.getvalue()


def python() -> str:
    """The one that a program would run under now."""
    return [*_system_pythons(), sys.executable][0]


def pythons_for_sh() -> str:
    """The words for a loop that looks for one."""
    return " ".join(PYTHONS if _system_pythons() else (*PYTHONS, shlex.quote(sys.executable)))


def _system_pythons() -> List[str]:
    return [path for pattern in PYTHONS for path in sorted(glob.glob(pattern)) if os.access(path, os.X_OK)]


def source_of(module: ModuleType) -> str:
    """From its loader, since Ansible's payload has no files of its own on the host."""
    return str(cast(Any, module).__loader__.get_source(module.__name__))


def _imported_by(module: ModuleType) -> Iterator[ModuleType]:
    for origin, names in OWN_IMPORT.findall(source_of(module)):
        source = importlib.import_module(origin, module.__name__.rpartition(".")[0])
        if hasattr(source, "__path__"):
            yield from (
                importlib.import_module(f"{source.__name__}.{name}") for name in re.findall(r"(\w+)(?: as \w+)?", names)
            )
        else:
            yield source
