# SPDX-License-Identifier: GPL-3.0-or-later
"""Java's properties files, and editing one so that the edit can be taken out again byte for byte."""

import re
from typing import Dict, Iterator, List, Mapping, NamedTuple, Optional

from ..errors import HostError

# A line that an edit replaces stays in the file behind WAS, and each line that it adds follows a SET.
WAS, SET = "#zlinux.crypto replaced: ", "#zlinux.crypto set the next line for "
PHYSICAL_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
PAIR = re.compile(r"((?:\\.|[^\\=: \t\f])*)[ \t\f]*[=:]?[ \t\f]*(.*)", re.DOTALL)
ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
BLANKS = " \t\f"


class Line(NamedTuple):
    """With its continuation lines. A comment or a blank line has no key."""

    physical: List[str]
    key: Optional[str]
    value: str


def lines(text: str) -> Iterator[Line]:
    remaining = iter(PHYSICAL_LINE.findall(text))
    for first in remaining:
        physical, joined = [first], first.rstrip("\r\n").lstrip(BLANKS)
        if not joined or joined[0] in "#!":
            yield Line(physical, None, "")
            continue
        while (len(joined) - len(joined.rstrip("\\"))) % 2:
            following = next(remaining, "")
            physical += [following] if following else []
            joined = joined[:-1] + following.rstrip("\r\n").lstrip(BLANKS)
        pair = PAIR.fullmatch(joined)
        yield Line(physical, *(_unescaped(part) for part in pair.groups())) if pair else Line(physical, None, "")


def parse(text: str) -> Dict[str, str]:
    return {line.key: line.value for line in lines(text) if line.key is not None}


def numbered(properties: Mapping[str, str], prefix: str) -> Dict[int, str]:
    """A list such as security.provider.N, in order. It goes on past a gap, where Java stops in silence."""
    matches = ((re.fullmatch(re.escape(prefix) + r"([1-9]\d*)", key), value) for key, value in properties.items())
    return dict(sorted((int(match.group(1)), value.strip()) for match, value in matches if match and value.strip()))


def render(key: str, value: str) -> str:
    def escaped(text: str, special: str) -> str:
        units = re.findall("....", text.encode("utf-16-be").hex())
        return "".join(
            f"\\u{unit}" if not " " <= char <= "~" else "\\" + char if char in special else char
            for unit in units
            for char in [chr(int(unit, 16))]
        )

    return escaped(key, "\\=: #!") + "=" + re.sub("^ ", r"\\ ", escaped(value, "\\"))


def edited(text: str, changes: Mapping[str, Optional[str]], owner: str) -> str:
    """`text` as it was before any edit of ours, with these changes. None removes a property."""
    others = set(re.findall(re.escape(SET) + r"(\S+)", text)) - {owner}
    if others:
        raise HostError(f"The file is already edited in place for {others.pop()}, and takes only one such edit.")
    text = restored(text)
    current, found = parse(text), list(lines(text))
    changes = {key: value for key, value in changes.items() if current.get(key) != value}
    line_end = (re.findall(r"\r\n|\r|\n", text) or ["\n"])[0]

    def added(keys: List[str]) -> str:
        kept = ((key, changes[key]) for key in keys)
        return "".join(
            f"{SET}{owner}{line_end}{render(key, value)}{line_end}" for key, value in kept if value is not None
        )

    # New lines stand before old ones, so that a missing final line end stays missing.
    anchor = next((line for line in found if line.key in changes), next((line for line in found if line.key), None))
    parts = [] if anchor else [added(list(changes))]
    for line in found:
        if line is anchor:
            parts.append(added([key for key in changes if key not in current]))
        if line.key in changes:
            parts.append(added([line.key] if current.pop(line.key, None) is not None else []))
        parts += [WAS + each if line.key in changes else each for each in line.physical]
    return "".join(parts)


def restored(text: str) -> str:
    kept, remaining = [], iter(PHYSICAL_LINE.findall(text))
    for line in remaining:
        if line.startswith(SET):
            next(remaining, None)
        else:
            kept.append(line[len(WAS) :] if line.startswith(WAS) else line)
    return "".join(kept)


def _unescaped(text: str) -> str:
    def one(match: "re.Match[str]") -> str:
        code = match.group(1)
        return chr(int(code[1:], 16)) if len(code) == 5 else ESCAPES.get(code, code)

    units = re.sub(r"\\(u[0-9a-fA-F]{4}|.)", one, text)
    return re.sub("[\ud800-\udbff][\udc00-\udfff]", _joined, units)


def _joined(pair: "re.Match[str]") -> str:
    return pair.group().encode("utf-16-be", "surrogatepass").decode("utf-16-be")
