# SPDX-License-Identifier: GPL-3.0-or-later
"""The owner and mode that the collection's folders and files must have, as far as no inventory is needed to tell."""

import fnmatch
import glob
import os
import re
from typing import Dict, Iterable, Iterator, List, Tuple

from .._system import access, accounts
from .._system.access import Access, Fault
from . import lease, records, registry

CONFIGURATION = "/etc/zlinux-crypto"
PROGRAMS = "/usr/local/libexec/zlinux-crypto"
KEY_FILE = re.compile(r".*/certificates/[^/]+\.key(~\w+)?")
# Root runs the commands in these files.
DROP_INS = "/etc/systemd/system/*.service.d/zlinux-crypto*.conf"
UNIT_FILES = (DROP_INS, "/etc/systemd/system/zlinux-crypto*")


def faults() -> List[Fault]:
    """Folders come before what is in them."""
    wanted: Dict[str, Access] = {**dict(_folders()), **dict(_unit_files()), **dict(_pin_files())}
    found = {path: access.read(path) for path in sorted(wanted)}
    return [Fault(path, now, wanted[path]) for path, now in found.items() if now and now != wanted[path]]


def around_drop_ins(paths: Iterable[str]) -> Iterator[Fault]:
    """The folders of those that are our drop-ins, which need not exist yet."""
    for path in fnmatch.filter(paths, DROP_INS):
        found = access.read(os.path.dirname(path))
        if found and found.lets_others_write:
            yield Fault(os.path.dirname(path), found, access.ours(found.mode & ~0o022))


def _folders() -> Iterator[Tuple[str, Access]]:
    # The copy in a backup has the owners of its token.
    for path, is_folder, found in access.tree(records.ROOT, closed="folder"):
        if "/incomplete" not in path:
            yield path, access.ours(found.mode & ~0o022 if is_folder else 0o600)
    for top in (records.ROOT, lease.FOLDER):
        yield os.path.realpath(top), access.ours(0o700)
    for path, is_folder, _found in access.tree(PROGRAMS):
        yield path, access.ours(0o755 if is_folder else 0o644)
    # Its other files have the owner and mode that their role gives them.
    for path, is_folder, _found in access.tree(CONFIGURATION):
        if is_folder or KEY_FILE.fullmatch(path):
            yield path, access.ours(0o755 if is_folder else 0o600)


def _unit_files() -> Iterator[Tuple[str, Access]]:
    for path in (each for pattern in UNIT_FILES for each in glob.glob(pattern) if os.path.isfile(each)):
        yield path, access.ours(0o644)
        yield from ((each.path, each.wanted) for each in around_drop_ins([path]))


def _pin_files() -> Iterator[Tuple[str, Access]]:
    try:
        uses = [used for entry in registry.services() for used in entry["tokens"]]
    except records.Damaged:  # reported by whatever needs the entry
        return
    for each in (pin_file for used in uses for pin_file in used["pin_files"]):
        if accounts.user_exists(each.get("owner") or "root"):
            yield each["path"], Access(*accounts.ids(each.get("owner")), 0o600)
