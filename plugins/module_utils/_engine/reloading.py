# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a reload is enough to apply a change. The same answer holds for the change and for its undo."""

import fnmatch
import os
import re
from typing import Collection, List, Mapping, Optional, Sequence, Set, Tuple

from .._base.stored import Service
from .._keys.certificates import installed
from .._keys.certificates.keyring import Uris
from .._keys.pkcs11 import guard_bundle, key_uris
from .._keys.pkcs11.token import Token
from .._ledger import journal, registry
from .._ledger.changes import Change
from .._system import disk
from .._system.disk import FileState
from . import control, drop_ins

# A process keeps the environment and the OpenSSL configuration that it started with.
READ_AT_START = ("/etc/systemd/*", "*/openssl.cnf")
# Lines of those files that make no difference to a server that runs. The second names the section that it has read.
OF_THE_NEXT_START = re.compile(r"(?m)^(#.*|default::nginx = .*|ExecStartPost=.*)?\n")


def takes_up(paths: Collection[str], before: Optional[Service], after: Optional[Service]) -> bool:
    """Only for the role's own files do we know when the server reads them."""
    entries = [each for each in (before, after) if each]
    if not (entries and entries[-1]["traits"]["reloads"]) or _stack(before) != _stack(after):
        return False
    unit = entries[0]["unit"]
    own = {path for entry in entries for path in registry.role_files(entry)}
    pins = {each["path"] for entry in entries for used in entry["tokens"] for each in used["pin_files"]}
    at_start = set(filter(is_read_at_start, own))
    unread = {registry.path(unit), drop_ins.guard_path(unit), guard_bundle.PATH}
    return set(paths) <= (own - pins - at_start | unread) and not _rebinds(before, after)


def of_the_process(paths: Collection[str], files: Mapping[str, Optional[FileState]], before: Service) -> List[str]:
    """Without the files whose change is nothing to the running server: it is for its next start, or for commands."""

    def in_effect(state: Optional[FileState]) -> Optional[str]:
        return state and OF_THE_NEXT_START.sub("", disk.with_block(state.content.decode("latin-1"), None))

    def is_inert(path: str) -> bool:
        if is_read_at_start(path):
            return in_effect(disk.read_state(path)) == in_effect(files[path])
        return bool(before["tokens"]) and path.endswith("/pin") and path not in before["files"]

    return [path for path in paths if not is_inert(path)]


def why_workers_are_stale(change: Change, tokens: Sequence[Token]) -> Optional[str]:
    """A worker that could not read its token goes on failing after the repair, while the other workers serve."""
    run = journal.load(journal.location_of(change.run.id))
    repairs = [journal.details(each) for each in (run["entries"] if run else []) if each["type"] == "repair"]
    opened = [each["path"] + "/" for each in repairs if each.get("admits_group")]
    for token in tokens:
        if token.folder and any(path.startswith(os.path.realpath(token.folder) + "/") for path in opened):
            return f"replace the workers that could not read the {token}"
    return None


def is_read_at_start(path: str) -> bool:
    return any(fnmatch.fnmatch(path, pattern) for pattern in READ_AT_START)


def tells_keys_apart(change: Change, entry: Service, moving: Mapping[str, Uris], new_texts: Mapping[str, str]) -> bool:
    """While old and new workers overlap, two keys have one label, and the certificate's own file is the old one.

    So for each certificate whose key is `moving`, all of the service's files have to name a copy and the key's id.
    """
    if not moving:
        return True
    server = control.find(entry["unit"], entry.get("scripts"))
    theirs = change.read_configuration(server.name, server.scripts).files if server.status().active else ()
    by_hand = [path for site in entry.get("adopted", {}).values() for path in site["by_hand"]]
    paths = {*entry["files"], *registry.role_files(entry), *by_hand, *map(os.path.realpath, theirs)}
    texts = [new_texts[path] if path in new_texts else disk.read_text(path) or "" for path in paths]
    named = "\n".join(key_uris.pointed_at(text) or text for text in texts)
    return all(
        uris.can_overlap and uris.plain not in named and installed.paths(name).certificate not in named
        for name, uris in moving.items()
    )


def _stack(entry: Optional[Service]) -> Tuple[object, ...]:
    return ([used["id"] for used in entry["tokens"]], entry["interface"]) if entry else ([], None)


def _rebinds(before: Optional[Service], after: Optional[Service]) -> bool:
    """From one address of a port to all of them, or back. A reload opens the new socket before it closes the old."""

    def ports(entry: Optional[Service], everywhere: bool) -> Set[int]:
        endpoints = entry["endpoints"] if entry else []
        return {each["port"] for each in endpoints if (each["host"] == "localhost") == everywhere}

    moved = ports(before, True) ^ ports(after, True)
    return any(all(port in ports(each, True) | ports(each, False) for each in (before, after)) for port in moved)
