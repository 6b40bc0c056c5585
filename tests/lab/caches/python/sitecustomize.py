"""Keeps the bytecode of imported files under the hash of their source, on the controller and on hosts.

Ansible's loader of collections and Python's loader of zip files both compile each file at every start.
"""

import _imp
import builtins
import gc
import marshal
import os
import sys

FOLDER = os.environ.get("LAB_BYTECODE", "/opt/lab-caches")
real_compile = builtins.compile


def compile(
    source: object, filename: str, mode: str, flags: int = 0, dont_inherit: bool = False, *more: int, **named: int
) -> object:
    is_import = mode == "exec" and dont_inherit and not flags and isinstance(source, bytes)
    if not is_import:
        return real_compile(source, filename, mode, flags, dont_inherit, *more, **named)
    import hashlib

    path = os.path.join(FOLDER, f"{hashlib.sha256(source).hexdigest()}.{sys.implementation.cache_tag}")
    try:
        with open(path, "rb") as stream:
            code = marshal.loads(stream.read())
    except OSError:
        code = real_compile(source, filename, mode, flags, dont_inherit, *more, **named)
        _keep(marshal.dumps(code), path)
    _imp._fix_co_filename(code, filename)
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


builtins.compile = compile
# Most of these processes live for a second, and would spend a tenth of it looking for cycles among their imports.
gc.set_threshold(200_000)
