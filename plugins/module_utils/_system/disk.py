# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading and atomically replacing files, with their owner, mode and SELinux context."""

import contextlib
import os
import re
import stat
import subprocess
import tempfile
from typing import Callable, Iterator, List, NamedTuple, Optional

from .._base.errors import HostError
from . import commands

SELINUX_ATTRIBUTE = "security.selinux"
SPARE_BYTES = 512 * 1024
SPARE_INODES = 64
BLOCK_BEGIN, BLOCK_END = "# BEGIN zlinux.crypto. Changes between these lines are replaced.", "# END zlinux.crypto"


class FileState(NamedTuple):
    """A regular file, or a symbolic link when `link` is set. An attribute of None is left alone."""

    content: bytes = b""
    mode: Optional[int] = None
    uid: Optional[int] = None
    gid: Optional[int] = None
    context: Optional[str] = None
    link: Optional[str] = None


def owned(content: bytes, mode: int = 0o644) -> FileState:
    """A file owned by root, the user that the modules run as."""
    return FileState(content, mode, os.geteuid(), os.getegid())


def read_text(path: str) -> Optional[str]:
    """None if the file does not exist. Bytes that are not UTF-8 survive a later `encode`."""
    try:
        with open(path, "rb") as stream:
            return stream.read().decode("utf-8", "surrogateescape")
    except (FileNotFoundError, NotADirectoryError):
        return None


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def read_state(path: str) -> Optional[FileState]:
    if os.path.islink(path):
        return FileState(link=os.readlink(path))
    if not os.path.exists(path):
        return None
    with open(path, "rb") as stream:
        status = os.fstat(stream.fileno())
        return FileState(stream.read(), stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid, _context(path))


def inherit(wanted: Optional[FileState], current: Optional[FileState]) -> Optional[FileState]:
    """Fills in what `wanted` leaves alone, so that the two states can be compared."""
    if wanted is None or current is None or wanted.link or current.link:
        return wanted
    return current._replace(**{field: value for field, value in wanted._asdict().items() if value is not None})


def write_state(path: str, state: Optional[FileState], finish: Optional[Callable[[int], None]] = None) -> None:
    """Makes `path` match `state` in one step. None removes the file. `finish` gets the draft's descriptor."""
    if state is None:
        remove(path)
        return
    folder, draft = os.path.dirname(path), draft_of(path)
    make_folder(folder)
    remove(draft)
    try:
        if state.link:
            os.symlink(state.link, draft)
        else:
            _write_draft(draft, state, finish)
        os.replace(draft, path)
    finally:
        remove(draft)
    sync(folder)
    if state.context is None:
        label(path)


def draft_of(path: str) -> str:
    """The name is fixed, so the next write or undo clears what a killed write left. It matches no *.conf pattern."""
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name}.zlinux-new")


def update(path: str, wanted: Optional[FileState]) -> None:
    """Keeps what `wanted` leaves alone."""
    write_state(path, inherit(wanted, read_state(path)))


def block_in(text: str) -> Optional[str]:
    """The lines that `with_block` has put there."""
    found = re.search(rf"(?ms)^{BLOCK_BEGIN}\r?\n(.*?)^{BLOCK_END}\r?$", text)
    return found.group(1).replace("\r\n", "\n") if found else None


def with_block(text: str, block: Optional[str]) -> str:
    """Someone else's text with our lines at its end, between two comments. None takes them out again."""
    begin, end = BLOCK_BEGIN, BLOCK_END
    found = re.search(rf"^{begin}\r?\n.*?^{end}(\r?\n|\Z)", text, re.MULTILINE | re.DOTALL)
    before, after = (text[: found.start()], text[found.end() :]) if found else (text, "")
    if re.search(rf"{begin}|{end}(?! \w)", before + after) or (found and found.group().count(begin) > 1):
        raise HostError(f"The lines {begin!r} and {end!r} do not pair up in a file. Fix it by hand.")
    if block is None:
        return before + after
    line_end = "\r\n" if "\r\n" in before else "\n"
    lines = [*([""] if before and not before.endswith("\n") else []), begin, *block.splitlines(), end]
    return before + "".join(line + line_end for line in lines) + after


def tail(path: str, size: int) -> str:
    """The last bytes of a log. Empty if there is none."""
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as stream:
        stream.seek(max(0, os.path.getsize(path) - size))
        return stream.read().decode("utf-8", "replace")


def plain_path(path: str) -> str:
    """One that configuration files can name without quoting anything but blanks."""
    if not re.fullmatch(r"/[\w .,+=@~/-]*", path) or ".." in path.split("/"):
        raise HostError(
            f"{path!r} must be an absolute path of letters, digits, blanks and the characters . , + = @ ~ _ -"
        )
    return os.path.normpath(path)


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)


@contextlib.contextmanager
def overwritten_afterwards(path: str) -> Iterator[None]:
    """Zeroes a secret file's blocks once it has no name. Snapshots and copy-on-write file systems keep them anyway."""
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "wb") as stream:
        yield
        status = os.fstat(stream.fileno())
        if not status.st_nlink:
            sync(os.path.dirname(path))  # or a crash could leave zeros under its name
            stream.write(bytes(status.st_size))
            stream.flush()
            os.fsync(stream.fileno())


def links_on_the_way(path: str) -> List[str]:
    """The symbolic links that lead from `path` to its file, each under the real path of its folder."""
    found: List[str] = []
    while os.path.islink(path):
        link = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
        if link in found:
            break
        found.append(link)
        path = os.path.join(os.path.dirname(link), os.readlink(link))
    return found


def make_folder(path: str, mode: int = 0o755) -> None:
    """Like `mkdir -p`, whatever the umask. `mode` is for the last component."""
    if os.path.isdir(path):
        return
    make_folder(os.path.dirname(path))
    with contextlib.suppress(FileExistsError):
        os.mkdir(path, mode)
        os.chmod(path, mode)
        label(path)


@contextlib.contextmanager
def scratch(purpose: str, parent: Optional[str] = None) -> Iterator[str]:
    """A private folder that goes even if this process is killed, since it may hold a PIN."""
    folder = tempfile.mkdtemp(prefix=f"zlinux-{purpose}-", dir=parent)
    # Its standard input ends when this process does.
    sweep = ["/bin/sh", "-c", 'trap "" HUP INT TERM; read -r nothing; rm -rf "$0"', folder]
    silent = subprocess.DEVNULL
    with subprocess.Popen(sweep, stdin=subprocess.PIPE, stdout=silent, stderr=silent, cwd="/", start_new_session=True):
        yield folder


def free_bytes(path: str) -> int:
    disk = _disk_of(path)
    return disk.f_bavail * disk.f_frsize


def require_space(path: str, needed: int = 0) -> None:
    disk, free = _disk_of(path), free_bytes(path)
    needed += SPARE_BYTES
    if free < needed:
        raise HostError(
            f"The file system of {path} has {free // 1024} KiB free and this change needs {needed // 1024} KiB. "
            "A write to a full disk can lose keys. Free some space and run again."
        )
    if disk.f_files and disk.f_favail < SPARE_INODES:
        raise HostError(f"The file system of {path} has run out of inodes. Remove some files and run again.")


def _disk_of(path: str) -> os.statvfs_result:
    while not os.path.exists(path):
        path = os.path.dirname(path) or "/"
    return os.statvfs(path)


def _context(path: str) -> Optional[str]:
    try:
        return os.getxattr(path, SELINUX_ATTRIBUTE).rstrip(b"\0").decode()
    except OSError:
        return None


def label(*paths: str) -> None:
    """Applies the SELinux policy's labels, since a new file only inherits its folder's."""
    if paths and os.path.exists("/sys/fs/selinux/enforce") and commands.which("restorecon"):
        commands.run(["restorecon", *paths], check=False)


def _write_draft(path: str, state: FileState, finish: Optional[Callable[[int], None]]) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with os.fdopen(descriptor, "wb") as stream:
        stream.write(state.content)
        stream.flush()
        os.fchown(descriptor, -1 if state.uid is None else state.uid, -1 if state.gid is None else state.gid)
        if finish:
            finish(descriptor)
        os.fchmod(descriptor, 0o644 if state.mode is None else state.mode)
        if state.context and state.context != _context(path):
            os.setxattr(descriptor, SELINUX_ATTRIBUTE, state.context.encode())
        os.fsync(descriptor)


def sync(path: str) -> None:
    """A file or a folder."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
