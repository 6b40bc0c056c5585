# SPDX-License-Identifier: GPL-3.0-or-later
"""The words that may name a file or a token's key, in the configuration of a program whose syntax is unknown."""

import re
from typing import Iterable, Iterator, List, Optional, Tuple

VARIABLE = re.compile(r"\$\{[^{}\s]*\}|\$\([^()\s]*\)|%\{[^{}\s]*\}|\$\w+|%[a-zA-Z](?=/)|^~(?=/)")
WORD = re.compile(rf"(?:{VARIABLE.pattern}|[\w.+~@*/-])+")
QUOTED = re.compile(r"""["'](/[^"'\n]* [^"'\n]*)["']|[=\s](/[^"'\n]* [^"'\n]*?)\s*$""")
LONGEST_LINE = 1000  # for QUOTED, whose time grows with the square of the length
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
    line = line.replace("\\/", "/")  # as JSON may have it
    with_blanks = QUOTED.findall(line) if len(line) < LONGEST_LINE else []
    found = [*WORD.findall(line), *map("".join, with_blanks)]
    found += [word for each in re.findall(r"\$\{\w+:?[-=]([^{}]+)\}", line) for word in WORD.findall(each)]
    # Before a path can stand an option's letter, systemd's prefixes, or the slashes of file://.
    bare = (re.sub(r"^(-[a-zA-Z]|[-@+]+|/+)(?=/)", "", word) for word in found if "/" in word or "." in word)
    return [VARIABLE.sub("*", word) for word in bare]


def macro_uses(lines_of_host: Iterable[str]) -> List[List[str]]:
    """The name and arguments in each of httpd's `Use` lines."""
    split = (line.split() for line in lines_of_host if re.match(r"(?i)\s*Use\s", line))
    return [[word.strip("\"'") for word in words[1:]] for words in split if words[1:]]


def expanded(lines_of_file: Iterable[str], uses: List[List[str]]) -> Iterator[Optional[List[str]]]:
    """For each line inside an httpd macro, what its uses make of it. None for any other line."""
    macro: List[str] = []
    for line in lines_of_file:
        opening = re.match(r"(?i)\s*<Macro\s+([^>]+)>", line)
        macro = opening.group(1).split() if opening else [] if re.match(r"(?i)\s*</Macro", line) else macro
        made = []
        for use in (each for each in uses if macro and each[0].lower() == macro[0].lower()):
            made.append(line)
            for name, value in sorted(zip(macro[1:], use[1:]), reverse=True):  # $ab before $a
                made[-1] = made[-1].replace(name, value).replace(f"${{{name[1:]}}}", value)
        yield made if macro else None


def folders_loaded(line: str) -> List[str]:
    """What the line uses with all that is in it: HAProxy's `crt`, and a container's volume."""
    volume = r"(?:\s-v\s*|--volume[= ]|\bVolume=|^\s*-\s+)[\"']?(/[^\s:\"']+):/"
    return [*re.findall(r"\bcrt\s+(/\S+)", line), *re.findall(volume, line)]
