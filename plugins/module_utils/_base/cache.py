# SPDX-License-Identifier: GPL-3.0-or-later
"""A cache for one read-only pass over the host (a "look"), in which each costly source is read only once."""

import contextlib
import functools
from typing import Any, Callable, Dict, Iterator, List, TypeVar, cast

Reader = TypeVar("Reader", bound=Callable[..., Any])

_LOOKS: List[Dict[object, Any]] = []


@contextlib.contextmanager
def one_look() -> Iterator[None]:
    """Only a token may be changed inside it, which makes it forget. Any other change would leave stale answers."""
    _LOOKS.append({})
    try:
        yield
    finally:
        _LOOKS.pop()


def once_per_look(read: Reader) -> Reader:
    """Outside a look every call reads, as counters and changes need."""

    @functools.wraps(read)
    def remembered(*arguments: object) -> Any:
        answers, question = _LOOKS[-1] if _LOOKS else {}, (read, repr(arguments))
        if question not in answers:
            answers[question] = read(*arguments)
        return answers[question]

    return cast(Reader, remembered)


def forget(reader: Callable[..., Any]) -> None:
    """For a reader without arguments whose answer has just changed."""
    for answers in _LOOKS:
        answers.pop((getattr(reader, "__wrapped__", reader), repr(())), None)


def forget_all() -> None:
    for answers in _LOOKS:
        answers.clear()
