"""The lab itself."""

import os
import shutil
import subprocess
import sys

import pytest

from lab import CHECKOUT, images
from lab.podman import podman

# A recipe that no run has built, small enough to be quick.
START = """
import sys
from lab import hosts, images
images.RECIPES["race"] = images.Recipe("trixie", "hostname # " + sys.argv[1], parent="debian13")
try:
    hosts.start_all({"race-1": "race", "race-2": "race"})
finally:
    hosts.remove("race-1", "race-2")
"""


@pytest.mark.slow
def test_two_checkouts_start_two_hosts_each_of_an_image_that_is_not_built(tmp_path):
    images.ensure("debian13")
    started = []
    for checkout in (tmp_path / "one", tmp_path / "other"):
        shutil.copytree(CHECKOUT / "tests/lab", checkout / "tests/lab")
        environment = {**os.environ, "PYTHONPATH": str(checkout / "tests")}
        command = [sys.executable, "-c", START, str(tmp_path)]
        started.append(subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True))
    said = "".join(process.communicate()[0] for process in started)
    built = [name for name in podman("images", "--format={{.Repository}}:{{.Tag}}").split() if ":race-" in name]
    podman("rmi", *built)
    assert ([process.returncode for process in started], said.count("Building the image race")) == ([0, 0], 1)
