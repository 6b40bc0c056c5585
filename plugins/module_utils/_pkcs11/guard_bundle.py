# SPDX-License-Identifier: GPL-3.0-or-later
"""Packs the guard and the code that it shares with the modules into one file that Python runs."""

import inspect
import io
import zipfile

from .. import _accounts, _commands, _errors, _files, _registry, _state
from . import binding, constants, guard, pin_files, pins, process, token

PATH = "/usr/local/libexec/zlinux-crypto/pin-guard.pyz"
PACKAGE = "zlinux_crypto"
MODULES = (
    *(_accounts, _commands, _errors, _files, _registry, _state),
    *(binding, constants, guard, pin_files, pins, process, token),
)


def build() -> bytes:
    """The same sources give the same bytes, so a converged host stays unchanged."""
    sources = {
        "__main__.py": f"from {PACKAGE}._pkcs11.guard import main\n\nraise SystemExit(main())\n",
        f"{PACKAGE}/__init__.py": "",
        f"{PACKAGE}/_pkcs11/__init__.py": "",
    }
    for module in MODULES:
        name = module.__name__.rpartition(".module_utils.")[2].replace(".", "/")
        sources[f"{PACKAGE}/{name}.py"] = inspect.getsource(module)
    bundle = io.BytesIO()
    with zipfile.ZipFile(bundle, "w") as archive:
        for name, source in sources.items():
            archive.writestr(zipfile.ZipInfo(name), source)
    return bundle.getvalue()
