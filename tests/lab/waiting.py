"""Waiting for a condition, which unlike a fixed pause holds on a busy machine too."""

import time
from collections.abc import Callable

PATIENCE_SECONDS = 180


def eventually(read: Callable[[], object], wanted: object = True) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (seen := read()) != wanted:
        if time.monotonic() > deadline:
            raise AssertionError(f"After {PATIENCE_SECONDS} seconds it is {seen!r}, and not {wanted!r}.")
        time.sleep(0.3)
