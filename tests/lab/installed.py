"""The collection as a user has it: installed by ansible-galaxy, with nothing of the checkout in reach."""

import os
import subprocess
from pathlib import Path

from . import CHECKOUT, caches


def build(folder: Path) -> Path:
    _galaxy(folder, {}, "build", f"--output-path={folder}", str(CHECKOUT))
    return next(folder.glob("zlinux-crypto-*.tar.gz"))


def install(source: Path | str, folder: Path, controller: dict[str, str] | None = None) -> dict[str, str]:
    """Returns the variables for a run that finds this copy alone. `controller` are a toolbox's."""
    variables = {
        **(controller or {}),
        "ANSIBLE_HOME": str(folder / "home"),
        "ANSIBLE_COLLECTIONS_PATH": str(folder / "collections"),
        "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false",
        **caches.controller_environment(),
    }
    _galaxy(folder, variables, "install", "--offline", str(source))
    return variables


def _galaxy(folder: Path, variables: dict[str, str], *words: str) -> None:
    command = ["ansible-galaxy", "collection", *words]
    subprocess.run(command, cwd=folder, env={**os.environ, **variables}, stdin=subprocess.DEVNULL, check=True)
