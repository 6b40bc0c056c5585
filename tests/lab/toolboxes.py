"""Tools that cannot share .venv with the others. Each is installed at its first use, in a folder of its own."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from . import caches

# Beside the tools, so that they outlive `make clean` as the images do.
FOLDER = Path(sys.prefix, "toolboxes")


@dataclass(frozen=True)
class Toolbox:
    conda: tuple[str, ...] = ()  # from conda-forge; without any, it is a virtual environment of this Python
    pip: tuple[str, ...] = ()


TOOLBOXES = {
    "oldest-core": Toolbox(("python=3.10", "pip"), ("ansible-core==2.16.20", "cryptography==50.0.2")),
    "newest-core": Toolbox(("python=3.13", "pip"), ("ansible-core==2.22.0", "cryptography==50.0.2")),
    "python3.6": Toolbox(("python=3.6",)),
    "actionlint": Toolbox(("actionlint=1.7",)),
    # It needs an older cryptography than .venv has.
    "sslyze": Toolbox(pip=("sslyze==6.3.1",)),
    # It needs an older ansible-lint than .venv has.
    "galaxy-importer": Toolbox(pip=("galaxy-importer==0.4.44",)),
}


def ensure(name: str) -> Path:
    """Returns the folder that has its `bin`. Skips the test if it needs micromamba, and that is missing."""
    toolbox = TOOLBOXES[name]
    folder = FOLDER / f"{name}-{hashlib.sha256(repr(toolbox).encode()).hexdigest()[:8]}"
    FOLDER.mkdir(exist_ok=True)
    with open(FOLDER / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            _install(name, toolbox, folder)
            (folder / "installed").touch()
    return folder


def environment(name: str) -> dict[str, str]:
    """The variables under which its programs are found first, and do not import the checkout's collection."""
    return {"PATH": f"{ensure(name) / 'bin'}{os.pathsep}{os.environ['PATH']}", **caches.controller_environment()}


def _install(name: str, toolbox: Toolbox, folder: Path) -> None:
    if not toolbox.conda:
        _run(sys.executable, "-m", "venv", str(folder))
    elif shutil.which("micromamba"):
        channel = ("--override-channels", "--channel=conda-forge")
        _run("micromamba", "create", "--yes", "--quiet", f"--prefix={folder}", *channel, *toolbox.conda)
    else:
        pytest.skip(f"{name} comes from conda-forge, and micromamba is not installed")
    if toolbox.pip:
        _run(str(folder / "bin" / "python"), "-m", "pip", "install", "--quiet", *toolbox.pip)


def _run(*words: str) -> None:
    subprocess.run(words, check=True, stdin=subprocess.DEVNULL, env={**os.environ, "PYTHONPATH": ""})
