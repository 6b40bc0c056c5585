# SPDX-License-Identifier: GPL-3.0-or-later
"""Making a change to a text that someone else has edited in other places."""

import difflib
from typing import Dict, List, Optional


def carried_over(base: bytes, changed: bytes, edited: bytes, overriding: bool = False) -> Optional[bytes]:
    """`edited` with what turned `base` into `changed`. None if both touch the same line, unless `overriding`."""
    old, new, lines = (text.splitlines(keepends=True) for text in (base, changed, edited))
    place = _places(old, lines, overriding)
    for kind, start, end, new_start, new_end in reversed(_matcher(old, new).get_opcodes()):
        if kind == "equal":
            continue
        found = [place.get(number, -1) for number in range(start, end)]
        first = found[0] if found else place.get(start, place.get(start - 1, -2) + 1)
        if first < 0 or -1 in found:
            return None
        # Lines that were put between ours stay where they are.
        replacements = [[line] for line in new[new_start:new_end]] + [[] for _line in found]
        for number, position in reversed(list(enumerate(found))):
            last = number == len(found) - 1
            lines[position : position + 1] = new[new_start + number : new_end] if last else replacements[number]
        if not found:
            lines[first:first] = new[new_start:new_end]
    return b"".join(lines)


def with_ours_again(ours: bytes, original: bytes, edited: bytes, later: bytes) -> bytes:
    """`edited`, with our lines where others have taken their place. Of those, the ones that `later` has are kept."""
    old, before, lines = (text.splitlines(keepends=True) for text in (ours, original, edited))
    own = set(range(len(old))) - set(_places(old, before, False))
    staying = set(later.splitlines(keepends=True))
    for kind, start, end, new_start, new_end in reversed(_matcher(old, lines).get_opcodes()):
        if kind in ("replace", "delete") and own.issuperset(range(start, end)):
            lines[new_start:new_end] = [*old[start:end], *(it for it in lines[new_start:new_end] if it in staying)]
    return b"".join(lines)


def _matcher(one: List[bytes], other: List[bytes]) -> "difflib.SequenceMatcher[bytes]":
    return difflib.SequenceMatcher(None, one, other, autojunk=False)


def _places(old: List[bytes], lines: List[bytes], rewritten_too: bool) -> Dict[int, int]:
    return {
        start + offset: new_start + offset
        for kind, start, end, new_start, new_end in _matcher(old, lines).get_opcodes()
        if kind == "equal" or (rewritten_too and end - start == new_end - new_start)
        for offset in range(end - start)
    }
