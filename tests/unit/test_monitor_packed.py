"""The monitor as the one file that a host runs."""

import subprocess
import sys

from ansible_collections.zlinux.crypto.plugins.module_utils._jobs.monitor import program
from ansible_collections.zlinux.crypto.plugins.module_utils._system import bundle


def test_program_runs_without_ansible_and_is_reproducible(tmp_path):
    (tmp_path / "monitor.pyz").write_bytes(bundle.program(program))
    done = subprocess.run([sys.executable, "-I", "-S", tmp_path / "monitor.pyz", "-h"], capture_output=True, check=True)
    assert done.stdout.startswith(b"Usage: zlinux-crypto check")
    assert bundle.program(program) == (tmp_path / "monitor.pyz").read_bytes()
