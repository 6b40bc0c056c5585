# SPDX-License-Identifier: GPL-3.0-or-later
"""Describing other people's TLS virtual hosts, in the same terms for every web server."""

import contextlib
import functools
import os
import re
import socket
from typing import Callable, Dict, List, Mapping, Optional, Sequence

from .._base import site_files
from .._base.cache import cached
from .._base.parsers.directives import Directive, everywhere
from .._base.shapes import Record
from .._base.stored import Adopted
from .._base.virtual_hosts import CIPHER_COMMAND, MINIMUM_COMMAND, Include, Line, Pair, Span, TlsHost
from .._base.x509 import issue
from .._engine import foreign_files, startup
from .._ledger.ownership import CONFIGURATION
from .._system import disk

# Null for a directive that is not about keys, certificates or ciphers.
KindOf = Callable[[Directive], Optional[str]]


def lines(directives: Sequence[Directive], kind_of: KindOf) -> List[Line]:
    kinds = ((each, kind_of_ours(each) or kind_of(each)) for each in directives if each.words)
    return [line(each, kind) for each, kind in kinds if kind]


def kind_of_ours(directive: Directive) -> Optional[str]:
    """For the include of a site file, and for a placeholder."""
    if directive.name in ("include", "includeoptional"):
        return site_files.INCLUDE if site_files.is_one("".join(directive.words)) else None
    return directive.words[0].lower() if directive.name == site_files.COMMENT else None


def line(directive: Directive, kind: str = "") -> Line:
    """Without a `kind` only its place is told, since its text can hold a password."""
    has_secret = any(without_secret(word) != word for word in directive.words)
    is_text = directive.text == disk.encode(directive.text).decode("utf-8", "replace")
    fixed = why_fixed(directive.path) if directive.text else "a macro or the command line writes it"
    if kind and (has_secret or not is_text):
        fixed, directive = "it is not a plain path", directive._replace(words=["?"], text="")
    words, text = (directive.words, directive.text) if kind else ([], "")
    return {**_span(directive), "place": directive.place, "kind": kind, "words": words, "text": text, "fixed": fixed}


def command_kind(directive: Directive) -> Optional[str]:
    """For a directive that passes a command to OpenSSL."""
    command = "".join(directive.words[:1]).lower()
    return command if command in (CIPHER_COMMAND, MINIMUM_COMMAND) else None


def fix_shared_lines(hosts: Sequence[TlsHost], sections: Sequence[Directive], top: Sequence[Directive]) -> None:
    """Marks the lines of a file that is included outside the TLS virtual hosts too, whose `sections` are given.

    Lines that are ours already can still be renewed and given back.
    """
    inside = {id(each) for section in sections for each in section.block}
    real_path = functools.lru_cache(maxsize=None)(os.path.realpath)
    outside = {(real_path(each.path), str(each.line)) for each in everywhere(top) if id(each) not in inside}
    for host in (each for each in hosts if not _has_our_lines(each)):
        for each in (*host["lines"], host["first_line"]):
            if (each["path"], each["place"].rpartition(":")[2]) in outside and each["path"] != _file_of(host):
                each["fixed"] = each["fixed"] or "its file is also included outside the TLS virtual hosts"


def fix_inherited_lines(main: TlsHost, others: Sequence[TlsHost]) -> None:
    """Marks the lines of the whole server, where it serves TLS itself and TLS virtual hosts inherit from it."""
    if others and not _has_our_lines(main):
        for each in (*main["lines"], main["first_line"]):
            each["fixed"] = "the TLS virtual hosts inherit it. Put this port's settings in a virtual host too"


def still_including(adopted: Mapping[str, Adopted]) -> Dict[str, List[str]]:
    """By site, the files that we have edited and that have its line, whether or not the server reads them."""
    texts = {path: disk.read_text(path) or "" for each in adopted.values() for path in each["edited"]}
    with_file = ((name, each["edited"], each["file"]) for name, each in adopted.items() if "file" in each)
    return {name: [path for path in paths if file in texts[path]] for name, paths, file in with_file}


def with_overridden(pairs: List[Pair]) -> List[Pair]:
    """OpenSSL holds one certificate for each kind of key, which is the last that it was given."""
    if len(pairs) < 2:
        return pairs
    leaves = [startup.leaf_in(each["certificate"]) for each in pairs]
    kinds = [leaf.public_key.algorithm if leaf else each["certificate"] for leaf, each in zip(leaves, pairs)]
    return [{**each, "is_overridden": kinds[at] in kinds[at + 1 :]} for at, each in enumerate(pairs)]


def _has_our_lines(host: TlsHost) -> bool:
    return any(CONFIGURATION in each["text"] for each in host["lines"])


def _file_of(host: TlsHost) -> str:
    return os.path.realpath(host["place"].rpartition(":")[0])


def include(directive: Directive, files: Sequence[str]) -> Include:
    return {**_span(directive), "files": list(files)}


def without_secret(word: str) -> str:
    """The place of a key can be the key itself, or a URI with the PIN in it."""
    return re.sub(r"(?s)(^data:|pin-value=).+", r"\1", word)


def absolute(root: str, path: str) -> str:
    """The file itself stays a link if it is one, since a renewal may point that elsewhere."""
    folder, name = os.path.split(os.path.join(root, path))
    return os.path.join(os.path.realpath(folder) if ".." in folder.split("/") else folder, name)


def resolved(listen: Record) -> Record:
    """With `*` for every address, and the address of a name."""
    address = listen["address"].strip("[]")
    if address != "*" and not issue.is_address(address):
        with contextlib.suppress(OSError, UnicodeError):
            address = socket.getaddrinfo(address, None, type=socket.SOCK_STREAM)[0][4][0]
    address = "*" if address in ("0.0.0.0", "::") else address
    return {"address": address, "port": listen["port"], "default": listen.get("default", False)}


def _span(directive: Directive) -> Span:
    path, end = os.path.realpath(directive.path), directive.start + len(directive.text)
    return {"path": path, "start": directive.start, "end": end, "digest": _digest(path)}


@cached
def _digest(path: str) -> str:
    return foreign_files.digest(disk.read_text(path) or "") if os.path.isfile(path) else ""


def why_fixed(path: str) -> Optional[str]:
    """A file is replaced in one step, by another of its name."""
    real = os.path.realpath(path)
    if not (os.access(real, os.W_OK) and os.access(os.path.dirname(real), os.W_OK)):
        return "its file is immutable, or on a read-only file system"
    if os.stat(real).st_nlink > 1:
        return "its file has another hard link"
    with contextlib.suppress(OSError):
        if "system.posix_acl_access" in os.listxattr(real):
            return "its file has an ACL"
    return None
