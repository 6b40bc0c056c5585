# SPDX-License-Identifier: GPL-3.0-or-later
"""From the options of `service_config` to a service change: rendered files, PIN files, the guard and the probe."""

import os
import shlex
import sys
from typing import Dict, List, NamedTuple, Optional, Sequence, Tuple

from .._base.errors import HostError
from .._base.shapes import Record
from .._base.x509 import certificates
from .._hardware import ap, card_device, openssl
from .._keys.pkcs11 import discovery, guard_bundle, pin_files, pin_handover, pins
from .._keys.pkcs11.token import Token
from .._ledger import records, registry
from .._ledger.changes import Change
from .._system import disk, systemd
from .._system.disk import FileState
from . import control, health, selinux_policy, transaction

Files = Dict[str, Optional[FileState]]

GUARD_DROP_IN, CARDS_DROP_IN = "zlinux-crypto-token", "zlinux-crypto-cards"
FILE_OPTIONS = {
    "path": {"type": "str", "required": True},
    "content": {"type": "str"},
    "link": {"type": "str"},
    "mode": {"type": "str"},
    "shared": {"type": "bool", "default": False},
    "block": {"type": "bool", "default": False},
}
ENDPOINT_OPTIONS = {
    "name": {"type": "str", "required": True},
    "host": {"type": "str", "default": "localhost"},
    "port": {"type": "int", "required": True},
    "server_name": {"type": "str"},
    "certificate_file": {"type": "str"},
}
PIN_FILE_OPTIONS = {
    "path": {"type": "str", "required": True},
    "format": {"type": "str", "choices": [*pin_files.FORMATS, "sslstash"], "default": "plain"},
    "owner": {"type": "str"},
    "tool": {"type": "str"},
}
TOKEN_OPTIONS = {
    "token": {"type": "dict", "required": True, "no_log": False, "options": discovery.LOGIN_OPTIONS},
    "pin_files": {"type": "list", "elements": "dict", "required": True, "options": PIN_FILE_OPTIONS},
}
SERVICE_OPTIONS: Dict[str, Record] = {
    "unit": {"type": "str"},
    "scripts": {"type": "dict", "options": control.SCRIPT_OPTIONS},
    "product": {"type": "str", "choices": ["java", "liberty", "websphere", "ihs"]},
    "files": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": FILE_OPTIONS,
        "mutually_exclusive": [["content", "link"]],
    },
    "endpoints": {"type": "list", "elements": "dict", "default": [], "options": ENDPOINT_OPTIONS},
    "tokens": {"type": "list", "elements": "dict", "default": [], "no_log": False, "options": TOKEN_OPTIONS},
    "user": {"type": "str"},
    "log": {"type": "path"},
}
OPTIONS: Dict[str, Record] = {
    **SERVICE_OPTIONS,
    "unit": {"type": "str", "required": True},
    "validate": {"type": "list", "elements": "str"},
    "interface": {"type": "str"},
    "libica": {"type": "bool", "default": False},
    "needs": {"type": "list", "elements": "str", "default": []},
}


class Extra(NamedTuple):
    """What a module adds to the rendered files: its own, and those of others that it edits."""

    own: Files = {}
    shared: Files = {}
    notes: Record = {}  # for the registry


def converge(change: Change, options: Record) -> Record:
    service = prepare(change, options, Extra())
    with selinux_policy.allowing(change, service.unit, options):
        transaction.converge(change, service)
    return {}


def prepare(change: Change, given: Record, extra: Extra) -> transaction.Service:
    options = {**{name: option.get("default") for name, option in OPTIONS.items()}, **given}
    scripts = options["scripts"]
    unit = control.full_name(options["unit"], scripts)
    rendered = dict(_rendered(item) for item in options["files"])
    shared = {path for path, item in zip(rendered, options["files"]) if item.get("shared") or item.get("block")}
    files = {**rendered, **extra.own, **extra.shared}
    previous = registry.service(unit) or {"files": [], "tokens": []}
    if previous["files"] and previous.get("product") != options["product"]:
        raise HostError(f"Another role of the collection already configures {unit}.")
    uses = [(discovery.locate_or_predict(use["token"], change.check_mode), use) for use in options["tokens"]]
    tokens = [token for token, _use in uses]
    logins = [(token, pins.as_bytes(use["token"], "user_pin")) for token, use in uses]

    def require_proved_pins() -> None:
        for token, pin in logins:
            pins.require_proved(token, pin)

    for use in options["tokens"]:
        wanted = [{**each, "path": _absolute(each["path"])} for each in use["pin_files"]]
        files.update(pin_handover.files(wanted, pins.as_bytes(use["token"], "user_pin"), change.check_mode))
    if tokens and not scripts:
        files[_guard_drop_in_path(unit)] = FileState(_guard_drop_in(unit, tokens).encode(), mode=0o644)
        change.write_file(guard_bundle.PATH, FileState(guard_bundle.build(), mode=0o644))
    uses_cards = options["libica"] or any(token.type in ("ica", "cca", "ep11") for token in tokens)
    if files and not scripts and os.path.exists(ap.DEVICE) and (uses_cards or openssl.uses_cards()):
        files.update(_way_through_sandbox(unit))

    entry = {
        "unit": unit,
        "user": options["user"],
        "interface": options["interface"],
        "libica": options["libica"] or any(token.type == "ica" for token in tokens),
        "files": sorted(path for path, state in files.items() if state and path not in {*shared, *extra.shared}),
        "tokens": [{**token.identity(), "pin_files": list(map(_set_only, use["pin_files"]))} for token, use in uses],
        "endpoints": [_endpoint(endpoint, files) for endpoint in options["endpoints"]],
        # An entry that differs means a restart, so what does not apply is left out.
        **_set_only({"scripts": scripts, "product": options["product"], "log": options["product"] and options["log"]}),
        **extra.notes,
    }
    files.update({path: None for path in previous["files"] if path not in files})
    files[registry.path(unit)] = records.as_file(entry)
    every_use = [*previous["tokens"], *options["tokens"]]
    needed = {*(token.group for token in tokens), card_device.group_for_access() if uses_cards else None}
    groups = sorted(filter(None, needed)) if options["user"] else []
    return transaction.Service(
        unit=unit,
        files=files,
        prove=lambda: _prove(unit, scripts, options["log"]),
        secret_files=frozenset(pin_file["path"] for use in every_use for pin_file in use["pin_files"]),
        memberships=[(options["user"], group) for group in groups],
        validate=options["validate"] or (),
        needs=options["needs"],
        before_change=require_proved_pins,
        product=options["product"],
        scripts=scripts and {**scripts, "log": options["log"]},
    )


def drop_in_paths(unit: str) -> List[str]:
    """Of those that are added to the rendered files."""
    return [systemd.drop_in_path(unit, name) for name in (GUARD_DROP_IN, CARDS_DROP_IN)]


def _set_only(record: Record) -> Record:
    return {key: value for key, value in record.items() if value is not None}


def _rendered(item: Record) -> Tuple[str, Optional[FileState]]:
    path = _absolute(item["path"])
    if not item.get("block"):
        return path, _file_state(item)
    path = os.path.realpath(path)
    return path, FileState(disk.encode(disk.with_block(disk.read_text(path) or "", item["content"])))


def _absolute(path: str) -> str:
    if not os.path.isabs(path) or os.path.normpath(path) != path:
        raise HostError(f"{path!r} must be a plain absolute path.")
    return path


def _file_state(item: Record) -> Optional[FileState]:
    if item.get("link"):
        return FileState(link=item["link"])
    if item["content"] is None:
        return None
    try:
        return FileState(disk.encode(item["content"]), mode=int(item["mode"], 8) if item["mode"] else None)
    except ValueError:
        raise HostError(f"The mode of {item['path']} must be quoted octal digits, such as '0644'.") from None


def _endpoint(endpoint: Record, files: Dict[str, Optional[FileState]]) -> Record:
    """Notes the fingerprint of the certificate that the endpoint has to serve."""
    path = endpoint["certificate_file"]
    state = files.get(path) or disk.read_state(path) if path else None
    chain = certificates.from_pem(state.content.decode("ascii", "replace")) if state else []
    address = {key: endpoint[key] for key in ("name", "host", "port", "server_name")}
    return {**address, "fingerprint": chain[0].fingerprint if chain else None}


def _way_through_sandbox(unit: str) -> Dict[str, Optional[FileState]]:
    """A hardened unit, such as recent Debian's for httpd, has no /dev/z90crypt and signs in software without a word.

    Other units get no DeviceAllow, which would shut them out of every other device.
    """
    path = systemd.drop_in_path(unit, CARDS_DROP_IN)
    settings = systemd.settings(unit, path)
    limits = ("PrivateDevices", "ProtectClock", "DevicePolicy", "DeviceAllow")
    values = [value for name in limits for value in settings.get(name, [])[-1:]]
    if all(value in ("no", "false", "off", "0", "auto") for value in values):
        return {}
    text = f"# Managed by zlinux.crypto\n[Service]\nBindPaths=-{ap.DEVICE}\nDeviceAllow={ap.DEVICE} rw\n"
    return {path: FileState(text.encode(), mode=0o644)}


def _guard_drop_in_path(unit: str) -> str:
    return systemd.drop_in_path(unit, GUARD_DROP_IN)


def _guard_drop_in(unit: str, tokens: Sequence[Token]) -> str:
    guard = f"+{shlex.quote(sys.executable)} -I {guard_bundle.PATH} {unit}"
    lines = ["# Managed by zlinux.crypto. The guard keeps a stale PIN from locking the token."]
    if any(token.uses_pkcsslotd for token in tokens):
        lines += ["[Unit]", "Wants=pkcsslotd.service", "After=pkcsslotd.service", ""]
    lines += [
        "[Service]",
        "SupplementaryGroups=" + " ".join(sorted({token.group for token in tokens})),
        f"ExecStartPre={guard}",
    ]
    reloads = systemd.settings(unit, _guard_drop_in_path(unit)).get("ExecReload")
    if reloads:
        lines += [f"ExecReload={command}" for command in ["", guard, *reloads]]
    return "\n".join(lines) + "\n"


def _prove(unit: str, scripts: Optional[Record], log: Optional[str]) -> None:
    try:
        health.require_serving(unit, scripts)
    except HostError as failure:
        raise HostError(f"{failure}{control.quote_log(log)}") from None
