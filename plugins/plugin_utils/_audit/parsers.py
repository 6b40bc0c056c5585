# SPDX-License-Identifier: GPL-3.0-or-later
"""A parser for each kind of input. Those defined here are for data that a live run reads without a tool."""

import ipaddress
import re
from collections.abc import Callable

from ...module_utils._base.errors import ParseError
from ...module_utils._base.parsers import audit_log, pasted, sysinfo, tools
from ...module_utils._base.shapes import Record

NET_DEV_COLUMNS = {"rx_packets": 1, "rx_errors": 2, "rx_dropped": 3, "tx_packets": 9, "tx_errors": 10, "tx_dropped": 11}


def _first(text: str, pattern: str, what: str) -> re.Match[str]:
    for line in pasted.lines(text, what):
        if match := re.fullmatch(pattern, line.text):
            return match
    raise ParseError(f"The text does not look like the output of {what}.")


def _uname(text: str) -> Record:
    return _first(text, r"Linux \S+ (?P<kernel>\S+) .* (?P<architecture>\w+) (GNU/)?Linux", "uname -a").groupdict()


def _net_dev(text: str) -> Record:
    rows = (re.fullmatch(r"([^\s:]+):((?: *\b[0-9]{1,20}){16})", line.text) for line in pasted.lines(text, "net/dev"))
    found = {
        row.group(1): {name: int(row.group(2).split()[column]) for name, column in NET_DEV_COLUMNS.items()}
        for row in rows
        if row
    }
    if not found:
        raise ParseError("The text does not look like /proc/net/dev.")
    return found


def _addresses(text: str) -> Record:
    interfaces: Record = {}
    current: Record = {"networks": []}
    for line in pasted.lines(text, "ip address"):
        if heading := re.match(r"[0-9]+: ([^\s:@]+)\S*: <\S*> mtu ([0-9]{1,9})\b", line.text):
            current = interfaces[heading.group(1)] = {"mtu": int(heading.group(2)), "networks": []}
        elif written := re.match(r"inet6? (\S+)", line.text):
            try:
                address = ipaddress.ip_interface(written.group(1))
            except ValueError:
                raise line.foreign() from None
            current["networks"] += [] if address.is_link_local else [str(address.network)]
    if not interfaces:
        raise ParseError("The text does not look like the output of ip address.")
    return interfaces


def _sysinfo(text: str) -> Record:
    serial = re.search(r"Sequence Code:\s+(\w+)", text)
    return {**sysinfo.parse(text), "serial": serial and serial.group(1)}


def _audit_log(text: str) -> Record:
    if not re.search(r"\baudit\([0-9]|\bavc: +denied", text):
        raise ParseError("The text does not look like an audit log.")
    return {"denials": audit_log.denials(pasted.unquoted(text))}


def _openssl_cnf(saved: str) -> Record:
    text = pasted.unquoted(saved)
    if not re.search(r"(?m)^[ \t]*(\[[ \w.-]+\]|\.include\b|openssl_conf\b)", text):
        raise ParseError("The text does not look like an openssl.cnf.")
    return {"text": text}


PARSERS: dict[str, Callable[[str], Record]] = {
    **{name: parse for name, parse in tools.PARSERS.items() if name != "pkcsstats"},
    "sysinfo": _sysinfo,
    "uname": _uname,
    "addresses": _addresses,
    "net_dev": _net_dev,
    "audit_log": _audit_log,
    "openssl_cnf": _openssl_cnf,
    "hostname": lambda text: _first(text, r"(?P<name>\w[\w.-]{0,199})", "hostname").groupdict(),
    "fips": lambda text: {"enabled": _first(text, "[01]", "fips_enabled").group() == "1"},
    "meminfo": lambda text: {"bytes": int(_first(text, r"MemTotal: +([0-9]{1,18}) kB", "meminfo").group(1)) * 1024},
    "os_release": lambda text: _first(text, r"""PRETTY_NAME=["']?(?P<name>[^"']*)["']?""", "os-release").groupdict(),
}
# These tools exit with an error in order to say so. Any other output of a failed command may be partial.
EXPLAINS_FAILURE: dict[str, Callable[[Record], bool]] = {
    "lszcrypt": lambda parsed: parsed["cards"] == [],
    "pkcsconf": lambda parsed: parsed["tokens"] == [],
    "icainfo": lambda parsed: parsed["self_test_failed"],
}
