# SPDX-License-Identifier: GPL-3.0-or-later
"""Packs the guard and the code that it shares with the modules into one file that Python runs."""

import inspect
import io
import zipfile
from pathlib import PurePosixPath

from ..._base import errors, shapes, stored
from ..._ledger import records, registry
from ..._system import accounts, commands, disk
from . import binding, constants, guard, pin_files, pins, process, token

PATH = "/usr/local/libexec/zlinux-crypto/pin-guard.pyz"
PACKAGE = "zlinux_crypto"
MODULES = (
    *(accounts, commands, errors, shapes, stored, disk, registry, records),
    *(binding, constants, guard, pin_files, pins, process, token),
)


def build() -> bytes:
    """The same sources give the same bytes, so a converged host stays unchanged."""
    sources = {"__main__.py": f"from {PACKAGE}._keys.pkcs11.guard import main\n\nraise SystemExit(main())\n"}
    for module in MODULES:
        path = PurePosixPath(PACKAGE, module.__name__.rpartition(".module_utils.")[2].replace(".", "/") + ".py")
        sources.update({f"{package}/__init__.py": "" for package in list(path.parents)[:-1]})
        sources[str(path)] = inspect.getsource(module)
    bundle = io.BytesIO()
    with zipfile.ZipFile(bundle, "w") as archive:
        for name, source in sources.items():
            archive.writestr(zipfile.ZipInfo(name), source)
    return bundle.getvalue()
