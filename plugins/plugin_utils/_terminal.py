# SPDX-License-Identifier: GPL-3.0-or-later
"""Tables for the terminal, on which a host's text must not act."""

from collections.abc import Iterable, Sequence


def one_line(text: str) -> str:
    return "".join(char if char.isprintable() else "?" for char in text)


def joined(lines: Iterable[str]) -> str:
    return "\n".join(map(one_line, lines))


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
