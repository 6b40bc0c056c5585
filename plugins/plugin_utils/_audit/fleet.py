# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the hosts' collections in a folder, names them, and audits each."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from .._errors import InputError
from .._report.overview import printable
from .._report.result import HostResult
from . import host
from .collection import LOOSE, SYSTEM_FOLDERS, Collection, Reading, layout_of
from .folder import Folder, Unreadable

DEEPEST = 3
MOST_HOSTS = 5000
# A result's file name must fit in 255 bytes.
LONGEST_QUOTED_NAME = 230
ARCHIVE = re.compile(r"(.+?)\.(tgz|tar|tar\.\w+|zip)")
DATE = re.compile(r"(?:DBGINFO|sosreport-.*)-(20\d\d)-?(\d\d)-?(\d\d)")


class Entry(NamedTuple):
    """Either a collection's layout, or why this entry cannot be read as one."""

    location: Path
    layout: str | None
    problem: str = ""


def audit_all(location: Path, report_folder: Path) -> Iterator[HostResult]:
    if not location.is_dir():
        cause = "is not a folder. If it is an archive, unpack it" if location.exists() else "does not exist"
        raise InputError(f"{location} {cause}.")
    root = Folder(location).root
    entries: list[Entry] = []
    for entry in _entries(root, 0, Folder(report_folder).root):
        entries.append(entry)
        if len(entries) > MOST_HOSTS:
            raise InputError(f"{location} is over the limit of {MOST_HOSTS:,} hosts. Audit it in parts.")
    if not any(entry.layout for entry in entries):
        raise InputError(
            f"{location} holds no unpacked dbginfo.sh or sos collection, and no file named after a command, such as "
            f"lszcrypt.txt. {entries[0].problem if entries else ''}".strip()
        )
    taken: set[str] = set()
    for entry in entries:
        yield _audit(entry, entry.location.relative_to(root.parent), taken)


def _entries(location: Path, depth: int, skipped: Path) -> Iterator[Entry]:
    folder = Folder(location)
    try:
        layout = layout_of(folder)
        names = folder.names() if layout in (None, LOOSE) else []
    except Unreadable as error:
        yield Entry(location, None, str(error))
        return
    if layout:
        yield Entry(location, layout)
    found = bool(layout)
    for name in names:
        if name not in SYSTEM_FOLDERS and location / name != skipped:
            for entry in _below(folder, name, depth, skipped):
                # Beside one host's files, whatever else lies there is listed as unused.
                if entry.layout or not layout:
                    found = True
                    yield entry
    if not found and depth:
        yield Entry(
            location,
            None,
            f"{location.name} holds nothing that an audit reads. "
            "Save the output of commands such as lszcrypt -V in it.",
        )


def _below(folder: Folder, name: str, depth: int, skipped: Path) -> Iterator[Entry]:
    location, archive = folder.root / name, ARCHIVE.fullmatch(name)
    if os.path.islink(location):
        yield Entry(location, None, f"{name} is a link, so it was not followed.")
    elif folder.is_folder(name) and depth < DEEPEST:
        yield from _entries(location, depth + 1, skipped)
    elif folder.is_folder(name):
        yield Entry(location, None, f"{name} is more than {DEEPEST} folders deep, so it was not read. Move it up.")
    elif archive and not folder.is_folder(archive.group(1)):
        yield Entry(location, None, f"{name} is packed. Unpack it first.")


def _audit(entry: Entry, relative: Path, taken: set[str]) -> HostResult:
    date = DATE.match(entry.location.name)
    origin = {"folder": printable(str(relative)), "collected": date and "-".join(date.groups())}
    if not entry.layout:
        return host.unread(_unique(entry.location.name, taken), origin, entry.problem)
    collection = Collection(Folder(entry.location), entry.layout)
    own_name = collection.prompt_host or Reading(collection).optional("hostname").get("name")
    return host.audit(collection, _unique(own_name or entry.location.name, taken), origin)


def _unique(wish: str, taken: set[str]) -> str:
    """Two collections of one host are both reported. Some file systems take web1 and WEB1 for one name."""
    stem = printable(wish)[:LONGEST_QUOTED_NAME]
    while len(quote(stem, safe="")) > LONGEST_QUOTED_NAME:
        stem = stem[:-1]
    name, number = stem, 1
    while name.lower() in taken:
        number += 1
        name = f"{stem} ({number})"
    taken.add(name.lower())
    return name
