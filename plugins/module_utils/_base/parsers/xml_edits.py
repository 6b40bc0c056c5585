# SPDX-License-Identifier: GPL-3.0-or-later
"""Setting attributes in someone else's XML file. Every other byte stays, and the file itself says how to go back.

A processing instruction before each edited tag has the attributes as they were, and the bare names of those we added.
"""

import re
from typing import Dict, Iterator, List, Mapping, Match, NamedTuple, Optional
from xml.parsers import expat
from xml.sax.saxutils import escape

from ..errors import ParseError

TAG = r"""<[^\s<>/!?]+(?:\s+[^\s=<>]+\s*=\s*(?:"[^"]*"|'[^']*'))*"""
MARK = b"<?zlinux-crypto was "
NOTE = re.compile(rf"<\?zlinux-crypto was ((?:(?!\?>).)*)\?>((?:\s|<!--(?:(?!-->).)*-->)*)({TAG})", re.DOTALL)
ATTRIBUTE = re.compile(r"""(\s+)([^\s=<>]+)(\s*=\s*)("[^"]*"|'[^']*')""")


class Element(NamedTuple):
    name: str
    attributes: Dict[str, str]
    start: int
    line: int
    children: List["Element"]

    def named(self, name: str) -> List["Element"]:
        return [each for each in self.children if each.name == name]

    def everywhere(self, name: str) -> Iterator["Element"]:
        for each in self.children:
            yield from [each] if each.name == name else each.everywhere(name)


def parse(content: bytes, path: str) -> Element:
    """The document, whose one child is the root. Entities in other files are not read."""
    parser, open_elements = expat.ParserCreate(), [Element("", {}, 0, 0, [])]

    def start(name: str, attributes: Dict[str, str]) -> None:
        element = Element(name, attributes, parser.CurrentByteIndex, parser.CurrentLineNumber, [])
        open_elements[-1].children.append(element)
        open_elements.append(element)

    parser.StartElementHandler, parser.EndElementHandler = start, lambda _name: open_elements.pop()
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise ParseError(f"{path} is not valid XML: {error}") from None
    return open_elements[0]


def edited(content: bytes, settings: Mapping[int, Mapping[str, str]]) -> bytes:
    """`settings` has the attributes for each element, by its start. `content` has none of our edits."""
    text = content.decode("latin-1")
    for start in sorted(settings, reverse=True):
        tag = re.compile(TAG).match(text, start)
        if not tag:
            raise ParseError("A tag that comes from an entity, or a file in UTF-16, cannot be edited.")
        quoted = {name: _quoted(value) for name, value in settings[start].items()}
        text = text[:start] + _with(tag.group(), quoted) + text[tag.end() :]
    return text.encode("latin-1")


def restored(content: bytes) -> bytes:
    text = NOTE.sub(_as_it_was, content.decode("latin-1"))
    if "<?zlinux-crypto" in re.sub(r"(?s)<!--.*?-->", "", text):
        raise ParseError("A <?zlinux-crypto ...?> has lost the tag that it stood before. Remove it.")
    return text.encode("latin-1")


def edits_in(content: bytes) -> Dict[str, Dict[str, str]]:
    """The attributes that we have set, as they are now, by their tag."""
    return {_name(each): _set_by_us(each) for each in NOTE.finditer(content.decode("latin-1"))}


def with_edits_of(earlier: bytes, content: bytes) -> Optional[bytes]:
    """`content` with the edits that an earlier version had, in place of its own. None if they have no place in it."""
    wanted = edits_in(earlier)

    def replaced(noted: Match[str]) -> str:
        between = noted.group(2)
        return between + _with(_as_it_was(noted)[len(between) :], wanted.pop(_name(noted), {}))

    try:
        restored(content)
        text = NOTE.sub(replaced, content.decode("latin-1"))
    except ParseError:
        return None
    return None if wanted else text.encode("latin-1")


def _name(noted: Match[str]) -> str:
    """With the last port that an attribute names up to there, which tells a server's connectors apart."""
    text = re.sub(r"(?s)<!--.*?-->", "", noted.string[: noted.end()])
    return " ".join([noted.group(3).split()[0], *re.findall(r"""\sport\s*=\s*["']([^"']*)""", text)[-1:]])


def _noted_values(noted: Match[str]) -> Dict[str, str]:
    return dict(re.findall(r"""(\w+)(?:=("[^"]*"|'[^']*'))?""", noted.group(1)))


def _set_by_us(noted: Match[str]) -> Dict[str, str]:
    present = {each.group(2): each.group(4) for each in ATTRIBUTE.finditer(noted.group(3))}
    return {name: present[name] for name in _noted_values(noted) if name in present}


def _quoted(value: str) -> str:
    return '"' + escape(value, {'"': "&quot;"}).encode("ascii", "xmlcharrefreplace").decode() + '"'


def _with(tag: str, quoted: Mapping[str, str]) -> str:
    had = {each.group(2): each.group(4) for each in ATTRIBUTE.finditer(tag)}
    note = " ".join(f"{name}={had[name]}" if name in had else name for name in quoted)
    if "?>" in note:
        raise ParseError("An attribute with '?>' in it cannot be edited.")
    tag = ATTRIBUTE.sub(lambda it: "".join(it.group(1, 2, 3)) + quoted.get(it.group(2), it.group(4)), tag)
    added = "".join(f" {name}={value}" for name, value in quoted.items() if name not in had)
    return f"<?zlinux-crypto was {note}?>{tag}{added}" if quoted else tag


def _as_it_was(noted: Match[str]) -> str:
    earlier = _noted_values(noted)

    def attribute(found: Match[str]) -> str:
        value = earlier.get(found.group(2), found.group(4))
        return "".join([*found.group(1, 2, 3), value]) if value else ""

    return noted.group(2) + ATTRIBUTE.sub(attribute, noted.group(3))
