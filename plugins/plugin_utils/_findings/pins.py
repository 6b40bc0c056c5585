# SPDX-License-Identifier: GPL-3.0-or-later
"""The rule about PINs that could be guessed from a copy of a token's folder. It runs where the PINs are."""

import math
import re
import string
from collections.abc import Iterable, Iterator, Mapping

from ...module_utils._base.shapes import Record
from ...module_utils._rules.catalogue import Finding, finding

# Eight random letters of one case have 38 bits, and eight characters of base64 have 48.
FEWEST_BITS = 40
PATTERN_BITS, SYLLABLE_LETTER_BITS, SHORTEST_PATTERN = 10, 2.5, 4
ALPHABETS = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
SYMBOLS = 33
ROWS = (
    string.ascii_lowercase,
    "01234567890",
    "qwertyuiop",
    "qwertzuiop",
    "asdfghjkl",
    "zxcvbnm",
    "1q2w3e4r5t",
    "1qaz2wsx3edc",
    "!@#$%^&*()",
    "a1b2c3d4",
)
WORDS = (
    *("password", "passwd", "pass", "secret", "changeme", "changeit", "change", "letmein", "welcome", "default"),
    *("admin", "root", "user", "test", "demo", "token", "crypto", "pkcs", "linux", "master", "officer", "secure"),
)
LOOK_ALIKES = str.maketrans("@4310$5!7", "aaeiossit")
# A word as people write one: pronounceable, and with a capital only at its start or throughout.
WORD = re.compile(r"(?=[A-Z]?[a-z]+$|[A-Z]+$)(?i:[^aeiouy]{0,2}(?:[aeiouy]{1,2}[^aeiouyjqx]{1,3})+[aeiouy]{0,2})")


def check(host: str, tokens: Mapping[str, Record | None], shown: str = "") -> Iterator[Finding]:
    """A PIN also counts if it occurs in the text that is `shown`, where Ansible's masking would point it out.

    The finding's text is always the same, since the reason, or which PIN it is, would help whoever guesses.
    """
    for name, token in tokens.items():
        if token and token.get("state") != "absent":
            names = re.findall(r"[a-z0-9]+", f"{host} {name} {token.get('label') or ''}".lower())
            given = [str(token[key]) for key in ("user_pin", "so_pin") if token.get(key)]
            if any(is_guessable(pin, names) or pin in shown for pin in given):
                yield finding("pin-guessable", name, "A PIN that the inventory gives this token is easy to guess.")


def is_guessable(pin: str, names: Iterable[str] = ()) -> bool:
    """Estimates the work of someone who tries patterns first, by the cheapest way to build the PIN from parts."""
    known = {*WORDS, *names}
    kinds = {next((each for each in ALPHABETS if character in each), "") for character in pin}
    per_character = math.log2(sum(len(each) or SYMBOLS for each in kinds) or 1)
    bits = [0.0]
    for end in range(1, len(pin) + 1):
        patterns = (bits[start] + _bits(pin, start, end, known) for start in range(end - SHORTEST_PATTERN + 1))
        bits.append(min([bits[-1] + per_character, *patterns]))
    return bits[-1] < FEWEST_BITS


def _bits(pin: str, start: int, end: int, known: set[str]) -> float:
    """The cost of a part as one pattern. Infinite if it is none."""
    part = pin[start:end]
    lower = part.lower()
    is_row = any(lower in row or lower in row[::-1] for row in ROWS)
    is_repeat = part in pin[:start] or part in (part + part)[1:-1]
    if is_row or is_repeat or known & {lower, lower.translate(LOOK_ALIKES)} or re.fullmatch(r"(19|20)\d\d", part):
        return PATTERN_BITS
    is_whole = not (start or re.search(r"[A-Za-z]", pin[end:]))
    return SYLLABLE_LETTER_BITS * len(part) if is_whole and WORD.fullmatch(part) else math.inf
