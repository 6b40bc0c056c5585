# SPDX-License-Identifier: GPL-3.0-or-later
"""apt, dnf and zypper: what is installed, what is on offer, and installing it."""

import glob
import re
import time
from typing import List, Optional, Sequence, Set, Tuple, Union

from .._base.cache import cached
from .._base.errors import HostError
from . import commands, distributions

LOCK_SECONDS, LOCK_POLL_SECONDS, SEARCH_SECONDS = 300, 2, 900


class CannotTell(HostError):
    """A repository that could have the package was not read."""


@cached
def _installed_by_dpkg() -> Set[str]:
    """All of them, since dpkg-query reads its whole database for any question."""
    listed = commands.run(["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\n"]).stdout
    return {line.partition(" ")[2] for line in listed.splitlines() if line.startswith("installed ")}


def _version(query: List[str]) -> Tuple[int, ...]:
    """The upstream numbers. Empty if the package is not installed."""
    done = commands.run(query, check=False)
    found = re.match(r"\d+(\.\d+)*", done.stdout) if done.status == 0 else None
    return tuple(map(int, found.group().split("."))) if found else ()


def _is_reported_edited(verify: List[str], path: str) -> bool:
    """dpkg and rpm both mark a file whose checksum differs with a 5."""
    return bool(re.search(rf"(?m)^..5.* {re.escape(path)}$", commands.run(verify, check=False).stdout))


class Apt:
    def __init__(self) -> None:
        self._refreshed = False

    def missing(self, names: Sequence[str]) -> List[str]:
        installed = _installed_by_dpkg()
        return [name for name in names if name not in installed]

    def version(self, name: str) -> Tuple[int, ...]:
        return _version(["dpkg-query", "--show", "--showformat=${source:Upstream-Version}", name])

    def is_as_packaged(self, path: str) -> bool:
        """Whether a package has the file, and its content is unchanged."""
        owner = commands.run(["dpkg-query", "--search", path], check=False)
        verify = ["dpkg", "--verify", owner.stdout.partition(": ")[0]]
        return owner.status == 0 and not _is_reported_edited(verify, path)

    def offers(self, name: str, refresh: bool) -> bool:
        if refresh:
            self._refresh()
        no_cache = ["-o", "Dir::Cache::pkgcache=", "-o", "Dir::Cache::srcpkgcache="]  # check mode writes nothing
        is_offered = commands.run(["apt-get", "install", "--simulate", *no_cache, name], check=False).status == 0
        if not (is_offered or refresh or glob.glob("/var/lib/apt/lists/*_Packages*")):
            raise CannotTell("apt has no package lists.")
        return is_offered

    def install(self, names: Sequence[str]) -> None:
        self._refresh()
        options = ["--yes", "--no-install-recommends", "--no-remove", "-o", f"DPkg::Lock::Timeout={LOCK_SECONDS}"]
        keep_configuration = ["-o", "Dpkg::Options::=--force-confold"]
        # needrestart would restart other services without the user's consent.
        env = {"DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_MODE": "l"}
        commands.run(["apt-get", "install", *options, *keep_configuration, *names], timeout=None, env=env)

    def _refresh(self) -> None:
        if not self._refreshed:
            # One broken source must not stop an installation that the others can serve.
            commands.run(["apt-get", "update"], check=False, timeout=900)
            self._refreshed = True


class Rpm:
    program: Sequence[str]
    locked: int  # its status while another program holds its lock

    def missing(self, names: Sequence[str]) -> List[str]:
        query = ["rpm", "--query", "--whatprovides"]
        return [name for name in names if commands.run([*query, name], check=False).status != 0]

    def version(self, name: str) -> Tuple[int, ...]:
        return _version(["rpm", "--query", "--queryformat=%{VERSION}\\n", name])

    def is_as_packaged(self, path: str) -> bool:
        is_owned = commands.run(["rpm", "--query", "--file", path], check=False).status == 0
        return is_owned and not _is_reported_edited(["rpm", "--verify", "--file", path], path)

    def _run(self, words: Sequence[str], timeout: Optional[float] = None) -> commands.Finished:
        """By themselves, dnf waits for its lock without end, and zypper not at all."""
        deadline = time.monotonic() + LOCK_SECONDS
        while True:
            done = commands.run([*self.program, *words], check=False, timeout=timeout)
            if done.status != self.locked:
                return done
            if time.monotonic() >= deadline:
                raise CannotTell(f"{self.program[0]} was still locked after {LOCK_SECONDS} seconds: {done.complaint}")
            time.sleep(LOCK_POLL_SECONDS)

    def _failure(self, words: Sequence[str], done: commands.Finished, said: str = "") -> str:
        return f"`{' '.join([self.program[0], *words])}` failed with status {done.status}: {said or done.complaint}"


class Dnf(Rpm):
    program, locked = ("dnf", "--setopt=exit_on_lock=True"), 200

    def offers(self, name: str, refresh: bool) -> bool:
        """`dnf info` has one status for an unknown package and for a repository that does not answer."""
        words = ["--quiet", *([] if refresh else ["--cacheonly"]), "repoquery", name]
        done = self._run(words, SEARCH_SECONDS)
        if done.status != 0:
            raise CannotTell(self._failure(words, done))
        return any(line.startswith(name + "-") for line in done.stdout.splitlines())

    def install(self, names: Sequence[str]) -> None:
        words = ["--assumeyes", "install", *names]
        done = self._run(words)
        if done.status != 0:
            raise HostError(self._failure(words, done))


class Zypper(Rpm):
    program, locked = ("zypper", "--non-interactive"), 7
    REBOOT_ADVISED, UPDATED_ITSELF, NOT_FOUND, SKIPPED_REPOSITORY, SCRIPT_FAILED = 102, 103, 104, 106, 107

    def offers(self, name: str, refresh: bool) -> bool:
        """After a skipped repository the status is the same whether it found the package or not."""
        words = [*([] if refresh else ["--no-refresh"]), "search", "--match-exact", name]
        done = self._run(words, SEARCH_SECONDS)
        is_listed = bool(re.search(rf"\| {re.escape(name)} +\|", done.stdout))
        if not is_listed and done.status not in (0, self.NOT_FOUND):
            raise CannotTell(self._failure(words, done))
        return is_listed

    def install(self, names: Sequence[str]) -> None:
        words = ["install", "--no-recommends", *names]
        done = self._run(words)
        if done.status == self.UPDATED_ITSELF:  # and left the rest for the next call
            done = self._run(words)
        if done.status == self.SCRIPT_FAILED:
            said = commands.last_lines("\n".join(re.findall(r".*scriptlet failed.*", done.stdout + done.stderr)))
            raise HostError(f"{self._failure(words, done, said)}. The packages are installed, but may not be set up.")
        if done.status not in (0, self.REBOOT_ADVISED, self.SKIPPED_REPOSITORY):
            raise HostError(self._failure(words, done))


Manager = Union[Apt, Dnf, Zypper]


def of(family: distributions.Family) -> Manager:
    return Apt() if family is distributions.DEBIAN else Dnf() if family is distributions.REDHAT else Zypper()
