# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a host says which files its programs use: configuration, units, processes, and what those point at."""

import collections
import fnmatch
import glob
import itertools
import os
import re
from typing import Deque, Dict, Iterable, Iterator, List, NamedTuple, Optional, Sequence, Set, Tuple

from ..._base.errors import HostError
from ..._base.parsers import path_words
from ..._ledger import lease, ownership, records
from ..._system import commands, disk, processes
from .. import products

CONFIGURATION = ("/etc", "/usr/etc", "/usr/local/etc", "/var/spool/cron")
UNITS = ("/usr/lib/systemd/system", "/lib/systemd/system", "/usr/local/lib/systemd/system", "/run/systemd/transient")
# The file systems of these folders are searched whole, for links and for application servers.
SEARCHED = ("/", "/etc", "/usr", "/usr/local", "/opt", "/srv", "/var", "/var/lib", "/home")
NOT_SEARCHED = ("/var/lib/containers", "/var/lib/docker", "/var/lib/containerd", "/.snapshots")
SEARCH_SECONDS = 300
# Those of Java application servers, which often run without a unit.
SERVER_FILES = ("server.xml", "security.xml", "ssl.client.props")

STARTS_PROGRAMS = re.compile(r".*(\.(service|container)(\.d/[^/]+)?|/(init\.d|default|sysconfig|cron[^/]*)/.+|crontab)")
SETTINGS = re.compile(r".*(\.(conf|cfg|cf|cnf|config|ini|env|xml|ya?ml|json|toml|properties|props|options|sh)|/\.env)")
UNREAD = re.compile(
    r".*(~|\.(bak|old|orig|swp|log|md|dpkg-\w+|ucf-\w+|rpm\w+)|_history)|/etc/(mtab|ld\.so\.cache)"
    r"|/(proc|sys|dev|var/log|usr/share/(doc|man)|etc/(selinux|apparmor\.d))(/.*)?"
)
UNREAD_FOLDERS = (".git", "logs", "workarea", "node_modules", "site-packages")
# What many programs share. A unit that names one of them says nothing about its own configuration.
SHARED = re.compile(r"/|/(root|home|opt|srv|mnt|media|boot|run|tmp|var(/\w+)?|usr(/local)?(/\w+)?|s?bin|lib\d*)")
REMOTE = re.compile(r"autofs|nfs\d?|cifs|smb3|ceph|afs|fuse\.(sshfs|glusterfs)")
LARGEST_BYTES = 4 * 1024 * 1024  # of a file, and of all that is read in a folder outside the configuration
MOST_FILES, DEEPEST, MOST_STEPS = 50000, 3, 4


class Text(NamedTuple):
    place: str
    lines: List[Tuple[str, str, List[str]]]  # the place of each, the line, and its possible paths
    folders: List[str]  # from which a relative path in it may start


class Places:
    """One reading of the host. `near` are the files that are asked about."""

    def __init__(self, near: Sequence[str]) -> None:
        self.texts: List[Text] = []
        self.links: List[str] = []  # symbolic links to files, and the hard links of `near`
        self.servers: List[str] = []  # the folders that have one of SERVER_FILES
        self.problems: List[str] = []
        self._near = [os.path.realpath(each) for each in near]
        self._remote = tuple(each for each in _remote_mounts() if not any(it.startswith(each) for it in self._near))
        self._waiting: Deque[Tuple[str, int]] = collections.deque()
        self._seen: Set[str] = set()
        self._listed: Set[Tuple[str, bool]] = set()
        self._search_file_systems()
        for top in dict.fromkeys(map(os.path.realpath, (*CONFIGURATION, *UNITS))):
            self._waiting.extend((path, 0) for path in _files_in(top))
        for folder in [*self.servers, *map(os.path.dirname, self._near)]:
            self._add_folder(folder, 1)
        for server in self.servers:
            for folder in products.KEY_STORES.folders_of(server):
                self._add_folder(folder, 1)
            self._waiting.extend((path, 1) for path in _files_in(server + "/variables"))
        for process in processes.running():
            self._add_process(process)
        while self._waiting:
            self._add_file(*self._waiting.popleft())

    def is_local(self, path: str) -> bool:
        """Whether it can be looked at without mounting anything, or waiting for another machine."""
        return not (path + "/").startswith(self._remote)

    def _search_file_systems(self) -> None:
        tops = {_mount_of(os.path.realpath(each)) for each in (*SEARCHED, *self._near) if self.is_local(each)}
        skipped = [word for each in (*NOT_SEARCHED, records.ROOT) for word in ("-path", each, "-prune", "-o")]
        wanted = [word for name in SERVER_FILES for word in ("-o", "-name", name)]
        wanted += [word for each in filter(os.path.exists, self._near) for word in ("-o", "-samefile", each)]
        search = ["find", *sorted(tops), "-xdev", "-ignore_readdir_race", *skipped, "(", "-type", "l", *wanted, ")"]
        try:
            found = commands.run([*search, "-print0"], check=False, timeout=SEARCH_SECONDS).raw
        except HostError:
            self.problems.append(f"the search for links in {', '.join(sorted(tops))} did not finish")
            return
        for path in map(os.fsdecode, filter(None, found.split(b"\0"))):
            if os.path.basename(path) in SERVER_FILES:
                self.servers.append(os.path.dirname(path))
            else:
                self.links.append(path)

    def _add_process(self, process: processes.Process) -> None:
        home = f"/proc/{process.pid}"
        place = f"the process {process.name} ({processes.unit_of(process.pid) or process.pid})"
        said = [word for entry in ("cmdline", "environ") for word in processes.read(process.pid, entry).split("\0")]
        # A shell remembers the folders that it was in, and sudo its command.
        said = [word for word in said if not re.match(r"(OLDPWD|PATH|HOME|SUDO_COMMAND)=", word)]
        held = [_target(each) for each in glob.glob(home + "/fd/*")]
        folder = _target(home + "/cwd")
        lines = [(place, line, path_words.paths(" " + line)) for line in said]
        self._add_text(place, lines, [folder], 0, starts_programs=True)
        self.texts.append(Text(place, [(place, "", [each for each in held if each.startswith("/")])], []))
        self._add_folder(folder, 1)

    def _add_file(self, path: str, steps: int) -> None:
        if UNREAD.fullmatch(path) or _is_ours(path):
            return
        real = os.path.realpath(path)
        if real in self._seen or UNREAD.fullmatch(real) or _is_ours(real) or not self.is_local(real):
            return
        if os.path.isdir(real):
            if not steps and not re.match("/usr/(lib|share)", real):  # a link, such as /etc/postfix on a shared disk
                self._add_folder(real, 1, every_file=True)
            return
        self._seen.add(real)
        try:
            text = _read(real)
        except FileNotFoundError:
            return
        except OSError as error:
            self.problems.append(str(error))
            return
        if text:
            lines = [(f"{real}:{number}", line, path_words.paths(line)) for number, line in path_words.lines(text)]
            folders = [*_upwards(os.path.dirname(path)), *_upwards(os.path.dirname(real))]
            starts_programs = bool(STARTS_PROGRAMS.fullmatch(path)) or (steps > 0 and text.startswith("#!"))
            self._add_text(real, lines, folders, steps, starts_programs)

    def _add_text(
        self, place: str, lines: List[Tuple[str, str, List[str]]], folders: List[str], steps: int, starts_programs: bool
    ) -> None:
        """What starts a program can point at anything. Other configuration is followed only to files of settings."""
        words = list(dict.fromkeys(word for _place, _line, words in lines for word in words))
        absolute = [word for word in words if word.startswith("/") and self.is_local(word)]
        named = [os.path.normpath(word) for word in absolute if os.path.isdir(word)]
        folders = list(filter(self.is_local, dict.fromkeys([*folders, *named])))
        self.texts.append(Text(place, lines, folders))
        if steps >= MOST_STEPS:
            return
        relative = [word for word in words if SETTINGS.fullmatch(word) and not word.startswith(("/", "*"))]
        for word in [*absolute, *(os.path.join(each, word) for word in relative for each in folders)]:
            if SETTINGS.fullmatch(word) and not SHARED.fullmatch(os.path.dirname(word.partition("*")[0] + "x")):
                self._waiting.extend((path, steps + 1) for path in glob.glob(word))
            elif starts_programs or SETTINGS.fullmatch(word):
                self._waiting.append((word, steps + 1))
        for folder in [*named, *_homes(absolute)] if starts_programs else []:
            self._add_folder(folder, steps + 1)

    def _add_folder(self, folder: str, steps: int, every_file: bool = False) -> None:
        """It may be full of data, so its smallest files come first."""
        if not folder.startswith("/") or not self.is_local(folder):
            return
        real = os.path.realpath(folder)
        if (real, every_file) not in self._listed and not SHARED.fullmatch(real) and self.is_local(real):
            self._listed.add((real, every_file))
            listed = itertools.islice(_files_in(real, DEEPEST), MOST_FILES)
            sized = sorted((_size(path), path) for path in listed if every_file or SETTINGS.fullmatch(path))
            totals = itertools.accumulate(size for size, _path in sized)
            self._waiting.extend((each[1], steps) for each, total in zip(sized, totals) if total <= LARGEST_BYTES)


def _homes(programs: Iterable[str]) -> Iterator[str]:
    """The folder in which each is installed: /opt/shop for /opt/shop/bin/start and for /opt/shop/shop.jar."""
    for path in filter(os.path.isfile, programs):
        folder = os.path.dirname(path)
        if path.endswith(".jar") or (os.access(path, os.X_OK) and not re.match(r"(/usr)?/(lib|share)", folder)):
            yield os.path.dirname(folder) if os.path.basename(folder) in ("bin", "sbin") else folder


def _files_in(top: str, deepest: Optional[int] = None) -> Iterator[str]:
    for parent, folders, files in os.walk(top):
        is_last = deepest is not None and parent[len(top) :].count("/") >= deepest
        folders[:] = [] if is_last or UNREAD.fullmatch(parent) else sorted(set(folders) - set(UNREAD_FOLDERS))
        paths = [os.path.join(parent, name) for name in folders]
        yield from (*filter(os.path.islink, paths), *(os.path.join(parent, name) for name in sorted(files)))


def _size(path: str) -> int:
    try:
        return os.lstat(path).st_size
    except OSError:  # a running program has removed it
        return 0


def _read(path: str) -> Optional[str]:
    """None for what is no text file, or too large to be configuration."""
    if not os.path.isfile(path) or os.path.getsize(path) > LARGEST_BYTES:
        return None
    with open(path, "rb") as stream:
        start = stream.read(4096)
        return None if b"\0" in start else (start + stream.read()).decode("utf-8", "surrogateescape").replace("\0", "")


def _is_ours(path: str) -> bool:
    """The registry tells what the collection's own files use."""
    folders = (records.ROOT, lease.FOLDER, ownership.CONFIGURATION)
    return path.startswith(tuple(each + "/" for each in folders)) or fnmatch.fnmatch(path, ownership.DROP_INS)


def _upwards(folder: str) -> List[str]:
    return [folder] if folder == "/" else [folder, *_upwards(os.path.dirname(folder))]


def _target(link: str) -> str:
    try:
        return os.readlink(link)
    except OSError:  # its process has ended
        return ""


def _mount_of(path: str) -> str:
    return next(filter(os.path.ismount, _upwards(path)))


def _remote_mounts() -> List[str]:
    kinds: Dict[str, str] = {}
    for line in (disk.read_text("/proc/mounts") or "").splitlines():
        _source, folder, kind = line.split()[:3]
        kinds[folder] = kind
    return [folder + "/" for folder, kind in kinds.items() if REMOTE.fullmatch(kind) and folder != "/"]
