"""The test suite's stages, and the runner behind `make test`."""

import os
import re

from .. import BUILD

RESULTS = BUILD / "results"


def setting(name: str, form: str) -> float | None:
    """A number in the environment. None if it is not set."""
    text = os.environ.get(name, "").strip()
    if text and not (re.fullmatch(form, text) and float(text)):
        raise SystemExit(f"{name} must be a number above 0, not {text!r}.")
    return float(text) if text else None
