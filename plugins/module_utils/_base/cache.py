# SPDX-License-Identifier: GPL-3.0-or-later
"""One look at the host, in which each costly source is read once however many readers want it."""

import contextlib
import functools
from typing import Any, Callable, Dict, Iterator, List, TypeVar, cast

Reader = TypeVar("Reader", bound=Callable[..., Any])

_LOOKS: List[Dict[object, Any]] = []


@contextlib.contextmanager
def one_look() -> Iterator[None]:
    """Nothing may be changed inside it."""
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
