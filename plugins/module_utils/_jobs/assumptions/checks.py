# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs every check of an assumption about this host. One that goes wrong stops no other."""

import functools
import platform
from typing import Callable, Dict, Iterable, List

from ..._base.errors import NotSetUp, cause
from ..._base.facts import Bus, Card
from ..._base.parsers.tools import PARSERS
from ..._base.shapes import Record
from ..._hardware import ap, cpacf, openssl
from ..._keys.pkcs11 import opencryptoki
from ..._stack.channel import dasd_state, qeth_state
from ..._system import commands, distributions, selinux
from . import (
    card_requests,
    comparisons,
    confinement,
    devices,
    gskit,
    layouts,
    libraries,
    outputs,
    secure_keys,
    websphere,
)
from .db2 import check as check_db2

OPTIONS: Record = {
    "dest": {"type": "path"},
    "servers": {"type": "list", "elements": "dict", "default": []},
    **distributions.DESCRIPTION_OPTION,
}
Checks = Dict[str, Callable[[], Iterable[str]]]


class Survey:
    def __init__(self) -> None:
        self.checks: List[Record] = []
        self.outputs: Dict[str, Record] = {}
        self._parsed: Dict[str, Record] = {}

    def check(self, name: str, find: Callable[[], Iterable[str]], on_details: str = "differs") -> None:
        """What was found before a step that fails or is skipped is kept."""
        details: List[str] = []
        try:
            for detail in find():
                details.append(detail)
            status = on_details if details else "ok"
        except NotSetUp as missing:
            status, details = on_details if details else "skipped", [*details, str(missing)]
        except Exception as error:  # a crash on a layout that nobody foresaw is what this is meant to find
            status, details = "differs", [*details, cause(error)]
        self.checks.append({"name": name, "status": status, "details": details})

    def keep(self, name: str, command: str, text: str) -> None:
        self.outputs.update({name: {"command": command, **outputs.Output(0, text, "")._asdict()}} if text else {})

    def parse(self, name: str) -> List[str]:
        source = outputs.SOURCES[name]
        output = outputs.read(source)
        self.outputs[name] = {"command": " ".join(source.command), **output._asdict()}
        text = output.text if output.text.strip() else output.stderr
        if not source.needed and (output.status != 0 or not output.text.strip()):
            raise NotSetUp(f"The command gave no usable output: {commands.last_lines(output.stderr, 1) or 'no output'}")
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
    # Before a tool of ours creates shared memory, or anything else with a label.
    survey.check("SELinux: the labels of openCryptoki's files", confinement.labels)
    for name, source in outputs.SOURCES.items():
        survey.check("read " + " ".join(source.command), functools.partial(survey.parse, name))
    survey.keep("mkvps", "grep -H . /sys/bus/ap/devices/*/mkvps", secure_keys.raw_files())
    check_db2(survey.check)
    layout = layouts.Layout(options)
    for name, differences in {**_against_tools(survey, cards_before), **_expectations(layout)}.items():
        survey.check(name, differences)
    for name, observations in _questions(layout).items():
        survey.check(name, observations, on_details="noted")
    for check_product in (gskit.run, websphere.run):
        check_product(survey.check, survey.keep)
    return {"checks": survey.checks, "outputs": survey.outputs, "system": _system(cards_before)}


def _against_tools(survey: Survey, cards_before: List[Card]) -> Checks:
    def icainfo() -> Dict[str, Record]:
        return dict(survey.whole("icainfo", "functions")["functions"])

    return {
        "the machine is known": lambda: comparisons.machine(survey.whole("sysinfo", "machine_type")),
        "cards: sysfs and lszcrypt": lambda: comparisons.cards(
            cards_before, survey.parsed("lszcrypt-verbose", "cards"), ap.read_cards()
        ),
        "bus: sysfs and lszcrypt": lambda: comparisons.bus(_bus(), survey.whole("lszcrypt-bus", "bus")["bus"]),
        "domains: sysfs and lszcrypt": lambda: comparisons.domains(
            _bus(), survey.whole("lszcrypt-domains", "domains")["domains"]
        ),
        "CPACF: sysfs and icainfo": lambda: _compare_cpacf(icainfo()),
        "cards for RSA: sysfs and icainfo": lambda: libraries.cards_for_libica(icainfo()),
        "icastats has the rows that a verdict needs": lambda: comparisons.counters(survey.parsed("icastats", "users")),
        "icastats counts key exchanges": lambda: libraries.key_exchange_rows(
            icainfo(), survey.parsed("icastats", "users")
        ),
        "tokens: PKCS#11 and pkcsconf": lambda: _compare_tokens(survey.parsed("pkcsconf", "tokens")),
        "qeth: sysfs and lsqeth": lambda: comparisons.qeth(qeth_state.devices(), survey.parsed("lsqeth", "devices")),
        "DASD: sysfs and lsdasd": lambda: comparisons.dasd(
            dasd_state.describe()["devices"], survey.parsed("lsdasd", "devices")
        ),
    }


def _expectations(layout: layouts.Layout) -> Checks:
    return {
        "read opencryptoki.conf": _opencryptoki_config,
        "read openssl.cnf": libraries.system_config,
        "read httpd's configuration": lambda: layouts.httpd_config(layout.httpd()),
        "package, path and unit names": lambda: layouts.names(layout.servers()),
        "systemd knows the collection's unit settings": layouts.unit_settings,
        "the kernel's attributes": devices.attributes,
        "IPsec's drivers": devices.ipsec_drivers,
        "libica's counters are read for every user": libraries.counted_users,
        "the probe sends no request to a card": card_requests.of_the_probe,
        "whether OpenSSL uses the cards by itself": card_requests.of_plain_openssl,
        "FIPS mode stays on with the collection's configurations": libraries.fips_mode,
        "master keys: the format of mkvps": secure_keys.file_format,
        "CCA and EP11 tokens": secure_keys.tokens,
        "the order of CCA adapters": secure_keys.adapter_order,
        "the groups of tokens": confinement.token_groups,
        "SELinux: the policy": confinement.policy,
        "the confinement of servers": lambda: confinement.servers([each["unit"] for each in layout.servers()]),
    }


def _questions(layout: layouts.Layout) -> Checks:
    """Observations, which are only noted and never count as a difference."""
    return {
        "requests to the cards": card_requests.of_questions,
        "CCA and EP11 queues": secure_keys.cards,
        "IBM's host libraries": secure_keys.host_libraries,
        "counters": libraries.direct_counters,
        "pkcsstats": lambda: libraries.token_counters(layout.servers()),
        "OpenSSL's engines and providers": libraries.plugins,
        "PKCS#12": libraries.key_store_format,
        "httpd's build": lambda: layouts.httpd_build(layout.httpd()),
        "units": lambda: layouts.units(layout.servers()),
        "packages": lambda: layouts.versions(layout.servers()),
        "the initial RAM disk": devices.boot_image,
        "rd.znet": devices.kernel_options,
    }


def _system(cards: List[Card]) -> Record:
    return {
        "distribution": distributions.os_release().get("PRETTY_NAME"),
        "kernel": platform.release(),
        "architecture": platform.machine(),
        "python": platform.python_version(),
        "fips_mode": openssl.fips_mode(),
        "secure_execution": ap.in_secure_guest(),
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
