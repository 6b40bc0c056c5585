# SPDX-License-Identifier: GPL-3.0-or-later
"""Caches in which each costly source is read only once, for as long as the host does not change."""

import contextlib
import functools
from typing import Any, Callable, Dict, Iterator, List, Optional, TypeVar, cast

Reader = TypeVar("Reader", bound=Callable[..., Any])

# The innermost one is in use. None stands for a shared one that is paused.
_CACHES: List[Optional[Dict[object, Any]]] = []
_SHARED_AT: List[int] = []
_PER_CALL: List[Any] = []


@contextlib.contextmanager
def cached_reads(inherit: bool = False) -> Iterator[None]:
    """Caches the reads inside it. Only a token may be changed there, which empties the cache.

    The cache starts empty. With `inherit`, one that is already in use is kept.
    """
    outer = _CACHES[-1] if inherit and _CACHES else None
    _CACHES.append({} if outer is None else outer)
    try:
        yield
    finally:
        _CACHES.pop()


@contextlib.contextmanager
def shared_reads() -> Iterator[None]:
    """Caches reads across the steps of a call. Whoever changes the host calls `pause_sharing` first."""
    _SHARED_AT.append(len(_CACHES))
    try:
        with cached_reads():
            yield
    finally:
        _SHARED_AT.pop()


def pause_sharing() -> None:
    for position in _SHARED_AT:
        _CACHES[position] = None


def resume_sharing() -> None:
    for position in (each for each in _SHARED_AT if _CACHES[each] is None):
        _CACHES[position] = {}


def cached(read: Reader) -> Reader:
    """Caches a reader. Outside a cache every call reads, as counters and changes need."""

    @functools.wraps(read)
    def remembered(*arguments: object) -> Any:
        answers, question = _CACHES[-1] if _CACHES else None, (read, repr(arguments))
        if answers is None:
            return read(*arguments)
        if question not in answers:
            answers[question] = read(*arguments)
        return answers[question]

    return cast(Reader, remembered)


def forget(reader: Callable[..., Any]) -> None:
    """For a reader without arguments whose answer has just changed."""
    for answers in filter(None, _CACHES):
        answers.pop((getattr(reader, "__wrapped__", reader), repr(())), None)


def forget_all() -> None:
    for answers in filter(None, _CACHES):
        answers.clear()


def per_call(read: Reader) -> Reader:
    """Caches a reader of what only new packages or drivers can change, which ends a call."""
    _PER_CALL.append(functools.lru_cache(maxsize=None)(read))
    return cast(Reader, _PER_CALL[-1])


def start_call() -> None:
    """Under Mitogen, one Python runs many calls."""
    for each in _PER_CALL:
        each.cache_clear()
