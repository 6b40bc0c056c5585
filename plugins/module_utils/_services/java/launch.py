# SPDX-License-Identifier: GPL-3.0-or-later
"""How a JVM is started: as a process shows it, or else as its unit would start it."""

import os
import re
import shlex
from typing import Collection, Dict, Iterable, List, Mapping, NamedTuple, Optional

from ..._system import accounts, disk, processes, systemd
from . import jdks

# Those before the command line's options, and the one that overrides them.
EARLIER_VARIABLES, LATER_VARIABLE = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"), "_JAVA_OPTIONS"
OURS = "/etc/zlinux-crypto/"
# What is started by hand runs in one of these.
NOT_ITS_OWN = re.compile(r"(sshd?|crond?|atd|rc-local|(user|sshd?|getty|serial-getty)@.*)\.service")


class Launch(NamedTuple):
    words: List[str]
    environment: Mapping[str, str]
    folder: str = "/"
    user: str = "root"
    unit: Optional[str] = None  # of the system's, if it has one of its own
    program: Optional[str] = None  # of a running one, with links followed
    libraries: Collection[str] = ()  # that it has loaded

    @property
    def properties(self) -> Dict[str, str]:
        """Its system properties, without those by which we override its key store."""
        later = self.environment.get(LATER_VARIABLE, "")
        later = later.partition(f"-XX:VMOptionsFile={OURS}")[0]
        variables = [_words(self.environment.get(each, "")) for each in EARLIER_VARIABLES]
        options = [*variables[0], *variables[1], *self._with_files(self.words), *_words(later)]
        return dict(each[2:].partition("=")[::2] for each in options if each.startswith("-D"))

    @property
    def java_home(self) -> Optional[str]:
        """By a link rather than its target, which changes with each update. None for the `java` on the PATH."""
        named = [self.environment.get("JAVA_HOME", ""), _home_of("".join(self.words[:1])), _home_of(self.program or "")]
        homes = [os.path.normpath(each) for each in named if os.path.isabs(each)]
        running = self.program and jdks.at(_home_of(self.program))
        home = next((each for each in homes if jdks.at(each) and running in (None, jdks.at(each))), None)
        return None if not home or jdks.at(home) == jdks.at(jdks.default_home() or "/") else home

    def after(self, option: str) -> List[str]:
        return self.words[self.words.index(option) + 1 :] if option in self.words else []

    def _with_files(self, words: Iterable[str]) -> List[str]:
        """The launcher replaces @FILE with the file's words."""
        named = {each: os.path.join(self.folder, each[1:]) for each in words if each.startswith("@")}
        texts = {each: disk.read_text(path) or "" for each, path in named.items() if os.path.isfile(path)}
        return [it for each in words for it in (_words(texts[each], has_comments=True) if each in texts else [each])]


def of_process(pid: int) -> Optional[Launch]:
    """None unless it is a JVM."""
    libraries = set(re.findall(r"/([^/\n]+\.so)[.\d]*(?: \(deleted\))?$", processes.read(pid, "maps"), re.MULTILINE))
    uids = re.findall(r"Uid:\s+\d+\s+(\d+)", processes.read(pid, "status"))
    if "libjvm.so" not in libraries or not uids:
        return None
    environment = dict(each.partition("=")[::2] for each in processes.read(pid, "environ").split("\0") if each)
    words, unit = processes.read(pid, "cmdline").split("\0")[:-1], processes.unit_of(pid)
    is_own = unit and not NOT_ITS_OWN.fullmatch(unit) and "/user@" not in processes.read(pid, "cgroup")
    folder, program = (os.path.realpath(f"/proc/{pid}/{each}") for each in ("cwd", "exe"))
    return Launch(
        words, environment, folder, accounts.user_name(int(uids[0])), unit if is_own else None, program, libraries
    )


def of_unit(unit: str) -> Launch:
    found = (of_process(each.pid) for each in processes.running() if processes.unit_of(each.pid) == unit)
    folder, user = ("".join(systemd.settings(unit, "").get(each, [])[-1:]) for each in ("WorkingDirectory", "User"))
    stopped = Launch(*systemd.start_of(unit), folder or "/", user or "root", unit)
    return next((each for each in found if each and each.unit), stopped)


def _home_of(program: str) -> str:
    return os.path.dirname(os.path.dirname(program))


def _words(text: str, has_comments: bool = False) -> List[str]:
    try:
        return shlex.split(text, comments=has_comments)
    except ValueError:
        return text.split()
