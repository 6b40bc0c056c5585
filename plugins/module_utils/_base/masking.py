# SPDX-License-Identifier: GPL-3.0-or-later
"""Taking secrets out of what other programs say."""

import re
from typing import Iterable

MASK = "********"
SHORTEST = 4
NOT_SHOWN = "(not shown)"
SECRET_NAME = r"(?:pass(?:word|wd|phrase)?|pwd|secret|credentials?|api[._-]?key)"
XML_SECRET = re.compile(rf"""(?i)(\b\w*{SECRET_NAME}\s*=\s*)(?:"[^"\n]*"|'[^'\n]*')""")
JVM_SECRET = re.compile(rf"""(?i)(-D[\w.-]*(?:{SECRET_NAME}|token|pin)=)(?:\\?"[^"\n]*"|'[^'\n]*'|[^\s"]+)""")
IN_URL = re.compile(r"(://[^\s/:@]+:)[^\s/@]+@")


def masked(text: str, secrets: Iterable[str]) -> str:
    """The whole word goes, since a gap in /usr/lib/pkcs11 would show which PIN fills it."""
    known = sorted((each for each in secrets if len(each) >= SHORTEST and each in text), key=len, reverse=True)
    return re.sub(rf"\S*?(?:{'|'.join(map(re.escape, known))})\S*", MASK, text) if known else text


def in_attributes(text: str) -> str:
    return XML_SECRET.sub(rf"\1{NOT_SHOWN}", text)


def in_options(text: str) -> str:
    """Masks the JVM options whose names suggest a secret, and the passwords in URLs."""
    return IN_URL.sub(rf"\1{NOT_SHOWN}@", JVM_SECRET.sub(rf"\1{NOT_SHOWN}", text))
