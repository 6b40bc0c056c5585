# SPDX-License-Identifier: GPL-3.0-or-later
"""From the options of `service_config` to a service change: rendered files, PIN files, the guard and the probe."""

import os
import shlex
import sys
from typing import Dict, Optional, Sequence

from . import _ap, _commands, _files, _openssl, _registry, _service, _state, _systemd
from ._change import Change
from ._errors import HostError
from ._files import FileState
from ._pkcs11 import discovery, guard_bundle, pin_files, pins
from ._pkcs11.token import Token
from ._state import Record
from ._tls import health
from ._x509 import certificates
from ._zcrypt import state as zcrypt


def converge(change: Change, options: Record) -> Record:
    unit = _systemd.full_name(options["unit"])
    files = {_absolute(item["path"]): _file_state(item) for item in options["files"]}
    shared = {item["path"] for item in options["files"] if item["shared"]}
    uses = [(discovery.locate_or_predict(use["token"], change.check_mode), use) for use in options["tokens"]]
    secret_files = set()
    for use in options["tokens"]:
        pin = pins.as_bytes(use["token"], "user_pin")
        for pin_file in use["pin_files"]:
            files[_absolute(pin_file["path"])] = FileState(pin_files.encode(pin_file["format"], pin), 0o600, 0, 0)
            secret_files.add(pin_file["path"])
    tokens = [token for token, _use in uses]
    if tokens:
        files[_guard_drop_in_path(unit)] = FileState(_guard_drop_in(unit, tokens).encode(), mode=0o644)

    uses_cards = options["libica"] or any(token.type in ("ica", "cca", "ep11") for token in tokens)
    if files and os.path.exists(_ap.DEVICE) and (uses_cards or _openssl.uses_cards()):
        files.update(_way_through_sandbox(unit))

    previous = _registry.service(unit) or {"files": [], "tokens": []}
    entry = {
        "unit": unit,
        "user": options["user"],
        "interface": options["interface"],
        "libica": options["libica"] or any(token.type == "ica" for token in tokens),
        "files": sorted(path for path, state in files.items() if state and path not in shared),
        "tokens": [{**token.identity(), "pin_files": use["pin_files"]} for token, use in uses],
        "endpoints": [_endpoint(endpoint, files) for endpoint in options["endpoints"]],
    }
    files.update({path: None for path in previous["files"] if path not in files})
    files[_registry.path(unit)] = _state.as_file(entry)
    secret_files.update(pin_file["path"] for used in previous["tokens"] for pin_file in used["pin_files"])

    def require_proved_pins() -> None:
        for token, use in uses:
            pins.require_proved(token, pins.as_bytes(use["token"], "user_pin"))

    if tokens:
        change.write_file(guard_bundle.PATH, FileState(guard_bundle.build(), mode=0o644))
    needed = {*(token.group for token in tokens), zcrypt.group_for_access() if uses_cards else None}
    groups = sorted(filter(None, needed)) if options["user"] else []
    _service.converge(
        change,
        _service.Service(
            unit=unit,
            files=files,
            prove=lambda: _prove(unit, options["log"]),
            secret_files=frozenset(secret_files),
            memberships=[(options["user"], group) for group in groups],
            validate=options["validate"] or (),
            needs=options["needs"],
            before_change=require_proved_pins,
        ),
    )
    return {}


def _absolute(path: str) -> str:
    if not os.path.isabs(path) or os.path.normpath(path) != path:
        raise HostError(f"{path!r} must be a plain absolute path.")
    return path


def _file_state(item: Record) -> Optional[FileState]:
    if item["link"]:
        return FileState(link=item["link"])
    if item["content"] is None:
        return None
    try:
        return FileState(_files.encode(item["content"]), mode=int(item["mode"], 8) if item["mode"] else None)
    except ValueError:
        raise HostError(f"The mode of {item['path']} must be quoted octal digits, such as '0644'.") from None


def _endpoint(endpoint: Record, files: Dict[str, Optional[FileState]]) -> Record:
    """Notes the fingerprint of the certificate that the endpoint has to serve."""
    path = endpoint["certificate_file"]
    state = files.get(path) or _files.read_state(path) if path else None
    chain = certificates.from_pem(state.content.decode("ascii", "replace")) if state else []
    address = {key: endpoint[key] for key in ("name", "host", "port", "server_name")}
    return {**address, "fingerprint": chain[0].fingerprint if chain else None}


def _way_through_sandbox(unit: str) -> Dict[str, Optional[FileState]]:
    """A hardened unit, such as recent Debian's for httpd, has no /dev/z90crypt and signs in software without a word.

    Other units get no DeviceAllow, which would shut them out of every other device.
    """
    path = _systemd.drop_in_path(unit, "zlinux-crypto-cards")
    settings = _systemd.settings(unit, path)
    limits = ("PrivateDevices", "ProtectClock", "DevicePolicy", "DeviceAllow")
    values = [value for name in limits for value in settings.get(name, [])[-1:]]
    if all(value in ("no", "false", "off", "0", "auto") for value in values):
        return {}
    text = f"# Managed by zlinux.crypto\n[Service]\nBindPaths=-{_ap.DEVICE}\nDeviceAllow={_ap.DEVICE} rw\n"
    return {path: FileState(text.encode(), mode=0o644)}


def _guard_drop_in_path(unit: str) -> str:
    return _systemd.drop_in_path(unit, "zlinux-crypto-token")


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
    reloads = _systemd.settings(unit, _guard_drop_in_path(unit)).get("ExecReload")
    if reloads:
        lines += [f"ExecReload={command}" for command in ["", guard, *reloads]]
    return "\n".join(lines) + "\n"


def _prove(unit: str, log: Optional[str]) -> None:
    try:
        health.require_serving(unit)
    except HostError as failure:
        if not log or not os.path.isfile(log):
            raise
        recent = _commands.last_lines(_commands.run(["tail", "--lines=4", log]).stdout)
        raise HostError(f"{failure} From {log}: {recent}") from None
