# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs every check of an assumption about this host. One that goes wrong stops no other."""

import functools
import os
import platform
from typing import Callable, Dict, Iterable, Iterator, List

from ..._base.errors import HostError, NotSetUp
from ..._base.facts import Bus, Card
from ..._base.parsers.tools import PARSERS
from ..._base.shapes import Record
from ..._engine import packages
from ..._hardware import ap, cpacf, openssl
from ..._keys.pkcs11 import opencryptoki
from ..._services.apache import httpd
from ..._stack.channel import dasd, qeth_state
from ..._system import commands, distributions, selinux, systemd
from . import comparisons, outputs


class Survey:
    def __init__(self) -> None:
        self.checks: List[Record] = []
        self.outputs: Dict[str, Record] = {}
        self._parsed: Dict[str, Record] = {}

    def check(self, name: str, differences: Callable[[], Iterable[str]]) -> None:
        try:
            details = list(differences())
            status = "differs" if details else "ok"
        except NotSetUp as missing:
            status, details = "skipped", [str(missing)]
        except Exception as error:  # a crash on a layout that nobody foresaw is what this is meant to find
            known = isinstance(error, (HostError, OSError))
            status, details = "differs", [str(error) if known else f"{type(error).__name__}: {error}"]
        self.checks.append({"name": name, "status": status, "details": details})

    def parse(self, name: str) -> List[str]:
        source = outputs.SOURCES[name]
        output = outputs.read(source)
        self.outputs[name] = {"command": " ".join(source.command), **output._asdict()}
        text = output.text if output.text.strip() else output.stderr
        if not source.needed and (output.status != 0 or not output.text.strip()):
            raise NotSetUp(f"It gave nothing to read: {commands.last_lines(output.stderr, 1) or 'no output'}")
        self._parsed[name] = PARSERS[name.partition("-")[0]](text)
        return []

    def parsed(self, name: str, part: str) -> List[Record]:
        return list(self.whole(name, part)[part])

    def whole(self, name: str, part: str) -> Record:
        if self._parsed.get(name, {}).get(part) is None:
            raise NotSetUp(f"There is nothing from {' '.join(outputs.SOURCES[name].command)} to compare.")
        return self._parsed[name]


def run(options: Record) -> Record:
    survey = Survey()
    cards_before = ap.read_cards()
    for name, source in outputs.SOURCES.items():
        survey.check("read " + " ".join(source.command), functools.partial(survey.parse, name))
    comparing: Dict[str, Callable[[], Iterable[str]]] = {
        "the machine is known": lambda: comparisons.machine(survey.whole("sysinfo", "machine_type")),
        "cards: sysfs and lszcrypt": lambda: comparisons.cards(
            cards_before, survey.parsed("lszcrypt-verbose", "cards"), ap.read_cards()
        ),
        "bus: sysfs and lszcrypt": lambda: comparisons.bus(_bus(), survey.whole("lszcrypt-bus", "bus")["bus"]),
        "domains: sysfs and lszcrypt": lambda: comparisons.domains(
            _bus(), survey.whole("lszcrypt-domains", "domains")["domains"]
        ),
        "CPACF: sysfs and icainfo": lambda: _compare_cpacf(survey.whole("icainfo", "functions")["functions"]),
        "icastats has the rows of a proof": lambda: comparisons.counters(survey.parsed("icastats", "users")),
        "tokens: PKCS#11 and pkcsconf": lambda: _compare_tokens(survey.parsed("pkcsconf", "tokens")),
        "qeth: sysfs and lsqeth": lambda: comparisons.qeth(qeth_state.devices(), survey.parsed("lsqeth", "devices")),
        "DASD: sysfs and lsdasd": lambda: comparisons.dasd(
            dasd.describe()["devices"], survey.parsed("lsdasd", "devices")
        ),
        "read opencryptoki.conf": _opencryptoki_config,
        "read openssl.cnf": _openssl_config,
        "read httpd's configuration": lambda: _httpd_config(distributions.platform_of(options["description"])),
        "package, path and unit names": lambda: _names(distributions.platform_of(options["description"])),
    }
    for name, differences in comparing.items():
        survey.check(name, differences)
    return {"checks": survey.checks, "outputs": survey.outputs, "system": _system(cards_before)}


def _system(cards: List[Card]) -> Record:
    return {
        "distribution": distributions.os_release().get("PRETTY_NAME"),
        "kernel": platform.release(),
        "architecture": platform.machine(),
        "python": platform.python_version(),
        "fips_mode": openssl.fips_mode(),
        "selinux": selinux.describe()["mode"],
        "bus": ap.read_bus(),
        "cards": cards,
    }


def _bus() -> Bus:
    bus = ap.read_bus()
    if bus is None:
        raise NotSetUp("There is no AP bus.")
    return bus


def _compare_cpacf(rows: Dict[str, Record]) -> Iterable[str]:
    ours = cpacf.capabilities()
    if ours["source"] != "sysfs":
        raise NotSetUp("This kernel does not show CPACF's functions in sysfs.")
    return comparisons.cpacf_functions(ours, rows)


def _compare_tokens(listed: List[Record]) -> Iterable[str]:
    ours = [{"slot": token.info.slot, "flags": token.info.flags} for token in opencryptoki.tokens()]
    return comparisons.tokens(ours, listed)


def _opencryptoki_config() -> List[str]:
    config = opencryptoki.read_config()
    if config is None:
        raise NotSetUp(f"There is no {opencryptoki.CONFIG}.")
    return [] if config.slots else ["no slot was found in it"]


def _openssl_config() -> List[str]:
    found = openssl.describe()
    if found["version"] is None:
        raise NotSetUp("The program openssl is not installed.")
    return [] if found["config"] else ["it is not in the folder that `openssl version -d` names"]


def _httpd_config(layout: Record) -> List[str]:
    try:
        found = httpd.describe(layout)
    except HostError:
        # httpd's complaint can quote a line of its configuration, which may hold a password.
        return ["httpd refused to list it. The module zlinux.crypto.apache_info shows why"]
    if not found["installed"]:
        raise NotSetUp("httpd is not installed.")
    return [f"no {part} were found in it" for part in ("modules", "listens") if not found[part]]


def _names(web: Record) -> Iterator[str]:
    """Where a program is installed, what we take to come with it must be there too."""
    family = distributions.family()
    expected = {
        "pkcsconf": (family.packages["opencryptoki"], [family.opencryptoki_libraries], opencryptoki.UNIT),
        "softhsm2-util": (family.packages["softhsm"], [family.softhsm_libraries, [family.softhsm_config]], None),
        web["command"]: (web["packages"], [web["module_folders"], [os.path.dirname(web["config"])]], web["unit"]),
        "icainfo": (family.packages["zcrypt"], [], None),
    }
    for program, (names, places, unit) in expected.items():
        if not commands.which(program):
            continue
        absent = [f"the package {name}" for name in packages.missing(names)]
        absent += [" or ".join(paths) for paths in places if not distributions.first_existing(paths)]
        absent += [unit] if unit and not systemd.status(unit).exists else []
        yield from (f"{program} is installed, and {each} is not" for each in absent)
