# SPDX-License-Identifier: GPL-3.0-or-later
"""One file of nginx's configuration, as a tree of directives."""

import re
from typing import List

from ..errors import ParseError
from .directives import Directive

TOKEN = re.compile(r"""#[^\n]*|[;{}]|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?:\\.|\$\{\w*\}|[^\s;{])+""", re.DOTALL)


def parse(text: str, path: str) -> List[Directive]:
    open_blocks: List[List[Directive]] = [[]]
    words: List[str] = []
    start = counted = 0
    line = 1
    for token in (each for each in TOKEN.finditer(text) if not each.group().startswith("#")):
        word = token.group()
        if not words:
            start = token.start()
            line, counted = line + text.count("\n", counted, start), start
        if word not in (";", "{", "}"):
            words.append(word[1:-1] if word[0] in "\"'" and word[0] == word[-1] else word)
            continue
        if word == "}" and len(open_blocks) == 1:
            raise ParseError(f"{path}:{line} closes a block that is not open.")
        directive = Directive((words or [""])[0], words[1:], path, line, start, text[start : token.end()], [])
        open_blocks[-1].append(directive)
        open_blocks = (
            [*open_blocks, directive.block] if word == "{" else open_blocks[:-1] if word == "}" else open_blocks
        )
        words = []
    if words or len(open_blocks) > 1:
        raise ParseError(f'{path} ends before a ";" or "}}" that it needs.')
    return open_blocks[0]
