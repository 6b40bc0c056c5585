# SPDX-License-Identifier: GPL-3.0-or-later
"""The bus ids of channel devices, such as 0.0.71fa."""

import re
from typing import Iterable, List

from ..._base.errors import HostError

FORM = re.compile(r"(?:([0-9a-f]{1,2})\.([0-3])\.)?([0-9a-f]{4})")
LONGEST_RANGE = 256  # a control unit has no more


def require_text(word: object) -> str:
    if not isinstance(word, str):
        # 0600 has become 384 by now, and 7e10 may be a float.
        raise HostError(f"YAML read a bus id as the number {word!r}. Write it in full, as in 0.0.0600.")
    return word.strip()


def full(word: str) -> str:
    found = FORM.fullmatch(word.lower())
    if not found:
        raise HostError(f"{word!r} is not a bus id such as 0.0.71fa.")
    return f"{int(found.group(1) or '0', 16):x}.{found.group(2) or 0}.{found.group(3)}"


def expand(words: Iterable[object]) -> List[str]:
    """Each is an id or a range, or several with commas between them."""
    ids = []
    for word in (part.strip() for each in words for part in require_text(each).split(",")):
        first, dash, last = (part.strip() for part in word.partition("-"))
        prefix, _dot, start = full(first).rpartition(".")
        other, _dot, end = full(last if "." in last else f"{prefix}.{last if dash else start}").rpartition(".")
        numbers = range(int(start, 16), int(end, 16) + 1)
        if other != prefix or not 0 < len(numbers) <= LONGEST_RANGE:
            raise HostError(f"The range {word} must go upwards within one subchannel set, by {LONGEST_RANGE} at most.")
        ids += [f"{prefix}.{number:04x}" for number in numbers]
    return sorted(set(ids))
