# SPDX-License-Identifier: GPL-3.0-or-later
"""One host's collected output: its layout, where each kind of input is, and what a check has read of it."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from ...module_utils._base.errors import ParseError
from ...module_utils._base.shapes import Record
from . import dbginfo
from .folder import LARGEST_FILE, MIB, Absent, Folder, Unreadable
from .parsers import EXPLAINS_FAILURE, PARSERS

DBGINFO, SOS, LOOSE = "a dbginfo.sh collection", "an sos report", "saved output"


class NotApplicable(Exception):
    """The check does not apply to this host. The message says why."""


class Input(NamedTuple):
    """`title` is how a user gets it, `word` finds it in a file's name, and `command` among dbginfo.sh's commands."""

    title: str
    word: str
    command: str | None = None
    paths: tuple[str, ...] = ()


INPUTS = {
    "lszcrypt": Input("lszcrypt -V", "lszcrypt", r"lszcrypt( .*)?"),
    "z90crypt": Input("/proc/driver/z90crypt", "z90crypt", paths=("proc/driver/z90crypt",)),
    "mkvps": Input("grep -H . /sys/bus/ap/devices/*/mkvps", "mkvps"),
    "icainfo": Input("icainfo", "icainfo", "icainfo"),
    "icastats": Input("icastats --all", "icastats", r"icastats( .*)?"),
    "cpacfstats": Input("cpacfstats", "cpacfstats", "cpacfstats"),
    "pkcsconf": Input("pkcsconf -t", "pkcsconf", r"pkcsconf -\w*t\w*"),
    "lsqeth": Input("lsqeth", "lsqeth", "lsqeth"),
    "lsdasd": Input("lsdasd -u", "lsdasd", r"lsdasd( -u)?"),
    "addresses": Input("ip address", "ip_(d_)?a(ddr(ess)?)?", "ip a sh", ("sos_commands/networking/ip_-d_address",)),
    "uname": Input("uname -a", "uname", "uname -a", ("sos_commands/kernel/uname_-a",)),
    "hostname": Input("hostname", "^hostname", paths=("sos_commands/host/hostname", "sos_commands/general/hostname")),
    "sysinfo": Input("/proc/sysinfo", "sysinfo", paths=("proc/sysinfo",)),
    "proc_crypto": Input("/proc/crypto", "proc_crypto", paths=("proc/crypto",)),
    "meminfo": Input("/proc/meminfo", "meminfo", paths=("proc/meminfo",)),
    "net_dev": Input("/proc/net/dev", "net_dev", paths=("proc/net/dev",)),
    "fips": Input("/proc/sys/crypto/fips_enabled", "fips_enabled", paths=("proc/sys/crypto/fips_enabled",)),
    "os_release": Input("/etc/os-release", "os_release", paths=("etc/os-release", "usr/lib/os-release")),
    "openssl_cnf": Input("openssl.cnf", "openssl_cnf", paths=("etc/pki/tls/openssl.cnf", "etc/ssl/openssl.cnf")),
    "audit_log": Input("/var/log/audit/audit.log", "audit_log", paths=("var/log/audit/audit.log",)),
}
SOS_S390 = "sos_commands/s390"
SOS_LINKS = ("hostname", "uname", "ip_addr")
# Parts of one host's collection, and never hosts of their own.
SYSTEM_FOLDERS = ("proc", "sys", "etc", "usr", "var")


class Output(NamedTuple):
    origin: str
    read: Callable[[], str]
    failed: bool = False
    # A redirection also leaves an empty file when the command was not found.
    empty_is_an_answer: bool = False


def kind_of(file_name: str) -> str | None:
    words = re.sub(r"[^a-z0-9]+", "_", file_name.lower())
    return next((kind for kind, each in INPUTS.items() if re.search(rf"(?<![a-z]){each.word}(?![a-z])", words)), None)


def layout_of(folder: Folder) -> str | None:
    if folder.has("runtime.out") or folder.has("dbginfo.log"):
        return DBGINFO
    if folder.has("sos_commands"):
        return SOS
    in_place = any(folder.has(path) for each in INPUTS.values() for path in each.paths)
    return LOOSE if in_place or any(kind_of(name) and not folder.is_folder(name) for name in folder.names()) else None


class Collection:
    def __init__(self, folder: Folder, layout: str) -> None:
        self.folder, self.layout = folder, layout
        self.outputs: dict[str, list[Output]] = defaultdict(list)
        self.prompt_host: str | None = None
        self.problems: list[str] = []
        self.unused: list[str] = []
        self._not_installed: set[str] = set()
        steps: list[Callable[[], None]] = [self._add_sos_commands, self._add_copied_files, self._add_loose_files]
        if layout == DBGINFO:
            steps = [*(partial(self._add_sections, name) for name in dbginfo.SECTIONED_FILES), *steps]
        for step in steps:
            try:
                with contextlib.suppress(Absent):
                    step()
            except Unreadable as error:
                self.problems.append(str(error))

    def why_absent(self, kind: str) -> str:
        if kind in self._not_installed:
            return f"{kind} was not installed on the host."
        return f"There is no saved {INPUTS[kind].title}."

    def _add_sections(self, name: str) -> None:
        for section in dbginfo.sections(self.folder, name, _kind_of_command):
            kind, origin = str(_kind_of_command(section.command)), f"{section.command} in {name}"
            self.prompt_host = self.prompt_host or section.host
            if section.available:
                self.outputs[kind].append(Output(origin, partial(_text_of, section, origin), section.failed, True))
            else:
                self._not_installed.add(kind)

    def _add_sos_commands(self) -> None:
        for name in self.folder.names(SOS_S390):
            if kind := kind_of(name):
                self.outputs[kind].append(self._file(kind, f"{SOS_S390}/{name}")._replace(empty_is_an_answer=True))

    def _add_copied_files(self) -> None:
        for kind, each in INPUTS.items():
            self.outputs[kind] += [self._file(kind, path) for path in each.paths if self.folder.has(path)][:1]

    def _add_loose_files(self) -> None:
        """Beside a tool's collection, they add what it lacks. sos has links to its own output there."""
        for name in self.folder.names():
            kind = None if self.folder.is_folder(name) else kind_of(name)
            if kind and not (self.layout == SOS and name in SOS_LINKS):
                self.outputs[kind].append(self._file(kind, name))
            elif self.layout == LOOSE and name not in SYSTEM_FOLDERS:
                self.unused.append(name)

    def _file(self, kind: str, name: str) -> Output:
        return Output(name, partial(self.folder.tail if kind == "audit_log" else self.folder.text, name))


class Reading:
    """One check's use of a collection: what it read, and what it had to do without."""

    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self.sources: list[str] = []
        self.gaps: list[str] = []
        self.problems: list[str] = []

    def need(
        self,
        kind: str,
        fits: Callable[[Record], object] = lambda _parsed: True,
        essence: Callable[[Record], object] = lambda parsed: parsed,
    ) -> Record:
        """The most complete output that `fits`. Another one that differs from it in `essence` is noted as a gap."""
        outputs = self.collection.outputs[kind]
        usable = list(self._usable(kind, outputs))
        fitting = sorted((each for each in usable if fits(each[1])), key=lambda each: -len(repr(each[1])))
        if not fitting and len(usable) < len(outputs):
            raise Absent("")  # the problems say why
        if not fitting:
            raise Absent(f"There is no saved {INPUTS[kind].title}." if outputs else self.collection.why_absent(kind))
        (origin, parsed), *others = fitting
        self.sources.append(origin)
        self.gaps += [
            f"{other} differs from {origin}, and was not used."
            for other, held in others
            if essence(held) != essence(parsed)
        ]
        return parsed

    def optional(self, kind: str, fits: Callable[[Record], object] = lambda _parsed: True) -> Record:
        """Empty if there is none."""
        with contextlib.suppress(Absent):
            return self.need(kind, fits)
        return {}

    @contextlib.contextmanager
    def part(self, what: str) -> Iterator[None]:
        """If this part's input is missing or unreadable, notes a gap and lets the check continue."""
        try:
            yield
        except Absent as error:
            self.gaps.append(f"Not checked: {what}. {error}".strip())
        except Unreadable as error:
            self.gaps.append(f"Not checked: {what}.")
            self.problems.append(str(error))

    def _usable(self, kind: str, outputs: list[Output]) -> Iterator[tuple[str, Record]]:
        for output in outputs:
            try:
                yield output.origin, _parse(kind, output)
            except (Absent, Unreadable) as error:
                self.problems.append(str(error))


def _parse(kind: str, output: Output) -> Record:
    text = output.read()
    if output.failed:
        with contextlib.suppress(ParseError):
            parsed = PARSERS[kind](text)
            if text.strip() and kind in EXPLAINS_FAILURE and EXPLAINS_FAILURE[kind](parsed):
                return parsed
        said = text.strip().rpartition("\n")[2][:200]
        raise Unreadable(f"{output.origin} failed on the host{f': {said!r}' if said else ''}.")
    if not (text.strip() or output.empty_is_an_answer):
        raise Unreadable(f"{output.origin} is empty. The command may have failed.")
    try:
        return PARSERS[kind](text)
    except ParseError as error:
        raise Unreadable(f"{output.origin}: {str(error).rstrip('.')}.") from None


def _kind_of_command(command: str) -> str | None:
    return next((kind for kind, each in INPUTS.items() if each.command and re.fullmatch(each.command, command)), None)


def _text_of(section: dbginfo.Section, origin: str) -> str:
    if section.size > LARGEST_FILE:
        raise Unreadable(f"{origin} is over the limit of {LARGEST_FILE // MIB} MiB.")
    if not (section.complete or section.failed):
        raise Unreadable(f"{origin} is cut short.")
    return "".join(section.lines)
