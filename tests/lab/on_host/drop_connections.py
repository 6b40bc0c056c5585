"""Imported by a .pth file, it kills sshd's sessions once, right after a module has written a given file."""

import os
import subprocess
import sys


def after(path: str, trigger: str) -> None:
    """`trigger` is that .pth file."""
    written = False

    def watch(event: str, details: tuple[object, ...]) -> None:
        nonlocal written
        if written:
            written = False
            os.unlink(trigger)
            subprocess.run(["pkill", "-KILL", "-x", "sshd-session"], check=True)
        elif event == "os.rename" and details[1] == path:
            written = os.path.exists(trigger)

    sys.addaudithook(watch)
