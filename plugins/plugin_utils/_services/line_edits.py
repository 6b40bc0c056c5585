# SPDX-License-Identifier: GPL-3.0-or-later
"""From the lines that a virtual host is to have, by kind, to the edits of its owner's files."""

from collections.abc import Iterator, Sequence

from ...module_utils._base import site_files
from ...module_utils._base.virtual_hosts import Edit, Line, Span, TlsHost, arguments
from ...module_utils._ledger.ownership import CONFIGURATION

# The directives of each kind.
Lines = dict[str, list[str]]


def needed(host: TlsHost, wanted: Lines, hosts: Sequence[TlsHost]) -> list[tuple[Line, Edit]]:
    """One for each line that changes, or that gets new lines before it."""
    replacing = list(_replacements(host, wanted))
    edits = {at(line): (line, edit(line, texts)) for line, texts in replacing}
    for kind in (each for each in reversed(wanted) if wanted[each] and not written(host, each)):
        if kind == site_files.INCLUDE:
            line = place_of_include(host, hosts)
        else:  # a key line whose placeholder is gone comes back where the include stands
            beside = written(host, site_files.INCLUDE) if kind in site_files.KEY_KINDS else []
            line = next(iter(beside), None) or _free_place(host, hosts)
        _line, other = edits.get(at(line), (line, {**edit(line, []), "end": line["start"]}))
        edits[at(line)] = line, {**other, "lines": [*wanted[kind], *other["lines"]]}
    return list(edits.values())


def written(host: TlsHost, *kinds: str) -> list[Line]:
    """Its lines in the owner's files, with the placeholders first."""
    own = [each for each in host["lines"] if not site_files.is_one(each["path"])]
    return sorted((each for each in own if not kinds or each["kind"] in kinds), key=lambda it: not is_placeholder(it))


def place_of_include(host: TlsHost, hosts: Sequence[TlsHost]) -> Line:
    """Beside its key lines. If they are all in a shared snippet, it goes there, so that the snippet stays usable."""
    keys = written(host, *site_files.KEY_KINDS)
    return next(iter(_unshared(keys, host, hosts) or keys), None) or _free_place(host, hosts)


def is_placeholder(line: Line) -> bool:
    return line["text"].startswith(site_files.REPLACED)


def is_ours(text: str) -> bool:
    return CONFIGURATION + "/" in text


def say(lines: Sequence[Line], texts: Sequence[str]) -> bool:
    return [each["words"] for each in lines] == [arguments(text) for text in texts]


def edit(span: Span, lines: list[str]) -> Edit:
    return {"path": span["path"], "start": span["start"], "end": span["end"], "digest": span["digest"], "lines": lines}


def at(span: Span) -> tuple[str, int]:
    return span["path"], span["start"]


def _replacements(host: TlsHost, wanted: Lines) -> Iterator[tuple[Line, list[str]]]:
    """Lines are matched from the last one, so those that we add come first, and are the ones to go again."""
    for kind, texts in wanted.items():
        own = written(host, kind)
        more = len(texts) - len(own)
        groups = (
            [[text] for text in texts] if more <= 0 else [texts[: more + 1], *([text] for text in texts[more + 1 :])]
        )
        for line, group in zip(own, [[]] * -more + groups, strict=False):
            keeps_place = is_placeholder(line) and "".join(group).startswith(site_files.REPLACED)
            if group != [line["text"]] and not keeps_place and not (is_ours(line["text"]) and say([line], group)):
                yield line, group


def _free_place(host: TlsHost, hosts: Sequence[TlsHost]) -> Line:
    own = [each for each in written(host) if each["path"] == host["first_line"]["path"]]
    return next(iter(_unshared(own, host, hosts)), host["first_line"])


def _unshared(lines: Sequence[Line], host: TlsHost, hosts: Sequence[TlsHost]) -> list[Line]:
    elsewhere = {at(each) for other in hosts if other is not host for each in other["lines"]}
    return [each for each in lines if not each["fixed"] and at(each) not in elsewhere]
