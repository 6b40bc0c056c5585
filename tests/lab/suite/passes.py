"""Which stages of the last command have passed, and on what."""

import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Sequence

from .. import CHECKOUT
from . import RESULTS

STEERING = ("LAB_", "ZLINUX_", "PYTEST_ADDOPTS", "ANSIBLE_")
# They change how a run is scheduled, and not what it tests.
SCHEDULING = ("LAB_JOBS", "LAB_STAGE_MINUTES")


def conditions(marks: str) -> str:
    """A hash of the files that git tracks or would add, of the Python, and of all that chooses or steers tests."""
    variables = sorted(name for name in os.environ if name.startswith(STEERING) and name not in SCHEDULING)
    digest = hashlib.sha256(repr([sys.version, marks, [(name, os.environ[name]) for name in variables]]).encode())
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.run(listing, cwd=CHECKOUT, stdout=subprocess.PIPE, check=True).stdout.split(b"\0")
    for name in sorted(set(names)):
        path = CHECKOUT / os.fsdecode(name)
        if path.is_file():
            digest.update(b"%s\0%d\0%s" % (name, os.access(path, os.X_OK), hashlib.sha256(path.read_bytes()).digest()))
    return digest.hexdigest()


def keep_command(words: Sequence[str]) -> None:
    RESULTS.mkdir(parents=True, exist_ok=True)
    (RESULTS / "command.json").write_text(json.dumps(words))


def last_command() -> list[str]:
    if not (RESULTS / "command.json").exists():
        raise SystemExit("There is no earlier run to repeat. Run make test or make test-all first.")
    return list(json.loads((RESULTS / "command.json").read_text()))


def has_passed(stage: str, under: str) -> bool:
    record = RESULTS / f"{stage}.passed"
    return record.exists() and record.read_text() == under


def record(stage: str, under: str | None) -> None:
    """None says that it has not passed."""
    location = RESULTS / f"{stage}.passed"
    if under:
        location.write_text(under)
    else:
        location.unlink(missing_ok=True)
