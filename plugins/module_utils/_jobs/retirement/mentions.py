# SPDX-License-Identifier: GPL-3.0-or-later
"""Which of a host's places lead to a file, or to a key in a token. In doubt, a place counts."""

import fnmatch
import functools
import os
import re
from typing import Iterator, Sequence

from ..._base.parsers import path_words
from ..._keys.pkcs11 import key_uris
from ..._ledger import ownership
from ..._system import disk
from .. import products
from .places import Places, Text


def of_file(path: str, places: Places) -> Iterator[str]:
    """The file need not exist any more. The links by which `path` itself leads to it do not count."""
    file = _File(path, places)
    links = [each for each in places.links if each not in file.names and file.is_at(each)]
    count = os.stat(path).st_nlink if os.path.exists(path) else 1
    # A bind mount shows the one name twice.
    hard = [each for each in links if count > 1 and not os.path.islink(each)]
    symbolic = [each for each in links if os.path.islink(each) and not each.startswith(ownership.CONFIGURATION + "/")]
    file.names += links
    uses = path_words.macro_uses(line for text in places.texts for _place, line, _words in text.lines)
    for text in places.texts:
        forms = path_words.expanded((line for _place, line, _words in text.lines), uses)
        for (place, line, written), made in zip(text.lines, forms):
            words = written if made is None else [word for each in made for word in path_words.paths(each)]
            loaded = path_words.folders_loaded(line)
            if any(file.is_named(word, text) for word in words) or any(map(file.is_in, loaded)):
                yield place
    texts = {each.place: " ".join(line for _place, line, _words in each.lines) for each in places.texts}
    yield from products.KEY_STORES.users_by_default(file.names, places.servers, texts)
    yield from (f"the symbolic link {each}" for each in symbolic)
    yield from (f"the hard link {each}" for each in hard)
    if count > 1 + len(hard):
        yield f"another hard link (see `find / -samefile {file.names[0]}`)"


def of_uris(uris: Sequence[str], places: Places) -> Iterator[str]:
    """`uris` are those of one key, or of a whole token. People leave out attributes, and write them in any order."""
    own = {name: value for uri in uris for name, value in key_uris.attributes(uri).items()}
    telling = {"object", "id"} & set(own) or {"token", "serial"}
    for place, line, _words in (each for text in places.texts for each in text.lines if "pkcs11:" in each[1]):
        for written in map(key_uris.attributes, path_words.URI.findall(line)):
            shared = set(written) & set(own) - {"type"}
            if shared & telling and all(written[name] == own[name] for name in shared):
                yield place


class _File:
    def __init__(self, path: str, places: Places) -> None:
        self._places = places
        self._real = os.path.realpath(path)
        self.names = list(dict.fromkeys([self._real, *disk.links_on_the_way(path), os.path.normpath(path)]))
        self.is_at = functools.lru_cache(maxsize=None)(self._is_at)

    def is_named(self, word: str, text: Text) -> bool:
        if word.startswith("/"):
            return self._fits(word) if "*" in word else self.is_at(word)
        rest = word.rpartition("*")[2].lstrip("/")
        tail = "/" + re.sub(r"^(\.\.?/)+", "", rest)
        if os.path.basename(tail) not in map(os.path.basename, self.names):
            return False
        servers = [each for each in text.folders if each in self._places.servers]
        folders = [*text.folders, *(each for server in servers for each in products.KEY_STORES.folders_of(server))]
        candidates = [os.path.join(each, rest) for each in folders]
        if any(map(self.is_at, candidates)):
            return True
        # It starts at a folder that only its program knows, unless there is another file that it can mean.
        return any(name.endswith(tail) for name in self.names) and not any(map(os.path.isfile, candidates))

    def is_in(self, loaded: str) -> bool:
        """Beside a certificate, HAProxy also loads the file with .key added."""
        folders = [os.path.dirname(name) for name in self.names]
        return self._places.is_local(loaded) and (os.path.realpath(loaded) in folders or self.is_at(loaded + ".key"))

    def _fits(self, pattern: str) -> bool:
        """Only a pattern that names the file's folder or the file counts, since scripts are full of /etc/$1/$2."""
        folder, name = os.path.split(pattern)
        if "*" in folder:
            return "*" not in name and any(fnmatch.fnmatchcase(each, pattern) for each in self.names)
        folder = os.path.realpath(folder) if self._places.is_local(folder) else folder
        is_specific = name.strip("*") or folder.count("/") > 1
        return bool(is_specific) and any(
            os.path.dirname(each) == folder and fnmatch.fnmatchcase(os.path.basename(each), name) for each in self.names
        )

    def _is_at(self, path: str) -> bool:
        target = os.path.join(os.path.dirname(path), os.readlink(path)) if self._is_local_link(path) else path
        if not self._places.is_local(os.path.normpath(target)):
            return False
        try:
            return os.path.samefile(path, self._real)
        except OSError:
            return not os.path.exists(self._real) and os.path.realpath(path) == self._real

    def _is_local_link(self, path: str) -> bool:
        return self._places.is_local(path) and os.path.islink(path)
