# SPDX-License-Identifier: GPL-3.0-or-later
"""Mistakes in what the user declared."""

import contextlib
import difflib
from collections.abc import Callable, Iterable, Iterator

from ..module_utils._base.errors import HostError


class InputError(Exception):
    """Each of its `args` is one mistake, with the variable, the cause and the fix. None ever holds a secret."""

    def __str__(self) -> str:
        return "\n".join(dict.fromkeys(self.args))


def suggestion(word: str, known: Iterable[str]) -> str:
    return f" Did you mean {meant}?" if (meant := nearest(word, known)) else ""


def nearest(word: str, known: Iterable[str]) -> str | None:
    return next(iter(difflib.get_close_matches(word, list(known), n=1)), None)


@contextlib.contextmanager
def at(where: str) -> Iterator[None]:
    """Prefixes each mistake with `where`, unless it already starts with the name of its own variable."""
    try:
        yield
    except (HostError, InputError) as error:
        mistakes = error.args if isinstance(error, InputError) else [str(error)]
        raise InputError(*(each if each.startswith("zlinux_") else f"{where}: {each}" for each in mistakes)) from None


def mistakes_of(*checks: Callable[[], object]) -> list[str]:
    found: list[str] = []
    for check in checks:
        try:
            check()
        except InputError as error:
            found += error.args
        except HostError as error:
            found.append(str(error))
    return list(dict.fromkeys(found))


def require_all(*checks: Callable[[], object]) -> None:
    """Runs every check and raises all their mistakes together, so that one run shows them all."""
    if found := mistakes_of(*checks):
        raise InputError(*found)
