# SPDX-License-Identifier: GPL-3.0-or-later
"""The parts of a dbginfo.sh collection: commands' output in sections of one file, and sysfs in an archive."""

import gzip
import re
import tarfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from .folder import LARGEST_FILE, MIB, Folder, Unreadable

SECTIONED_FILES = ("runtime.out", "network.out")
LARGEST_SECTIONED = 256 * MIB
SYSFS_ARCHIVE = "sysfs.tgz"
LARGEST_SYSFS = 1024 * MIB
RULE = re.compile(r"#{20,}\s*")
# Older releases put the user before the host.
PROMPT = re.compile(r"(?:[\w.-]*@)?([\w.-]+)> +(\S[^#]*)")
NOT_AVAILABLE = re.compile(r'(\S+: Warning: )?Command ".*" not available')
FAILED = re.compile(r'\S+: Warning: Command ".*" failed|rc=\d+|-> command cancelled by timeout')


@dataclass
class Section:
    host: str
    command: str
    lines: list[str] = field(default_factory=list)
    size: int = 0
    available: bool = True
    failed: bool = False
    # A file that was cut short lacks the blank line that follows a command that worked.
    complete: bool = False

    def add(self, line: str) -> None:
        self.size += len(line)
        self.complete = not line.strip()
        if NOT_AVAILABLE.fullmatch(line.rstrip()):
            self.available = False
        elif FAILED.fullmatch(line.rstrip()):
            self.failed = True
        elif self.size <= LARGEST_FILE:
            self.lines.append(line)


def sections(folder: Folder, name: str, wanted: Callable[[str], object]) -> list[Section]:
    """The first of each command. A later one can be a quotation, since root's shell history is in the file too."""
    found: dict[str, Section] = {}
    section, after_rule = None, False
    with folder.open_text(name, LARGEST_SECTIONED) as stream:
        for line in iter(partial(stream.readline, MIB), ""):
            prompt = PROMPT.match(line) if after_rule else None
            after_rule = line.startswith("#") and RULE.fullmatch(line) is not None
            if prompt:
                command = " ".join(prompt.group(2).split())
                section = None
                if wanted(command) and command not in found:
                    section = found[command] = Section(prompt.group(1), command)
            elif section and not after_rule:
                section.add(line)
    return list(found.values())


class _Bounded(gzip.GzipFile):
    """tarfile reads a header of any size into memory, and skips a file of any size by unpacking it."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= MIB:
            raise tarfile.ReadError("a header is too large")
        self._stop_beyond_limit(self.tell() + size)
        return super().read(size)

    def seek(self, offset: int, whence: int = 0) -> int:
        if whence == 0 and offset < super().seek(0, 1):
            raise tarfile.ReadError("an entry has a negative size")
        self._stop_beyond_limit(offset)
        return super().seek(offset, whence)

    @staticmethod
    def _stop_beyond_limit(offset: int) -> None:
        if offset > LARGEST_SYSFS:
            raise Unreadable(f"{SYSFS_ARCHIVE} unpacks to more than the limit of {LARGEST_SYSFS // MIB} MiB.")


def sysfs_files(folder: Folder, paths: set[str]) -> dict[str, str]:
    """Nothing is unpacked to the disk."""
    with folder.open(SYSFS_ARCHIVE, LARGEST_SYSFS) as packed:
        try:
            with tarfile.TarFile(fileobj=_Bounded(fileobj=packed)) as archive:
                return dict(_members(archive, set(paths)))
        except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, RecursionError) as error:
            raise Unreadable(f"{SYSFS_ARCHIVE} is damaged: {error}.") from None


def _members(archive: tarfile.TarFile, paths: set[str]) -> Iterator[tuple[str, str]]:
    while paths and (member := archive.next()):
        path = member.name.lstrip("./")
        stream = archive.extractfile(member) if path in paths and member.isreg() else None
        if stream:
            paths.remove(path)
            yield path, stream.read(4096).decode("ascii", "replace")
        archive.members.clear()  # type: ignore[attr-defined]  # or it keeps every header
