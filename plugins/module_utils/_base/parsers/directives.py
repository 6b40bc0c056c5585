# SPDX-License-Identifier: GPL-3.0-or-later
"""A directive of a web server's configuration, and where it is written."""

from typing import Iterator, List, NamedTuple, Optional, Sequence


class Directive(NamedTuple):
    name: str  # httpd's in lower case, with "<" before a section's
    words: List[str]
    path: str
    line: int
    start: int  # of its text in the file
    text: str  # as it is written, without its block
    block: List["Directive"]

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


def named(directives: Sequence[Directive], *names: str) -> List[Directive]:
    return [each for each in directives if each.name in names and each.words]


def value(directives: Sequence[Directive], name: str) -> Optional[str]:
    """The first word of the last one."""
    return next((each.words[0] for each in reversed(named(directives, name))), None)


def everywhere(directives: Sequence[Directive]) -> Iterator[Directive]:
    """These, and those in their blocks."""
    for each in directives:
        yield each
        yield from everywhere(each.block)
