# SPDX-License-Identifier: GPL-3.0-or-later
"""One check's use of a collection: what it read, and what it had to do without."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator

from ...module_utils._base.errors import ParseError
from ...module_utils._base.shapes import Record
from .collection import INPUTS, Collection, Output
from .folder import Absent, Unreadable
from .parsers import EXPLAINS_FAILURE, PARSERS


class Reading:
    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self.sources: list[str] = []
        self.gaps: list[str] = []
        self.problems: list[str] = []

    def need(
        self,
        kind: str,
        fits: Callable[[Record], object] = lambda _parsed: True,
        essence: Callable[[Record], object] = lambda parsed: parsed,
    ) -> Record:
        """The fullest of the outputs that fit. It is a gap if another differs from it in `essence`."""
        outputs = self.collection.outputs[kind]
        usable = list(self._usable(kind, outputs))
        fitting = sorted((each for each in usable if fits(each[1])), key=lambda each: -len(repr(each[1])))
        if not fitting and len(usable) < len(outputs):
            raise Absent("")  # the problems say why
        if not fitting:
            raise Absent(f"There is no saved {INPUTS[kind].title}." if outputs else self.collection.why_absent(kind))
        (origin, parsed), *others = fitting
        self.sources.append(origin)
        self.gaps += [
            f"{other} differs from {origin}, and was not used."
            for other, held in others
            if essence(held) != essence(parsed)
        ]
        return parsed

    def optional(self, kind: str, fits: Callable[[Record], object] = lambda _parsed: True) -> Record:
        """Empty if there is none."""
        with contextlib.suppress(Absent):
            return self.need(kind, fits)
        return {}

    @contextlib.contextmanager
    def part(self, what: str) -> Iterator[None]:
        """The check goes on without this part, and says so."""
        try:
            yield
        except Absent as error:
            self.gaps.append(f"Not checked: {what}. {error}".strip())
        except Unreadable as error:
            self.gaps.append(f"Not checked: {what}.")
            self.problems.append(str(error))

    def _usable(self, kind: str, outputs: list[Output]) -> Iterator[tuple[str, Record]]:
        for output in outputs:
            try:
                yield output.origin, _parse(kind, output)
            except (Absent, Unreadable) as error:
                self.problems.append(str(error))


def _parse(kind: str, output: Output) -> Record:
    text = output.read()
    if output.failed:
        with contextlib.suppress(ParseError):
            parsed = PARSERS[kind](text)
            if text.strip() and kind in EXPLAINS_FAILURE and EXPLAINS_FAILURE[kind](parsed):
                return parsed
        said = text.strip().rpartition("\n")[2][:200]
        raise Unreadable(f"{output.origin} failed on the host{f': {said!r}' if said else ''}.")
    if not (text.strip() or output.empty_is_an_answer):
        raise Unreadable(f"{output.origin} is empty. The command may have failed.")
    try:
        return PARSERS[kind](text)
    except ParseError as error:
        raise Unreadable(f"{output.origin}: {str(error).rstrip('.')}.") from None
