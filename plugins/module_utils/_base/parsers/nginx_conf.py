# SPDX-License-Identifier: GPL-3.0-or-later
"""One file of nginx's configuration, as a tree of directives."""

import re
from typing import Iterator, List, Match

from .. import site_files
from ..errors import ParseError
from .directives import Directive

TOKEN = re.compile(r"""#[^\n]*|[;{}]|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?:\\.|\$\{\w*\}|[^\s;{])+""", re.DOTALL)
# In Lua code only braces count, and not those in its comments and strings.
LUA_TOKEN = re.compile(r"""(?:--)?\[(=*)\[.*?\]\1\]|--[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[{}]""", re.DOTALL)


def parse(text: str, path: str) -> List[Directive]:
    open_blocks: List[List[Directive]] = [[]]
    words: List[str] = []
    start = counted = 0
    line = 1
    for token in _tokens(text):
        word = token.group()
        if not words:
            start = token.start()
            line, counted = line + text.count("\n", counted, start), start
        if token.re is site_files.PLACEHOLDER:
            open_blocks[-1].append(Directive(site_files.COMMENT, [token.group(1)], path, line, start, word, []))
            continue
        if word not in (";", "{", "}"):
            bare = word[1:-1] if word[0] in "\"'" and word[0] == word[-1] else word
            words.append(re.sub(r"""\\(["'\\])""", r"\1", bare))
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


def _tokens(text: str) -> Iterator[Match[str]]:
    """Without the code in a Lua block, and without comments other than our placeholders."""
    name, token = None, TOKEN.search(text)
    while token:
        word, end = token.group(), token.end()
        if not word.startswith("#"):
            yield token
            if word == "{" and (name or "").endswith("_by_lua_block"):
                end = _end_of_lua(text, end)
            name = None if word in (";", "{", "}") else name or word
        elif name is None:
            yield from filter(None, [site_files.PLACEHOLDER.match(text, token.start())])
        token = TOKEN.search(text, end)


def _end_of_lua(text: str, start: int) -> int:
    depth = 1
    for token in LUA_TOKEN.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(token.group(), 0)
        if not depth:
            return token.start()
    return len(text)
