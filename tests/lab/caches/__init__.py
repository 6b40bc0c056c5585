"""Caches of work that every run repeats: compiling the code, packing the modules, and hashing PINs.

They more than halve the time of a test, and change no result. LAB_NO_CACHES=1 turns them off.
"""

import fcntl
import hashlib
import os
import platform
import shutil
import subprocess
from pathlib import Path

from .. import BUILD

PARTS = Path(__file__).parent
FOLDER = BUILD / "lab" / "caches"
ON_HOST = "/mnt/lab-caches"
PRELOAD = "/mnt/lab-preload"
# With OpenSSL 3's symbol version, a Python that brings an older OpenSSL does not call the preloaded function.
COMPILING = ("-std=gnu17", "-shared", "-fPIC", "-O2", "-Wl,--default-symver,-soname,OPENSSL_3.0.0")


def turn_off() -> None:
    """For a process that measures or shows the collection as users run it."""
    os.environ["LAB_NO_CACHES"] = "1"


def are_off() -> bool:
    return bool(os.environ.get("LAB_NO_CACHES"))


def empty() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)


def controller_environment(python_path: str = "") -> dict[str, str]:
    """`python_path` is what else the controller may import from."""
    if are_off():
        return {"PYTHONPATH": python_path}
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(PARTS / "python"), python_path])),
        "LAB_BYTECODE": str(_folder("controller")),
        "ANSIBLE_CALLBACK_PLUGINS": str(PARTS / "callbacks"),
        "LAB_PACKED_MODULES": str(_folder("modules")),
    }


def python_files(warm: bool) -> dict[str, Path]:
    """What a Debian host's Python gets, by its path there."""
    if are_off():
        return {}
    names = {"lab_bytecode.py": "sitecustomize.py", "lab_bytecode.pth": "lab_bytecode.pth"}
    if warm:
        names["usercustomize.py"] = "usercustomize.py"
    return {f"/usr/lib/python3/dist-packages/{name}": PARTS / "python" / source for name, source in names.items()}


def container_options(is_emulated: bool, slow_logins: bool, warm_python: bool) -> list[str]:
    """For a Debian host. With `slow_logins`, a login takes as long as on a real one."""
    if are_off():
        return []
    options = [f"--volume={source}:{path}:ro,z" for path, source in python_files(warm_python).items()]
    options.append(f"--volume={_folder('hosts')}:{ON_HOST}:z")
    if not slow_logins:
        built = _preload(is_emulated)
        options += [f"--volume={built}:{PRELOAD}:ro,z", f"--volume={built}/ld.so.preload:/etc/ld.so.preload:ro,z"]
    return options


def _preload(is_emulated: bool) -> Path:
    """The loader expands $LIB by architecture. An emulated host runs programs of two, and preloads its card too."""
    source = PARTS / "pbkdf2.c"
    folder = _folder(f"preload-{is_emulated:d}-{hashlib.sha256(source.read_bytes()).hexdigest()[:12]}")
    compilers = {platform.machine(): "cc", **({"s390x": "s390x-linux-gnu-gcc"} if is_emulated else {})}
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "ld.so.preload").exists():
            for machine, compiler in compilers.items():
                library = folder / f"lib/{machine}-linux-gnu/pbkdf2.so"
                library.parent.mkdir(parents=True, exist_ok=True)
                subprocess.run([compiler, *COMPILING, "-o", library, source], check=True)
            card = "/usr/$LIB/simulated-card.so\n" if is_emulated else ""
            (folder / "ld.so.preload").write_text(f"{card}{PRELOAD}/$LIB/pbkdf2.so\n")
    return folder


def _folder(name: str) -> Path:
    (FOLDER / name).mkdir(parents=True, exist_ok=True)
    return FOLDER / name
