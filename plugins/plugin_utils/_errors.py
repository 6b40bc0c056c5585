# SPDX-License-Identifier: GPL-3.0-or-later
"""Mistakes in what the user declared."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator

from ..module_utils._base.errors import HostError


class InputError(Exception):
    """Names the variable, the cause and the fix. It never holds a secret."""


def suggestion(word: str, known: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""


@contextlib.contextmanager
def at(where: str) -> Iterator[None]:
    try:
        yield
    except (HostError, InputError) as error:
        raise InputError(f"{where}: {error}") from None
