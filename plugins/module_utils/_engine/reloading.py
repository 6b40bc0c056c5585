# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a reload is enough to apply a change. The same answer holds for the change and for its undo."""

import fnmatch
from typing import Collection, Mapping, Optional, Set, Tuple

from .._base.stored import Service
from .._keys.certificates.keyring import Uris
from .._keys.pkcs11 import guard_bundle, key_uris
from .._ledger import registry
from .._system import disk
from . import drop_ins

# A process keeps the environment and the OpenSSL configuration that it started with.
READ_AT_START = ("/etc/systemd/*", "*/openssl.cnf")


def takes_up(paths: Collection[str], before: Optional[Service], after: Optional[Service]) -> bool:
    """Only for the role's own files do we know when the server reads them."""
    entries = [each for each in (before, after) if each]
    if not (entries and entries[-1]["traits"]["reloads"]) or _stack(before) != _stack(after):
        return False
    unit = entries[0]["unit"]
    own = {path for entry in entries for path in registry.role_files(entry)}
    pins = {each["path"] for entry in entries for used in entry["tokens"] for each in used["pin_files"]}
    at_start = {path for pattern in READ_AT_START for path in fnmatch.filter(own, pattern)}
    unread = {registry.path(unit), drop_ins.guard_path(unit), guard_bundle.PATH}
    return set(paths) <= (own - pins - at_start | unread) and not _rebinds(before, after)


def tells_keys_apart(entry: Service, uris: Uris, new_texts: Mapping[str, str]) -> bool:
    """While old and new workers overlap two keys have one label, so the new files have to name an id."""
    by_hand = [path for site in entry.get("adopted", {}).values() for path in site["by_hand"]]
    paths = {*entry["files"], *registry.role_files(entry), *by_hand}
    texts = (new_texts[path] if path in new_texts else disk.read_text(path) or "" for path in paths)
    return uris.can_overlap and not any(key_uris.is_in(text, uris.plain) for text in texts)


def _stack(entry: Optional[Service]) -> Tuple[object, ...]:
    return ([used["id"] for used in entry["tokens"]], entry["interface"]) if entry else ([], None)


def _rebinds(before: Optional[Service], after: Optional[Service]) -> bool:
    """From one address of a port to all of them, or back. A reload opens the new socket before it closes the old."""

    def ports(entry: Optional[Service], everywhere: bool) -> Set[int]:
        endpoints = entry["endpoints"] if entry else []
        return {each["port"] for each in endpoints if (each["host"] == "localhost") == everywhere}

    moved = ports(before, True) ^ ports(after, True)
    return any(all(port in ports(each, True) | ports(each, False) for each in (before, after)) for port in moved)
