# SPDX-License-Identifier: GPL-3.0-or-later
"""What we expect of this distribution's packages, paths and units, and of its httpd."""

import glob
import os
import re
from typing import Iterator, List, Optional

from ..._base.errors import HostError, NotSetUp
from ..._base.shapes import Record
from ..._engine import packages
from ..._hardware import openssl
from ..._keys.pkcs11 import opencryptoki
from ..._services.apache import httpd
from ..._system import commands, distributions, package_managers, systemd

HTTPD_BUILD = ("version", "mpm", "interfaces", "engine_must_be_named")
UNIT_SETTINGS = ("Type", "PIDFile", "RemoveIPC", "PrivateDevices", "PrivateTmp")


class Layout:
    """Read inside a check, since a distribution that we do not know is a result too."""

    def __init__(self, options: Record) -> None:
        self._options = options
        self._httpd: Optional[Record] = None

    def servers(self) -> List[Record]:
        family = distributions.family().name
        return [distributions.platform_of(each) for each in self._options["servers"] if family in each["platforms"]]

    def httpd(self) -> Record:
        platform = distributions.platform_of(self._options["description"])
        try:
            self._httpd = self._httpd or httpd.describe(platform)
        except HostError:
            # httpd's complaint can quote a line of its configuration, which may hold a password.
            raise HostError(
                "httpd could not dump its configuration. The module zlinux.crypto.apache_info shows why"
            ) from None
        if not self._httpd["installed"]:
            raise NotSetUp("httpd is not installed.")
        return self._httpd


def names(servers: List[Record]) -> Iterator[str]:
    """Where a program is installed, what we take to come with it must be there too."""
    family = distributions.family()
    expected = {
        "pkcsconf": (family.packages["opencryptoki"], [family.opencryptoki_libraries], [opencryptoki.UNIT]),
        "softhsm2-util": (family.packages["softhsm"], [family.softhsm_libraries, [family.softhsm_config]], []),
        **{
            each["command"]: (each["packages"], _places(each), [each["unit"], *each.get("after_install", [])])
            for each in servers
            if "command" in each
        },
        "icainfo": (family.packages["zcrypt"], [], []),
    }
    for program, (wanted, places, units) in expected.items():
        if not commands.which(program):
            continue
        absent = [f"the package {name}" for name in packages.missing(wanted)]
        absent += [" or ".join(paths) for paths in places if not distributions.first_existing(paths)]
        absent += [unit for unit in units if not systemd.status(unit).exists]
        yield from (f"{program} is installed, and {each} is not" for each in absent)


def _places(server: Record) -> List[List[str]]:
    """Of each, one path must exist."""
    lists = [server.get("module_folders"), server.get("folders")]
    return [*filter(None, lists), *([[os.path.dirname(server["config"])]] if "config" in server else [])]


def versions(servers: List[Record]) -> Iterator[str]:
    """Of every package that we may install."""
    family = distributions.family()
    wanted = sorted(
        {name for each in (*family.packages.values(), *(one["packages"] for one in servers)) for name in each}
    )
    absent, by_rpm = packages.missing(wanted), family is not distributions.DEBIAN
    query = ["rpm", "--query", "--whatprovides"] if by_rpm else ["dpkg-query", "--show", "--showformat=${Version}"]
    for name in wanted:
        if name not in absent:
            yield f"{name}: {' '.join(commands.run([*query, name]).stdout.split())}"
        elif by_rpm:
            yield f"{name}: {_offer(family, name)}"


def _offer(family: distributions.Family, name: str) -> str:
    """The package lists are not refreshed."""
    try:
        return "available" if package_managers.of(family).offers(name, refresh=False) else "not available"
    except package_managers.CannotTell:  # its words can name a repository
        return "not installed, and the cached package lists do not say more"


def units(servers: List[Record]) -> Iterator[str]:
    """Of a command only the program and its switches, since the rest can be anything."""
    found = {unit: systemd.settings(unit, "") for unit in (*(each["unit"] for each in servers), opencryptoki.UNIT)}
    if not any(found.values()):
        raise NotSetUp("Neither openCryptoki nor a supported server is installed.")
    for unit, settings in ((unit, settings) for unit, settings in found.items() if settings):
        shown = [f"{name}={settings[name][-1]}" for name in UNIT_SETTINGS if settings.get(name)]
        for name in ("ExecStartPre", "ExecStart", "ExecReload"):
            shown += [f"{name}={' '.join([line.split()[0], *_switches(line)])}" for line in settings.get(name, [])]
        options = _switches(" ".join(each for each in settings.get("Environment", []) if "OPTIONS=" in each))
        yield f"{unit}: " + ", ".join([*shown, *([f"OPTIONS has {' '.join(options)}"] if options else [])])


def _switches(line: str) -> List[str]:
    return re.findall(r"""(?<![^\s="'])-[A-Za-z]""", line)


def httpd_config(found: Record) -> Iterator[str]:
    yield from (f"no {part} were found in it" for part in ("modules", "listens") if not found[part])
    if not found["main"]:
        yield "its main file is not at the expected place in the list of includes"
    yield from (f"mod_{name}.so is not in its folders" for name in ("info", "ssl") if name not in found["module_files"])
    ours, its = (_libcrypto(path) for path in (commands.which("openssl"), found["module_files"].get("ssl")))
    if ours and its and ours != its:
        yield f"mod_ssl uses {its}, and the openssl command, whose configuration the collection extends, uses {ours}"


def httpd_build(found: Record) -> Iterator[str]:
    yield from (f"{key}: {value}" for key, value in found.items() if key in HTTPD_BUILD)
    yield f"it listens on: {', '.join(sorted({str(each['port']) for each in found['listens']}))}"
    for host in (each for each in found["virtual_hosts"] if each["tls"] and not each["names"]):
        stock = os.path.basename(host["file"]) in ("ssl.conf", "default-ssl.conf")
        ports = ", ".join(map(str, host["ports"]))
        yield f"a TLS host without a name is on {ports}, in {host['file'] if stock else 'a file of its own'}"


def _libcrypto(path: Optional[str]) -> str:
    shown = commands.run(["ldd", path], check=False, env=openssl.SOFTWARE_ONLY).stdout if path else ""
    return "".join(re.findall(r"libcrypto\.so[.\d]*", shown)[:1])


def unit_settings() -> Iterator[str]:
    """An older systemd ignores a setting that it does not know. Only lines about our own files count."""
    ours = glob.glob("/etc/systemd/system/*.d/zlinux-crypto*.conf")
    units = {os.path.dirname(path)[: -len(".d")] for path in ours} | set(
        filter(os.path.isfile, glob.glob("/etc/systemd/system/zlinux-*"))
    )
    if not units or not commands.which("systemd-analyze"):
        raise NotSetUp("The collection has written no unit here, or systemd-analyze is missing.")
    said = commands.run(["systemd-analyze", "verify", "--man=no", *sorted(map(os.path.basename, units))], check=False)
    complaints = re.findall(r"(?m)^\S*/zlinux-[^/\s]*:\d+.*", said.stderr)
    if said.status and not complaints:
        raise NotSetUp(f"systemd-analyze verify ends with status {said.status}, for another reason than our lines.")
    yield from complaints
