# SPDX-License-Identifier: GPL-3.0-or-later
"""From the `zlinux_benchmark_` variables to workloads. Each series varies one thing, and they share what they can."""

import ipaddress
import re
from collections.abc import Callable, Iterator
from typing import Any

from ...module_utils._base.shapes import Record
from ...module_utils._base.x509 import issue
from ...module_utils._jobs.benchmark import setups
from ...module_utils._proof import clean_client
from .._ciphers import catalogue
from .._declared import roles, schema
from .._errors import InputError, at, suggestion

Row = tuple[str, Record]  # its label, and how it differs from the base workload

PREFIX = "zlinux_benchmark_"
KB, MB = 1024, 1024 * 1024
SERIES = {
    "full": "Full handshakes",
    "resumed": "Resumed handshakes",
    "payloads": "Payloads",
    "suites": "Cipher suites",
    "keys": "Keys",
    "client_auth": "Client authentication",
    "jsse": "JSSE echo",
    "live": "Live endpoint",
}
VARIABLES = {name.removeprefix(PREFIX): each for name, each in roles.options("benchmark").items()}
del VARIABLES["zlinux_report_dir"], VARIABLES["fail_on_error"]  # they are no part of a plan
OPTIONS: schema.Spec = {
    **VARIABLES,
    "workloads": {**VARIABLES["workloads"], "choices": list(SERIES)},
    "suites": {"type": "list", "elements": "raw"},  # YAML reads a suite's code as a number
}
RANGES = {
    "connections": (1, 64),
    "threads": (1, 64),
    "seconds": (1, 300),
    "warm_up": (0, 300),
    "repeats": (1, 20),
    "time_limit": (1, 86400),
    "port": (1024, 65000),
}
DEFAULTS: Record = {name: each.get("default") for name, each in VARIABLES.items()}
PROFILES: dict[str, Record] = {
    "quick": {
        "connections": [1, 8, 32],
        "payloads": [40, 20 * KB, MB],
        "packets": [2 * KB],
        "suites": ["TLS_AES_128_GCM_SHA256", "TLS_CHACHA20_POLY1305_SHA256"],
        "seconds": 1,
        "warm_up": 2,
        "repeats": 2,
        "time_limit": 600,
    },
    "papers": {
        "connections": [1, 2, 4, 8, 16, 32],
        "payloads": [40, 20 * KB, 250 * KB, 500 * KB, MB],
        "packets": [2 * KB, 1, 32 * KB, 256 * KB],
        "suites": [
            *("TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"),
            *("TLS_RSA_WITH_AES_128_CBC_SHA", "TLS_RSA_WITH_AES_256_CBC_SHA"),
            *("TLS_RSA_WITH_3DES_EDE_CBC_SHA", "TLS_RSA_WITH_RC4_128_MD5"),
        ],
        "seconds": 5,
        "warm_up": 15,
        "repeats": 3,
        "time_limit": 3600,
    },
}
HANDSHAKE_PAYLOAD = 40
LARGEST_PAYLOAD = 16 * MB
PASSED_ON = ("profile", "seconds", "warm_up", "repeats", "time_limit", "token_type", "interface", "java_home", "port")


def make(variable: Callable[[str], Any], endpoints: Callable[[], list[Record]], host: str, hosts: list[str]) -> Record:
    settings = _settings(variable)
    endpoint = _endpoint(settings["endpoint"], endpoints()) if settings["endpoint"] else None
    wanted = settings["workloads"] or (["live"] if endpoint else [name for name in SERIES if name != "live"])
    if ("live" in wanted) != bool(endpoint):
        raise InputError(
            f"The workload `live` and {PREFIX}endpoint go together. Set both or neither: "
            "the variable names the endpoint to put under load."
        )
    workloads: Record = {}
    series = []
    for name in (name for name in SERIES if name in wanted):
        rows = []
        for label, difference in _rows(name, settings, endpoint):
            workload = _workload(settings, difference)
            workloads[name_of(workload)] = workload
            rows.append({"label": label, "workload": name_of(workload)})
        series.append({"name": name, "title": SERIES[name], "rows": rows})
    address = _address(settings, variable, host, hosts)
    return {
        **{key: settings[key] for key in (*PASSED_ON, "driver")},
        "address": address,
        "endpoint": endpoint,
        "target": endpoint and _target(endpoint, address),
        "series": series,
        "workloads": workloads,
    }


def name_of(workload: Record) -> str:
    parts = [workload[key] for key in ("server", "key", "payload", "path", "connections")]
    parts += [workload["suite"] and workload["suite"]["iana"], "resumed" if workload["resumed"] else "full"]
    return " ".join(str(part) for part in [*parts, workload["client_auth"] and "client-auth"] if part)


def size_text(size: int) -> str:
    unit, name = next((unit, name) for unit, name in ((MB, "MB"), (KB, "KB"), (1, "bytes")) if size % unit == 0)
    return "1 byte" if size == 1 else f"{size // unit} {name}"


def connections_text(count: int) -> str:
    return f"{count} connection{'' if count == 1 else 's'}"


def _settings(variable: Callable[[str], Any]) -> Record:
    given = schema.prefixed(PREFIX, variable, OPTIONS)
    settings = {**DEFAULTS, **PROFILES[given.get("profile") or DEFAULTS["profile"]], **given}
    for name, value in given.items():
        if value in ([], ""):
            raise InputError(f"{PREFIX}{name} is empty. Set it to null for the default.")
    for name, (least, most) in RANGES.items():
        for number in settings[name] if isinstance(settings[name], list) else [settings[name]]:
            if isinstance(number, bool) or not isinstance(number, int) or not least <= number <= most:
                raise InputError(f"{PREFIX}{name} must be from {least} to {most}, not {number}.")
    for name, convert in (("payloads", _size), ("packets", _size), ("suites", catalogue.find), ("keys", str)):
        with at(PREFIX + name):
            settings[name] = list(dict.fromkeys(map(convert, settings[name])))
    return {**settings, "connections": sorted(set(settings["connections"]))}


def _size(written: object) -> int:
    found = re.fullmatch(r"(\d{1,9}) *(?:([KM])i?B?|B|bytes?)?", str(written).strip(), re.IGNORECASE)
    size = int(found[1]) * {"K": KB, "M": MB}.get((found[2] or "").upper(), 1) if found else 0
    if not 1 <= size <= LARGEST_PAYLOAD:
        raise InputError(f"{written!r} is not a size from 1 byte to 16 MB, such as 40, 20 KB or 1 MB.")
    return size


def _rows(series: str, settings: Record, endpoint: Record | None) -> Iterator[Row]:
    if series in ("full", "resumed"):
        for count in settings["connections"]:
            yield connections_text(count), {"connections": count, "resumed": series == "resumed"}
    elif series == "payloads":
        yield from ((size_text(size), {"payload": size}) for size in sorted(settings["payloads"]))
    elif series == "suites":
        for suite in settings["suites"]:
            yield suite.iana, {"suite": suite, "key": _key_for(suite, settings), "payload": max(settings["payloads"])}
    elif series == "keys":
        yield from ((key_text(key), {"key": key}) for key in settings["keys"])
    elif series == "client_auth":
        yield from (("Server alone", {}), ("With a client certificate", {"client_auth": True}))
    elif series == "jsse":
        echo = {"server": "jsse", "connections": settings["threads"], "payload": settings["packets"][0]}
        for size in sorted(settings["packets"]):
            yield f"{size_text(size)}, uncached", {**echo, "payload": size}
        yield f"{size_text(echo['payload'])}, cached", {**echo, "resumed": True}
        yield f"{size_text(echo['payload'])}, with a client certificate", {**echo, "client_auth": True}
    elif endpoint:
        live = {"server": "live", "setups": ["live"], **dict.fromkeys(("key", "suite", "protocol", "payload"))}
        for resumed, word in ((False, "Full"), (True, "Resumed")):
            for count in settings["connections"]:
                yield f"{word}, {connections_text(count)}", {**live, "connections": count, "resumed": resumed}
        if endpoint["transfer"]:
            label = f"GET {endpoint['transfer']}, {connections_text(settings['connections'][-1])}"
            yield label, {**live, "path": endpoint["transfer"]}


def key_text(spec: str) -> str:
    algorithm, _dash, size = spec.partition("-")
    return f"RSA {size}" if algorithm == "rsa" else f"ECDSA P-{size[1:]}"


def _key_for(suite: catalogue.Suite, settings: Record) -> str:
    for key in [*settings["keys"], *DEFAULTS["keys"]]:
        if suite.serves(key.partition("-")[0]):
            return str(key)
    raise InputError(f"{PREFIX}suites: {suite.iana} works with neither an RSA nor an ECDSA key.")


def _workload(settings: Record, difference: Record) -> Record:
    key = difference.get("key") or settings["keys"][0]
    signer = "RSA" if key.startswith("rsa") else "ECDSA"
    usual = "TLS_AES_128_GCM_SHA256" if settings["protocol"] == "TLSv1.3" else f"ECDHE-{signer}-AES128-GCM-SHA256"
    base = {"server": "openssl", "key": key, "payload": HANDSHAKE_PAYLOAD, "connections": settings["connections"][-1]}
    workload = {**base, "resumed": False, "client_auth": False, "path": None, **difference}
    if workload["server"] == "live":
        return workload
    suite = difference.get("suite") or catalogue.find(usual)
    # A token only signs, so it is left out where there is little or no signing, unless nothing else was asked for.
    signs_much = not workload["resumed"] and (workload["server"] == "jsse" or workload["payload"] <= HANDSHAKE_PAYLOAD)
    chosen = [name for name in setups.NAMES if name in settings["setups"]]
    return {
        **workload,
        "suite": {naming: suite.name(naming) for naming in ("iana", "openssl", "jsse", "ibm_jsse")},
        "protocol": suite.protocols[0],
        "setups": [name for name in chosen if name != "token" or signs_much] or chosen,
    }


def _endpoint(name: str, endpoints: list[Record]) -> Record:
    declared = {each["name"]: each for each in endpoints}
    if name not in declared:
        raise InputError(
            f"{PREFIX}endpoint: this host has no site, server or entry of zlinux_endpoints named {name!r}."
            f"{suggestion(name, declared)}"
        )
    return {**declared[name], "host": declared[name]["host"] or "localhost"}


def _address(settings: Record, variable: Callable[[str], Any], host: str, hosts: list[str]) -> str | None:
    driver = settings["driver"]
    if driver is None:
        return None
    if driver == host:
        raise InputError(f"{PREFIX}driver is {host} itself. Name another host, or leave {host} out with zlinux_hosts.")
    if driver not in (*hosts, "localhost"):
        raise InputError(f"{PREFIX}driver: the inventory has no host {driver!r}.{suggestion(driver, hosts)}")
    with at(PREFIX + "address"):
        return issue.plain_name(str(settings["address"] or variable("ansible_host") or host))


def _target(endpoint: Record, address: str | None) -> Record:
    """What is `localhost` to the measured host is `address` to a driver."""
    name = endpoint["host"]
    loopback = name == "localhost" or (issue.is_address(name) and ipaddress.ip_address(name).is_loopback)
    return {**clean_client.target_of(endpoint, timeout=15), "host": address if address and loopback else name}
