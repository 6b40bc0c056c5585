"""Savings on work that every run repeats: loading the code, packing the modules, hashing PINs, and generating units.

They more than halve the time of a test. LAB_NO_CACHES=1 turns them off.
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
# No unit that matters comes from a generator. Python compiles the hooks now, so that no test sees that write.
AT_START = """
mkdir -p /run/systemd/system-generators; cd /usr/lib/systemd/system-generators
for name in *; do ln -sf /dev/null /run/systemd/system-generators/$name; done
python3 -c ''
"""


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
    return options if slow_logins else options + _preload(is_emulated)


def pbkdf2_library(machine: str) -> Path:
    """Below the folder that the loader's $LIB stands for on that machine."""
    source = PARTS / "pbkdf2.c"
    folder = _folder(f"preload-{hashlib.sha256(source.read_bytes()).hexdigest()[:12]}/lib/{machine}-linux-gnu")
    compiler = "cc" if machine == platform.machine() else f"{machine}-linux-gnu-gcc"
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "pbkdf2.so").exists():
            subprocess.run([compiler, *COMPILING, "-o", folder / "pbkdf2.so", source], check=True)
    return folder / "pbkdf2.so"


def _preload(is_emulated: bool) -> list[str]:
    """An emulated host runs programs of two architectures, and preloads its card too."""
    libraries = [pbkdf2_library(machine) for machine in (platform.machine(), *["s390x"] * is_emulated)]
    listing = PARTS / ("emulated.preload" if is_emulated else "native.preload")
    return [f"--volume={libraries[0].parents[2]}:{PRELOAD}:ro,z", f"--volume={listing}:/etc/ld.so.preload:ro,z"]


def _folder(name: str) -> Path:
    (FOLDER / name).mkdir(parents=True, exist_ok=True)
    return FOLDER / name
