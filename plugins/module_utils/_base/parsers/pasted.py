# SPDX-License-Identifier: GPL-3.0-or-later
"""A tool's output as lines, without what a terminal, a mail or an editor added to it."""

import json
import re
from typing import Any, Callable, List, NamedTuple, Optional, TypeVar

from ..errors import ParseError

Result = TypeVar("Result")

# A machine with every card and domain makes lszcrypt print under 1 MiB.
LARGEST_TEXT = 4 * 1024 * 1024
LONGEST_LINE = 2000

ESCAPES = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]|\x1b\][^\x07\n]{0,200}\x07|[\ufeff\u200b]")
PROMPT = r"(?:\([^()]{1,40}\) )?(?:\[[^\]|]{1,150}\]|[\w.@:~/\\ -]{0,150}?) ?[#$%>]"
# Below the output a prompt has no blank in it, so that no line of the output is taken for one.
TIGHT_PROMPT = r"(?:\([^()]{1,40}\) )?(?:\[[^\]|]{1,150}\]|[\w.@:~/\\-]{0,150}) ?[#$%>]"
PROGRAM = r"(?:sudo +)?(?:\S*/)?"
# Those that are known as commands without a prompt.
COMMAND = PROGRAM + (
    r"(?:lszcrypt|lsdasd|lsqeth|icainfo|icastats|pkcsconf|pkcsstats|cpacfstats"
    r"|cat|grep|hostname|uname|ip|cd|clear|exit|logout)(?:-cex)?(?: .*)?"
)
# A mail's or a ticket's quotation, at any depth, and the line that introduces it.
QUOTATION = re.compile(r"(?m)^(?:[ \t]*>)+ ?")
ATTRIBUTION = re.compile(r"[^>].{0,200} (?:wrote|writes):")
# What marks pasted text as code in Markdown and in Jira.
FENCE = re.compile(r"```\w*|~~~\w*|\{(?:code(?::\w+)?|noformat)\}")
# What word processors make of blanks, dashes and quotes.
TYPOGRAPHY = str.maketrans("\xa0\u2010\u2011\u2013\u2212\u2018\u2019\u201c\u201d", " ----''\"\"")
TYPED_ABOVE = re.compile(rf"{PROMPT}(?: .*)?|(?:{PROMPT})?{COMMAND}")
TYPED_BELOW = re.compile(rf"{PROMPT}|{TIGHT_PROMPT} [a-z./][\w./-]*(?: .*)?|(?:{PROMPT} ?)?{COMMAND}")


class Line(NamedTuple):
    tool: str
    number: int
    text: str

    @property
    def is_rule(self) -> bool:
        return re.fullmatch(r"[-+= ]{3,}", self.text) is not None

    def foreign(self, problem: Optional[str] = None) -> ParseError:
        shown = self.text if len(self.text) <= 100 else self.text[:100] + "..."
        why = f" ({problem})" if problem else ""
        return ParseError(f"Line {self.number} is not {self.tool} output{why}: {shown!r}")


def unquoted(text: str) -> str:
    return QUOTATION.sub("", re.sub(r"\r\n?", "\n", ESCAPES.sub("", text).translate(TYPOGRAPHY)))


def lines(text: str, tool: str, may_be_empty: bool = False) -> List[Line]:
    """Stripped and without blank ones. Prompts and commands above and below the output are dropped."""
    if len(text) > LARGEST_TEXT:
        raise ParseError(f"The text is over the limit of {LARGEST_TEXT // 2**20} MiB for {tool} output.")
    written = enumerate(unquoted(text).split("\n"), 1)
    numbered = [Line(tool, number, line.expandtabs().strip()) for number, line in written if line.strip()]
    numbered = [line for line in numbered if not FENCE.fullmatch(line.text)]
    first, end = int(bool(numbered and ">" in text and ATTRIBUTION.fullmatch(numbered[0].text))), len(numbered)
    while first < end and TYPED_ABOVE.fullmatch(numbered[first].text[:LONGEST_LINE]):
        first += 1
    while first < end and TYPED_BELOW.fullmatch(numbered[end - 1].text[:LONGEST_LINE]):
        end -= 1
    kept = numbered[first:end]
    if not kept:
        _require_silent_run(numbered, tool)
    if not kept and not (may_be_empty and (numbered or not ESCAPES.sub("", text).strip())):
        raise ParseError(f"The text is empty, and {tool} output {'is missing' if may_be_empty else 'is never empty'}.")
    for line in [] if is_json(kept) else kept:
        if len(line.text) > LONGEST_LINE:
            raise line.foreign(f"it is over the limit of {LONGEST_LINE} characters")
    return kept


def _require_silent_run(typed: List[Line], tool: str) -> None:
    """Only the tool's own command, with nothing below it, shows that it printed nothing."""
    own = re.compile(rf"(?:{PROMPT} ?)?{PROGRAM}{re.escape(tool)}((?: +-[\w-]+)*)(?: +2>&1)?")
    harmless = re.compile(rf"{PROMPT}|(?:{PROMPT} ?)?(?:cd \S+|clear|exit|logout)")
    has_run = any(own.fullmatch(line.text[:LONGEST_LINE]) for line in typed)
    for line in typed:
        if not (has_run and (own.fullmatch(line.text[:LONGEST_LINE]) or harmless.fullmatch(line.text[:LONGEST_LINE]))):
            raise line.foreign("no output follows")


def without_rules(found: List[Line]) -> List[Line]:
    """Rules alone stay, so that they are refused and not read as an empty list."""
    return [line for line in found if not line.is_rule] or found


def is_json(found: List[Line]) -> bool:
    return bool(found) and re.match(r"\{|\[ *(\{|\]|$)", found[0].text) is not None


def from_json(found: List[Line], convert: Callable[[Any], Result]) -> Result:
    try:
        return convert(json.loads("\n".join(line.text for line in found)))
    except json.JSONDecodeError as error:
        raise found[min(error.lineno, len(found)) - 1].foreign(f"JSON: {error.msg}") from None
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError):
        raise found[0].foreign("the JSON that starts here has an unexpected structure") from None


def number(word: Optional[str]) -> Optional[int]:
    """None for a dash, or for anything else that is not a count."""
    return int(word) if word and re.fullmatch(r"-?[0-9]{1,20}", word) else None


def count(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int):
        raise TypeError(value)
    return value


def function_name(written: str) -> str:
    return "-".join(written.upper().split())
