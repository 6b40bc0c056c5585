# SPDX-License-Identifier: GPL-3.0-or-later
"""Who serves a key or is configured to. The host is looked at only when something is about to go."""

import os
import re
from typing import Iterator, Optional, Sequence, Set

from ..._base.shapes import Record
from ..._keys.certificates import sources
from .. import listening
from . import mentions
from .places import Places


class Users:
    def __init__(self, options: Record, files: Sequence[str]) -> None:
        """`files` are all that may be asked about."""
        self._options, self._files = options, files
        self._found: Optional[Record] = None
        self._places: Optional[Places] = None

    def serving(self, fingerprints: Set[str], ours_too: bool = True) -> Iterator[str]:
        listeners = self._look()["listeners"]
        ours = {(each["pid"], each["port"], each["server_name"]) for each in listeners if each["site"]}
        for each in listeners:
            if each["pairs"] and all(sources.holds_key(pair["key"]) for pair in each["pairs"]):
                continue  # it has a file, and `of_file` tells whether that is the one to go
            counts = ours_too or (each["pid"], each["port"], each["server_name"]) not in ours
            if counts and each["certificate"] and each["certificate"]["key_fingerprint"] in fingerprints:
                yield f"{each['process'] or 'a process'} on port {each['port']}"
        yield from _unexamined(self._look()["problems"])

    def of_file(self, path: str) -> Iterator[str]:
        for server in self._look()["servers"].values():
            for place, key in server["key_lines"].items():
                if os.path.realpath(key) == os.path.realpath(path):
                    yield place
        yield from mentions.of_file(path, self._read())
        yield from _unexamined(self._read().problems)

    def of_uris(self, *uris: str) -> Iterator[str]:
        """The URIs of one key, or that of a token."""
        starts = [re.sub("type=private$", "", uri) if "type=" in uri else uri + ";" for uri in uris]
        for server in self._look()["servers"].values():
            yield from (place for place, key in server["key_lines"].items() if any(each in key for each in starts))
        yield from mentions.of_uris(uris, self._read())
        yield from _unexamined(self._read().problems)

    def _look(self) -> Record:
        self._found = self._found or listening.query(self._options)
        return self._found

    def _read(self) -> Places:
        self._places = self._places or Places(self._files)
        return self._places


def _unexamined(problems: Sequence[str]) -> Iterator[str]:
    return (f"whatever could not be examined ({each.rstrip('.')})" for each in problems)
