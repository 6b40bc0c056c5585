# SPDX-License-Identifier: GPL-3.0-or-later
"""The module `java_security`: a runtime's files, given to its service in one change."""

from typing import Callable, List, Optional, Tuple

from ..._base import tls_groups
from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._engine import control, service_request, transaction
from ..._engine.undo import restoring
from ..._keys.certificates import installed
from ..._keys.pkcs11 import discovery, pins, read_only
from ..._ledger import registry
from ..._ledger.changes import Change, differs
from ..._system import disk, listeners, systemd
from . import default_store, jdks, named_groups, own_options, runtime
from .launch import LATER_VARIABLE
from .own_options import VARIABLE, Own

OPTIONS = {
    **runtime.OPTIONS,
    **service_request.SERVICE_OPTIONS,
    "jvm_options": {"type": "list", "elements": "str", "default": []},
    "default_options": {"type": "list", "elements": "str", "default": []},
    "new_endpoint": {"type": "str"},
    "refresh": {"type": "dict"},
    "own_options": {"type": "list", "elements": "str", "default": []},
    "later_options": {"type": "list", "elements": "str", "default": []},
    "options_file": {"type": "str"},
    "tls_groups": {"type": "dict", "options": named_groups.OPTIONS},
}
DROP_IN = "zlinux-crypto-java"
# From the runtime to the files of a product's own configuration, with our settings in them.
Edit = Callable[[runtime.Runtime], transaction.Files]


def converge(change: Change, options: Record, edit: Edit = lambda _java: {}) -> Record:
    jdk = jdks.require(options["java_home"])
    if runtime.awaits_certificate(change, options):
        return {}
    theirs = _their_options(options)
    java = runtime.Runtime(change, {**options, "own_options": theirs.earlier, "later_options": theirs.later}, jdk)
    their_groups = _their_groups(change, options, java.their_options)
    defaults, groups = _tls_options(options, jdk, java.their_options, their_groups)
    jvm_options = [*defaults, *options["jvm_options"], *groups, *java.jvm_options]
    for option in jvm_options:
        if not option.startswith("-") or not option.isprintable():
            raise HostError(f"The JVM option {option!r} must start with '-' and be one line.")
    if options["unit"]:
        _converge_service(change, options, java, jvm_options, their_groups, edit(java))
    else:
        _converge_alone(change, options, java)
    provider = java.provider if options["tokens"] else None
    return {
        "jdk": java.jdk._asdict(),
        "provider": provider and provider.name,
        "keystore_type": provider and provider.keystore_type,
        "jvm_options": jvm_options,
        "confirmed": java.confirmed,
    }


def _their_options(options: Record) -> Own:
    unit = systemd.full_name(options["unit"]) if options["unit"] and not options["scripts"] else None
    file = options["options_file"]
    of_unit = own_options.of_unit(unit, systemd.drop_in_path(unit, DROP_IN), not file) if unit else Own([], [])
    in_file = own_options.around_block(disk.read_text(file) or "") if file else Own([], [])
    return Own(
        [*of_unit.earlier, *options["own_options"], *in_file.earlier],
        [*in_file.later, *of_unit.later, *options["later_options"]],
    )


def _their_groups(change: Change, options: Record, own: Own) -> Optional[str]:
    """An administrator's own value stays, and we then set none."""
    wanted = options["tls_groups"]
    theirs = (own.value(named_groups.PROPERTY) or "").strip("\"'") or None if wanted or options["endpoints"] else None
    if theirs and wanted and wanted["is_own"] and tls_groups.listed(theirs) != wanted["names"]:
        change.warnings.append(
            f"{options['name']} keeps its own {named_groups.PROPERTY}={theirs}. "
            "Remove that option for zlinux_tls_groups to take effect."
        )
    return theirs


def _tls_options(
    options: Record, jdk: jdks.Jdk, theirs: Own, their_groups: Optional[str]
) -> Tuple[List[str], List[str]]:
    """Those of `default_options` that apply, and the option for the groups."""
    wanted = options["tls_groups"]
    groups = named_groups.option(wanted, jdk, options["certificate"]) if wanted and not their_groups else []
    if groups and wanted["is_default"]:
        groups = _applying(groups, options, theirs)
    return _applying(options["default_options"], options, theirs), groups


def _applying(defaults: List[str], options: Record, theirs: Own) -> List[str]:
    """A service that has no value of its own gets a default if it is new, and keeps one that it got."""
    if not (defaults and options["unit"]):
        return defaults
    unit = control.full_name(options["unit"], options["scripts"])
    is_new = not registry.stored(unit) and (options["new_endpoint"] or not _is_in_use(unit, options))
    written = disk.read_text(options["options_file"] or systemd.drop_in_path(unit, DROP_IN)) or ""
    names = {each: each[2:].partition("=")[0] for each in defaults}
    return [each for each, name in names.items() if theirs.value(name) is None and (is_new or f"-D{name}=" in written)]


def _is_in_use(unit: str, options: Record) -> bool:
    status = control.find(unit, options["scripts"]).status()
    return status.active or status.enabled


def _converge_service(
    change: Change,
    options: Record,
    java: runtime.Runtime,
    jvm_options: List[str],
    their_groups: Optional[str],
    edited: transaction.Files,
) -> None:
    files = list(options["files"])
    if options["options_file"]:
        files.append({"path": options["options_file"], "content": "\n".join(jvm_options), "block": True})
    elif options["scripts"]:
        raise HostError("A server that systemd does not run needs an `options_file`.")
    elif jvm_options:
        path = systemd.drop_in_path(systemd.full_name(options["unit"]), DROP_IN)
        lines = [
            "# Managed by zlinux.crypto",
            "[Service]",
            _setting(change, options["unit"], path, VARIABLE, jvm_options),
        ]
        for each in (it for use in options["tokens"] for it in use["pin_files"] if it["format"] == "jvm"):
            later = default_store.overriding_options(
                systemd.full_name(options["unit"]), path, java.provider, each["path"]
            )
            lines.append(_setting(change, options["unit"], path, LATER_VARIABLE, later))
        java.own[path] = disk.owned("\n".join([*lines, ""]).encode())
    given = {
        **options,
        "files": files,
        "interface": java.provider.name.partition("-")[0] if options["tokens"] else None,
    }
    # An endpoint notes its certificate. Without one, this is what restarts the service after a renewal.
    chain = installed.chain(options["certificate"]) if options["certificate"] and not options["endpoints"] else []
    notes: Record = {"fingerprint": chain[0].fingerprint} if chain else {}
    notes.update({"fingerprint": None} if chain and options["certificate"] in change.coming else {})
    notes.update({"their_groups": their_groups} if their_groups else {})
    notes.update({key: options[key] for key in ("new_endpoint", "refresh") if options.get(key)})
    notes.update({"documents": sorted(edited)} if edited else {})
    their_ports = _their_ports(options)
    notes.update({"their_ports": their_ports} if their_ports else {})
    service = service_request.prepare(change, given, service_request.Extra(java.own, {**java.shared, **edited}, notes))
    foreign = service.foreign_files | frozenset(edited)
    transaction.converge(change, service._replace(after_swap=java.confirm, foreign_files=foreign))


def _their_ports(options: Record) -> List[int]:
    """A rollback has to bring these back."""
    unit = control.full_name(options["unit"], options["scripts"])
    entry = registry.stored(unit)
    if entry or not control.find(unit, options["scripts"]).status().active:
        return entry.get("their_ports", []) if entry else []
    return sorted({each["port"] for each in options["endpoints"]} & {each.port for each in listeners.sockets()})


def _setting(change: Change, unit: str, path: str, variable: str, jvm_options: List[str]) -> str:
    """Keeps what the unit already has in the variable."""
    for option in jvm_options:
        if set(option) & set("\"'\\"):
            raise HostError(f"The JVM option {option!r} has a quote or backslash, which {variable} cannot carry.")
    earlier = list(filter(None, [systemd.variables(unit, path).get(variable)]))
    ours = [(f"'{option}'" if " " in option else option).replace("%", "%%") for option in jvm_options]
    parts = [each.replace("\\", "\\\\").replace('"', '\\"') for each in (*earlier, *ours)]
    change.not_shown += parts[: len(earlier)]
    return f'Environment="{variable}={" ".join(parts)}"'


def _converge_alone(change: Change, options: Record, java: runtime.Runtime) -> None:
    """For programs that are started by hand, with the options that the module returns."""
    if options["files"] or options["endpoints"] or any(use["pin_files"] for use in options["tokens"]):
        raise HostError("`files`, `endpoints` and `pin_files` need a `unit`.")
    files = {**{path: change.repair_file(path, state) for path, state in java.own.items()}, **java.shared}
    before = len(change.actions)
    with restoring.all_or_nothing(change):
        for use in options["tokens"]:
            token = discovery.locate_or_predict(use["token"], change.check_mode)
            if not change.check_mode and any(differs(path, state) for path, state in files.items()):
                pins.require_proved(token, pins.as_bytes(use["token"], "user_pin"))
            for group in token.groups:
                change.join(options["user"] or "root", group)
        if options["tokens"] and options["user"]:
            read_only.include(change, options["user"])
        for path, state in files.items():
            change.write_file(path, state)
        if len(change.actions) > before and not change.check_mode:
            java.confirm()
