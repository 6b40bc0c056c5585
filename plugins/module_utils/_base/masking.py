# SPDX-License-Identifier: GPL-3.0-or-later
"""Taking secrets out of what other programs say."""

import re
from typing import Iterable

MASK = "********"
SHORTEST = 4


def masked(text: str, secrets: Iterable[str]) -> str:
    """The whole word goes, since a gap in /usr/lib/pkcs11 would show which PIN fills it."""
    known = sorted((each for each in secrets if len(each) >= SHORTEST and each in text), key=len, reverse=True)
    return re.sub(rf"\S*?(?:{'|'.join(map(re.escape, known))})\S*", MASK, text) if known else text
