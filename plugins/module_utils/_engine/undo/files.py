# SPDX-License-Identifier: GPL-3.0-or-later
"""How far each file can go back. That follows from the file as it is, so a rollback can be repeated."""

import contextlib
import json
import os
from typing import Collection, Dict, Iterable, List, Mapping, NamedTuple, Optional, Sequence

from ..._base import merging
from ..._base.parsers import xml_edits
from ..._base.stored import Entry, FileEntry, Service
from ..._ledger import journal, records, registry
from ..._system import disk
from ..._system.disk import FileState


class Reversal(NamedTuple):
    path: str
    current: Optional[FileState]
    target: Optional[FileState]
    entries: List[FileEntry]  # those that `target` reverses
    edited: bool  # someone else's edit keeps it from going all the way
    secret: bool


def plan(entries: Sequence[Entry]) -> Dict[str, Reversal]:
    by_path: Dict[str, List[FileEntry]] = {}
    for entry in journal.of_files(entries):
        by_path.setdefault(entry["path"], []).append(entry)
    return {path: reverse(path, disk.read_state(path), chain) for path, chain in by_path.items()}


def reverse(path: str, current: Optional[FileState], chain: List[FileEntry]) -> Reversal:
    """`chain` is the file's entries, oldest first."""
    if any(entry["secret"] for entry in chain):
        return Reversal(path, current, None if chain[0]["before"] is None else current, chain, False, True)
    if journal.matches(current, chain[0]["before"]):
        return Reversal(path, current, current, chain, False, False)
    if current and xml_edits.MARK in current.content and not _is_untouched(current, chain):
        content = _with_earlier_attributes(current, chain)
        if content is None:
            return Reversal(path, current, current, [], True, False)
        return Reversal(path, current, current._replace(content=content), chain, False, False)
    state = current
    for position in reversed(range(len(chain))):
        entry = chain[position]
        # Damage to a file of our own is no edit to keep, once a later run has repaired it.
        if journal.matches(state, entry["after"]) or (state != current and "/zlinux-crypto" in path):
            state = journal.state_of(entry, entry["before"])
        elif not journal.matches(state, entry["before"]):  # else it was journalled and never written
            # An edit that a later run of ours overwrote no longer counts as a manual edit.
            merged = _without_our_lines(state, entry, current if state != current else None)
            if merged is None:
                return Reversal(path, current, state, chain[position + 1 :], True, False)
            state = merged
    return Reversal(path, current, state, chain, False, False)


def _with_earlier_attributes(current: FileState, chain: List[FileEntry]) -> Optional[bytes]:
    """None if the owner has changed an attribute that we set."""
    first = journal.state_of(chain[0], chain[0]["before"])
    ours = [first, *(journal.state_of(entry, entry["after"]) for entry in chain if entry.get("foreign"))]
    known = [list(xml_edits.edits_in(state.content).values()) for state in ours if state]
    is_ours = list(xml_edits.edits_in(current.content).values()) in known
    return xml_edits.with_edits_of(first.content, current.content) if first and is_ours else None


def _is_untouched(current: FileState, chain: List[FileEntry]) -> bool:
    """Nobody else has written to it between our changes, or since."""
    later = [*(journal.state_of(entry, entry["before"]) for entry in chain[1:]), current]
    return all(journal.matches(state, entry["after"]) for state, entry in zip(later, chain))


def _without_our_lines(state: Optional[FileState], entry: FileEntry, later: Optional[FileState]) -> Optional[FileState]:
    """An unmanaged file that was edited since, without our lines. None if the edit touched them, and still stands.

    `later` is the file as a later run of ours has left it.
    """
    sides = [journal.state_of(entry, side) for side in (entry["before"], entry["after"]) if entry.get("foreign")]
    if not (state and sides and sides[0] and sides[1]) or state.link:
        return None
    before, after = sides[0].content, sides[1].content
    if xml_edits.MARK in after:  # its notes are gone, and a merge by lines could cut a tag in two
        return None if xml_edits.MARK in before else state
    merged = merging.carried_over(after, before, state.content)
    if merged is None and merging.carried_over(before, after, state.content) is not None:
        return state  # an interrupted undo has been here
    if merged is None and later:
        content = merging.with_ours_again(after, before, state.content, later.content)
        merged = merging.carried_over(after, before, content, overriding=True)
    return None if merged is None else state._replace(content=merged)


def registry_after(reversals: Dict[str, Reversal]) -> Dict[str, Service]:
    """The services' entries as they will be, by unit."""
    entries = {registry.path(entry["unit"]): entry for entry in registry.services()}
    for path in (each for each in reversals if each.startswith(registry.path("")[: -len(".json")])):
        target = reversals[path].target
        entries.pop(path, None)
        entries.update({path: registry.whole(registry.upgraded(json.loads(target.content.decode())))} if target else {})
    return {entry["unit"]: entry for entry in entries.values()}


def write(states: Mapping[str, Optional[FileState]], secrets: Collection[str]) -> None:
    """A PIN file is gone while the rest changes, so that after a kill no service offers one token another's PIN."""
    ours = [path for path in states if path in secrets]
    for path in ours:
        wanted, current = states[path], disk.read_state(path)
        if not (wanted and current and wanted.content == current.content):
            disk.remove(path)
    # The registry follows the service's files, since an undo that is repeated reads it.
    for path in sorted(states, key=lambda path: (path in ours, records.holds(path))):
        disk.write_state(path, states[path])


def modified_at(paths: Iterable[str]) -> Dict[str, int]:
    return {path: os.stat(path).st_mtime_ns for path in paths if os.path.isfile(path) and not os.path.islink(path)}


def backdate(times: Mapping[str, int]) -> None:
    """For files that are back before the server has read them, so that they are not taken for an owner's edit."""
    for path, nanoseconds in times.items():
        with contextlib.suppress(FileNotFoundError):
            os.utime(path, ns=(nanoseconds, nanoseconds))


def remove_our_empty_folders(paths: Iterable[str]) -> None:
    """Removes the collection's empty folders above these files."""
    for folder in map(os.path.dirname, paths):
        while ("/zlinux-crypto" in folder or folder.endswith(".service.d")) and not records.holds(folder + "/"):
            with contextlib.suppress(OSError):  # it is gone already, or not empty
                os.rmdir(folder)
            folder = os.path.dirname(folder)  # noqa: PLW2901
