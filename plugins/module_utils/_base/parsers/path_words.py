# SPDX-License-Identifier: GPL-3.0-or-later
"""The words that may name a file or a token's key, in the configuration of a program whose syntax is unknown."""

import re
from typing import Iterator, List, Tuple

VARIABLE = re.compile(r"\$\{[^{}\s]*\}|\$\([^()\s]*\)|%\{[^{}\s]*\}|\$\w+|%[a-zA-Z](?=/)|^~(?=/)")
WORD = re.compile(rf"(?:{VARIABLE.pattern}|[\w.+~@*/-])+")
QUOTED = re.compile(r"""["'](/[^"'\n]* [^"'\n]*)["']|[=\s](/[^"'\n]* [^"'\n]*?)\s*$""")
URI = re.compile(r"""pkcs11:[^\s"'<>]+""")
XML_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
COMMENT = re.compile(r"(^|\s)#.*|^\s*(;|//\s).*")
# OpenSSL's stock configuration has the name under which `openssl req` would write a new key.
ONLY_WRITTEN = re.compile(r"\s*default_keyfile\b")


def lines(text: str) -> Iterator[Tuple[int, str]]:
    """Each line with its number, without its comment."""
    text = XML_COMMENT.sub(lambda found: "\n" * found.group().count("\n"), text.lstrip("\ufeff"))
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        rest = COMMENT.sub("", line)
        if rest.strip() and not ONLY_WRITTEN.match(rest):
            yield number, rest


def paths(line: str) -> List[str]:
    """The line's possible paths, with `*` in place of each variable."""
    found = [*WORD.findall(line), *("".join(each) for each in QUOTED.findall(line))]
    found += [word for each in re.findall(r"\$\{\w+:?[-=]([^{}]+)\}", line) for word in WORD.findall(each)]
    # Before a path can stand an option's letter, systemd's prefixes, or the slashes of file://.
    bare = (re.sub(r"^(-[a-zA-Z]|[-@+]+|/+)(?=/)", "", word) for word in found if "/" in word or "." in word)
    return [VARIABLE.sub("*", word) for word in bare]


def folders_loaded(line: str) -> List[str]:
    """What the line uses with all that is in it: HAProxy's `crt`, and a container's volume."""
    volume = r"(?:\s-v\s*|--volume[= ]|\bVolume=|^\s*-\s+)[\"']?(/[^\s:\"']+):/"
    return [*re.findall(r"\bcrt\s+(/\S+)", line), *re.findall(volume, line)]
