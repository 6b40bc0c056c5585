# SPDX-License-Identifier: GPL-3.0-or-later
"""One file in httpd's syntax, as its lines."""

import re
from typing import Iterator, List, Sequence

from .. import site_files
from ..shapes import Record
from .directives import Directive, named

# A backslash at the very end continues a line, and a comment too.
LINE = re.compile(r"(?:[^\n\\]|\\\r?\n|\\)+")
WORD = re.compile(r"""(["'])((?:\\.|(?!\1).)*)\1|(\S+)""")


def lines(text: str, path: str) -> Iterator[Directive]:
    """A continued one has the number of its last line, as in httpd's messages."""
    number, counted = 1, 0
    for found in LINE.finditer(text):
        written = found.group().strip().lstrip("\ufeff")
        number, counted = number + text.count("\n", counted, found.end()), found.end()
        placeholder = site_files.PLACEHOLDER.match(written)
        if placeholder or (written and not written.startswith("#")):
            joined = f"{site_files.COMMENT} {placeholder.group(1)}" if placeholder else re.sub(r"\\\r?\n", "", written)
            name, *rest = words(joined) or [""]
            yield Directive(name.lower(), rest, path, number, text.index(written, found.start()), written, [])


def words(line: str) -> List[str]:
    bare = line.strip().rstrip(">") if line.lstrip().startswith("<") else line
    return [plain or quoted.replace("\\" + quote, quote) for quote, quoted, plain in WORD.findall(bare)]


def address(word: str) -> Record:
    """Of `Listen` or `<VirtualHost>`. The port is null where it stands for every one."""
    found = re.fullmatch(r"(?:(.*):)?(\d+|\*)", word)
    host, port = (found.group(1) or "*", found.group(2)) if found else (word, "*")
    return {"address": host.strip("[]").replace("_default_", "*"), "port": int(port) if port.isdigit() else None}


def names(virtual_host: Directive) -> List[str]:
    given = [each for each in virtual_host.block if each.name in ("servername", "serveralias")]
    ordered = sorted(given, key=lambda each: each.name != "servername")
    return [re.sub(r"^\w+://|:\d+$", "", name).lower() for each in ordered for name in each.words]


def main_server(top: List[Directive], switches: Sequence[Directive]) -> List[Directive]:
    """The whole server as a section, if one of `switches` gives it TLS on a port that no virtual host has."""
    taken = {address(word)["port"] for each in named(top, "<virtualhost") for word in each.words}
    free = [each.words[0] for each in named(top, "listen") if not taken & {None, address(each.words[0])["port"]}]
    return [each._replace(words=free, block=top) for each in switches[-1:] if free]
