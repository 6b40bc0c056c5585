# SPDX-License-Identifier: GPL-3.0-or-later
"""Replacing single directives in someone else's files. Every other byte stays."""

import hashlib
import re
from typing import Dict, Sequence

from .._base import site_files
from .._base.errors import HostError
from .._base.virtual_hosts import Edit
from .._system import disk


def digest(text: str) -> str:
    return hashlib.sha256(disk.encode(text)).hexdigest()


def edited(edits: Sequence[Edit]) -> Dict[str, str]:
    """The new text of each file."""
    read = {each["path"]: disk.read_text(each["path"]) or "" for each in edits}
    for path in (each["path"] for each in edits if digest(read[each["path"]]) != each["digest"]):
        raise HostError(f"{path} was changed while this run read it, so nothing was changed. Run again.")
    texts = dict(read)
    for each in sorted(edits, key=lambda each: (each["start"], each["end"]), reverse=True):
        texts[each["path"]] = applied(texts[each["path"]], each)
    return texts


def applied(text: str, edit: Edit) -> str:
    """New directives get lines of their own, with the same indentation and line end, if the one there has its own."""
    before, after = text[: edit["start"]], text[edit["end"] :]
    indent = before.rpartition("\n")[2]
    line_end = next(iter(re.findall(r"\r?\n", after)), "\n")
    between = " " if indent.strip() else line_end + indent
    if edit["start"] == edit["end"]:
        return before + "".join(each + between for each in edit["lines"]) + after
    if edit["lines"]:
        would_hide = edit["lines"][-1].startswith(site_files.REPLACED) and not re.match(r"[ \t]*(\r?\n|\Z)", after)
        return before + between.join(edit["lines"]) + (site_files.GOES_ON + line_end if would_hide else "") + after
    rest_of_line = None if indent.strip() else re.match(r"[ \t]*\r?\n", after)
    if rest_of_line:
        return before[: len(before) - len(indent)] + after[rest_of_line.end() :]
    return before + re.sub(r"\A ", "", after)
