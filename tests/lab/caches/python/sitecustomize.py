"""Keeps the bytecode of imported files under the hash of their source, on the controller and on hosts.

Ansible's loader of collections and Python's loader of zip files both compile each file at every start.
"""

import _imp
import builtins
import gc
import marshal
import os
import sys

TYPE_CHECKING = False  # importing typing would cost each Python process more than this saves it
if TYPE_CHECKING:
    from typing import Any

FOLDER = os.environ.get("LAB_BYTECODE", "/mnt/lab-caches")
real_compile: "Any" = builtins.compile


def compile(source: "Any", filename: str, mode: str, *more: "Any", **named: "Any") -> "Any":
    is_import = mode == "exec" and isinstance(source, bytes) and named.get("dont_inherit") and not named.get("flags")
    if more or not is_import:
        return real_compile(source, filename, mode, *more, **named)
    # hashlib would load OpenSSL into a process that may have to do without.
    path = f"{FOLDER}/{_imp.source_hash(0, source).hex()}-{len(source)}.{sys.implementation.cache_tag}"
    try:
        with open(path, "rb") as stream:
            code = marshal.loads(stream.read())
    except OSError:
        code = real_compile(source, filename, mode, **named)
        _keep(marshal.dumps(code), path)
    _imp._fix_co_filename(code, filename)  # type: ignore[attr-defined]
    return code


def _keep(bytecode: bytes, path: str) -> None:
    """By a link, since the fault tests count a module's renames."""
    draft = f"{path}.{os.urandom(8).hex()}"
    try:
        with open(draft, "wb") as stream:
            stream.write(bytecode)
        try:
            os.link(draft, path)
        finally:
            os.unlink(draft)
    except OSError:
        pass  # another process was quicker, or this one is a service's and may not write here


builtins.compile = compile  # type: ignore[assignment]
# Most of these processes live for a second, and would spend a tenth of it looking for cycles among their imports.
gc.set_threshold(200_000)
