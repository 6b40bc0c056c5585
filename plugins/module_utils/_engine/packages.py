# SPDX-License-Identifier: GPL-3.0-or-later
"""Installing components by the distribution's package manager.

ansible.builtin.package would need gathered facts, and for SLES a module from another collection.
"""

import platform
from typing import List, Sequence, Union

from .._base.errors import HostError
from .._base.shapes import Record
from .._hardware import mainframe
from .._ledger.changes import Change
from .._system import commands, distributions, selinux, systemd

# Served by the first of the two if it is installed or on offer, and else by the second.
CHOICES = {
    "pkcs11_interface": ["pkcs11_engine", "pkcs11_provider"],
    "ibmca": ["ibmca_provider", "ibmca_engine"],
    "db2": ["libaio", "libaio_time64"],
}
# For these, a second that is installed will do. SUSE's two packages of ibmca hold the same files.
EITHER = ("ibmca", "db2")
# The last is released, and stands for the packages in a description.
COMPONENTS = [*distributions.DEBIAN.packages, *CHOICES, "httpd"]
OPTIONS: Record = {
    "components": {"type": "list", "elements": "str", "required": True, "choices": COMPONENTS},
    **distributions.DESCRIPTION_OPTION,
}
IBM_Z_ONLY = {
    "ica_token": "The ICA token",
    "ep11_token": "The EP11 token",
    "zcrypt": "The zcrypt driver, which the ICA, CCA and EP11 tokens and ibmca need,",
    **dict.fromkeys(("ibmca", *CHOICES["ibmca"]), "ibmca"),
}
# Also: a reboot is advised, zypper updated itself, and another repository could not be refreshed.
ZYPPER_SUCCESSES = (0, 102, 103, 106)


class Apt:
    def __init__(self) -> None:
        self._refreshed = False

    def missing(self, names: Sequence[str]) -> List[str]:
        query = commands.run(["dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n", *names], False)
        return [name for name in names if f"{name} installed" not in query.stdout.splitlines()]

    def offers(self, name: str, refresh: bool) -> bool:
        if refresh:
            self._refresh()
        no_cache = ["-o", "Dir::Cache::pkgcache=", "-o", "Dir::Cache::srcpkgcache="]  # check mode writes nothing
        return commands.run(["apt-get", "install", "--simulate", *no_cache, name], check=False).status == 0

    def install(self, names: Sequence[str]) -> None:
        self._refresh()
        options = ["--yes", "--no-install-recommends", "--no-remove", "-o", "DPkg::Lock::Timeout=300"]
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
    def __init__(self, search: List[str], offline: str, install: List[str], successes: Sequence[int] = (0,)) -> None:
        self._search = search
        self._offline = offline
        self._install = install
        self._successes = successes

    def missing(self, names: Sequence[str]) -> List[str]:
        query = ["rpm", "--query", "--whatprovides"]
        return [name for name in names if commands.run([*query, name], check=False).status != 0]

    def offers(self, name: str, refresh: bool) -> bool:
        program, *words = self._search
        return (
            commands.run(
                [program, *([] if refresh else [self._offline]), *words, name], check=False, timeout=900
            ).status
            in self._successes
        )

    def install(self, names: Sequence[str]) -> None:
        command = [*self._install, *names]
        done = commands.run(command, check=False, timeout=None)
        if done.status not in self._successes:
            raise HostError(f"`{' '.join(command)}` failed with status {done.status}: {done.complaint}")


def _manager(family: distributions.Family) -> Union[Apt, Rpm]:
    if family is distributions.DEBIAN:
        return Apt()
    if family is distributions.REDHAT:
        return Rpm(["dnf", "--quiet", "info"], "--cacheonly", ["dnf", "--assumeyes", "install"])
    zypper = ["zypper", "--non-interactive"]
    return Rpm(
        [*zypper, "search", "--match-exact"], "--no-refresh", [*zypper, "install", "--no-recommends"], ZYPPER_SUCCESSES
    )


def missing(names: Sequence[str]) -> List[str]:
    return _manager(distributions.family()).missing(names)


def converge(change: Change, options: Record) -> Record:
    family, description = distributions.family(), options["description"]
    service = distributions.platform_of(description) if description or COMPONENTS[-1] in options["components"] else {}
    manager = _manager(family)

    def choose(component: str) -> str:
        if component in IBM_Z_ONLY and not mainframe.is_ibm_z():
            raise HostError(
                f"{IBM_Z_ONLY[component]} exists only on IBM Z, and this host is {platform.machine()}. "
                "Use a token of type soft or softhsm here."
            )
        if component not in CHOICES:
            return component
        preferred, fallback = CHOICES[component]
        names = family.packages[preferred]
        if component in EITHER and not manager.missing(family.packages[fallback]):
            return fallback
        if not manager.missing(names) or manager.offers(names[0], refresh=not change.check_mode):
            return preferred
        # Check mode must not refresh the package lists, and a host may have none yet.
        other = family.packages[fallback]
        has_no_lists = change.check_mode and manager.missing(other) and not manager.offers(other[0], refresh=False)
        return preferred if has_no_lists else fallback

    chosen = [choose(component) for component in options["components"] if component != COMPONENTS[-1]]
    tools = [distributions.SEMANAGE_PACKAGE] if "selinux" in description and selinux.is_in_use() else []
    wanted = sorted(
        {*tools, *service.get("packages", []), *(name for component in chosen for name in family.packages[component])}
    )
    absent = manager.missing(wanted) if wanted else []
    if absent:
        change.show("packages", "", "".join(name + "\n" for name in absent))
    if absent and change.begin("install " + ", ".join(absent)):
        change.journal.record("packages", names=absent)
        manager.install(absent)
        for unit in service.get("after_install", []):
            systemd.start(unit)
    return {"packages": wanted}
