"""The folder layout and the environment that ansible-test needs."""

import os
import re
import shutil
import sys
from pathlib import Path

from . import CHECKOUT

# What the tarball leaves out has ruff and yamllint.
SANITY = ("ansible-test", "sanity", "--color=no", "--exclude=tests/", "--exclude=molecule/", "--exclude=benchmarks/")
# ansible-test gives its virtual environments pip through a script from its own server, unless its cache has one.
# This one gets pip where every other tool comes from, so the tests also run where only a package index is reachable.
BOOTSTRAP = """\
import subprocess, sys
subprocess.run([sys.executable, "-m", "ensurepip"], check=True, stdout=subprocess.DEVNULL)
subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *[w for w in sys.argv if "==" in w]], check=True)
"""


def copy_collection(folder: Path) -> Path:
    """ansible-test needs real files in a collection's layout, outside any folder that git ignores."""
    copy = folder / "ansible_collections" / "zlinux" / "crypto"
    shutil.copytree(
        CHECKOUT, copy, ignore=shutil.ignore_patterns(".*", "build", "zlinux-re*", "zlinux-assumptions", "__pycache__")
    )
    return copy


def environment(prefix: Path = Path(sys.prefix)) -> dict[str, str]:
    """Gives ansible-test a home folder under `prefix`, with links to the user's pip settings."""
    home = prefix / "ansible-test-home"
    cache = home / ".ansible" / "test" / "cache"
    cache.mkdir(parents=True, exist_ok=True)
    source = next(prefix.glob("lib*/python3*/site-packages/ansible_test/_internal/python_requirements.py")).read_text()
    for version in re.findall(r"pip='([0-9.]+)'", source):
        (cache / f"get_pip_{version.replace('.', '_')}.py").write_text(BOOTSTRAP)
    for settings in (".config", ".pip"):
        if not (home / settings).is_symlink():
            (home / settings).symlink_to(Path.home() / settings)
    inherited = {
        key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "ANSIBLE_COLLECTIONS_PATH")
    }
    return {**inherited, "HOME": str(home)}
