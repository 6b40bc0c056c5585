"""Imported by a .pth file, it makes a file once a given function has slept for a while."""

import itertools
import pathlib
import sys

SLEEPS = 20


def watch(function: str, note: str) -> None:
    sleeps = itertools.count(1)

    def count(event: str, _details: object) -> None:
        if event == "time.sleep" and sys._getframe(1).f_code.co_name == function and next(sleeps) == SLEEPS:
            pathlib.Path(note).touch()

    sys.addaudithook(count)
