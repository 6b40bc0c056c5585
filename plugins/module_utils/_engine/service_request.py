# SPDX-License-Identifier: GPL-3.0-or-later
"""From the options of `service_config` to a service change: rendered files, PIN files, the guard and the probe."""

import os
from typing import Dict, List, NamedTuple, Optional, cast

from .._base import effects, stored, token_types
from .._base.configuration import Configuration
from .._base.errors import HostError
from .._base.options import Endpoint, File, ServiceOptions
from .._base.shapes import Record
from .._base.virtual_hosts import Edit
from .._base.x509 import certificates
from .._base.x509.certificates import Certificate
from .._hardware import ap, card_device, openssl
from .._keys.pkcs11 import discovery, guard_bundle, pin_files, pin_handover, pins
from .._keys.pkcs11.token import Token
from .._ledger import awaited, records, registry
from .._ledger.changes import Change, differs
from .._proof import clean_client
from .._system import commands, disk, distributions, systemd
from .._system.disk import FileState
from . import (
    adopted_sites,
    asked,
    client_view,
    control,
    drop_ins,
    foreign_files,
    health,
    outside_server,
    reloading,
    selinux_policy,
    transaction,
)
from .outage import Outage
from .transaction import Files
from .undo import restoring

Leaves = Dict[str, Optional[Certificate]]  # by endpoint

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
    **clean_client.PREAMBLE_OPTION,
    "certificate_file": {"type": "str"},
    "paired": {"type": "bool", "default": False},
    "asks": {"type": "list", "elements": "str", "choices": list(stored.TLS_SETTINGS)},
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
# For a user's own task. The action plugin turns it into `description`.
PRODUCT_OPTION: Dict[str, Record] = {"product": {"type": "str", "choices": ["java", "liberty", "websphere", "ihs"]}}
SERVICE_OPTIONS: Dict[str, Record] = {
    "unit": {"type": "str"},
    "scripts": {"type": "dict", "options": control.SCRIPT_OPTIONS},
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
    **distributions.DESCRIPTION_OPTION,
}
OPTIONS: Dict[str, Record] = {
    **SERVICE_OPTIONS,
    "unit": {"type": "str", "required": True},
    "validate": {"type": "list", "elements": "str"},
    "main_config": {"type": "dict"},
    "edits": {"type": "list", "elements": "dict", "default": []},
    "adopted": {"type": "dict", "default": {}},
    "awaited": {"type": "dict", "default": {}},
    "owner": {"type": "str"},
    "interface": {"type": "str"},
    "libica": {"type": "bool", "default": False},
    "needs": {"type": "list", "elements": "str", "default": []},
    "consequence": {"type": "str"},
}


class Extra(NamedTuple):
    """What a module adds to the rendered files: its own, and those of others that it edits."""

    own: Files = {}
    shared: Files = {}
    notes: Record = {}  # for the registry


def converge(change: Change, given: Record) -> Record:
    service, options = prepare(change, given, Extra()), _completed(given)
    first = len(change.journal.recorded)
    if _traits(options)["role"] and not change.check_mode:
        awaited.note(service.unit, options["awaited"])
    selinux_policy.converge(change, options)
    allowed = change.journal.recorded[first:]
    try:
        transaction.converge(change, service)
    except Exception:
        if allowed:
            restoring.after_failure(change, allowed, Outage(change, []), {})
        raise
    for site, line in options["awaited"].items():
        change.warnings.append(f"The site {site} is served once its virtual host has the line `{line}`.")
    return {}


def prepare(change: Change, given: Record, extra: Extra) -> transaction.Service:
    options = _completed(given)
    scripts, logs_in = options["scripts"], _traits(options)["check_logs_in"]
    unit = control.full_name(options["unit"], scripts)
    whole_files = [item for item in options["files"] if not item["block"]]
    rendered = {_absolute(item["path"]): _file_state(item) for item in whole_files}
    foreign, main_config = _foreign(options, []), options["main_config"] or {"path": None, "edits": []}
    shared = {*foreign, *(item["path"] for item in whole_files if item["shared"])}
    files = {**rendered, **foreign, **extra.own, **extra.shared}
    for path in set(rendered) - shared if _traits(options)["role"] else ():
        state = rendered[path]
        files[path] = disk.owned(state.content, state.mode) if state and state.mode else state
    tokens = [discovery.locate_or_predict(use["token"], change.check_mode) for use in options["tokens"]]
    logins = [(token, pins.as_bytes(use["token"], "user_pin")) for token, use in zip(tokens, options["tokens"])]

    def require_proved_pins() -> None:
        for token, pin in logins:
            pins.require_proved(token, pin)
            if logs_in:  # a refusal is remembered here, and would not be in the service's own check
                pins.prove(token, pins.USER, pin)

    for use, (_token, pin) in zip(options["tokens"], logins):
        wanted = [{**each, "path": _absolute(each["path"])} for each in use["pin_files"]]
        files.update(pin_handover.files(wanted, pin, change.check_mode))
    uses_cards = options["libica"] or any(token_types.of(token.type).card_modes for token in tokens)
    if (files or tokens) and not scripts and os.path.exists(ap.DEVICE) and (uses_cards or openssl.uses_cards()):
        files.update(drop_ins.way_through_sandbox(unit))
    if not scripts and any(token.type == "cca" for token in tokens):
        files.update(_card_choice(unit))
    guard = drop_ins.guard_path(unit)
    ours = {path for path, state in files.items() if state and path not in {*shared, *extra.shared}}
    leaves = {it["name"]: _leaf(change, it["certificate_file"], files) for it in options["endpoints"]}
    own = _entry(unit, options, sorted(ours | ({guard} if tokens and not scripts else set())), tokens, leaves)
    previous = registry.stored(unit)
    if previous.get("was_disabled") if previous else _runs_disabled(unit, scripts):
        own["was_disabled"] = True
    is_outside = options["description"].get("is_outside", False)
    replaced = outside_server.replaced_files(options["description"], previous) if is_outside else {}
    if replaced:
        own["replaced"] = replaced
    has_own_sites = own["traits"]["reloads"] and own["endpoints"] and not own.get("adopted")
    entry = registry.joined(previous, cast(stored.Service, {**own, **extra.notes}))
    before, after = registry.whole(previous or entry), registry.whole(entry)
    if previous and previous["files"] and _are_rivals(previous, own):
        raise HostError(f"Another role of the collection already configures {unit}. Declare it in only one of them.")
    if tokens and not scripts:
        files[guard] = change.repair_file(
            guard, drop_ins.guard(unit, after["tokens"], entry["traits"]["check_logs_in"])
        )
        files[guard_bundle.PATH] = change.repair_file(guard_bundle.PATH, disk.owned(guard_bundle.build()))
    # Under another user, other owners are part of the change.
    if previous and previous["user"] == entry["user"]:
        files.update({path: change.repair_file(path, files[path]) for path in sorted(ours)})
    packaged = {path: FileState(disk.encode(text)) for path, text in before.get("replaced", {}).items()}
    files.update({path: packaged.get(path) for path in before["files"] if path not in {*files, *after["files"]}})
    is_retired = bool(own["traits"]["role"]) and not (after["files"] or after["endpoints"] or after["tokens"])
    if is_retired:
        files[registry.path(unit)] = None
    elif not previous or _as_served(previous) != _as_served(entry):
        files[registry.path(unit)] = records.as_file(entry)
    elif previous != entry and any(differs(path, state) for path, state in files.items()):
        files[registry.path(unit)] = records.as_file(entry)  # what was asked before counts until they are in place
    elif previous != entry:
        change.write_file(registry.path(unit), records.as_file(entry))
    needed = {card_device.group_for_access() if uses_cards else None}.union(*(token.groups for token in tokens))
    given_back = set(previous.get("adopted", {}) if previous else ()) - set(entry.get("adopted", {}))
    leaving = [each for each in adopted_sites.endpoints(previous) if each["name"] in given_back]

    if previous and previous["interface"] and entry["interface"] not in (None, previous["interface"]):
        change.predict(effects.NOTES, f"{unit} moves from the {previous['interface']} to the {entry['interface']}.")
    with_certificate = {it["name"]: leaves[it["name"]] for it in options["endpoints"] if it["certificate_file"]}

    def prove() -> None:
        configuration = change.read_configuration(unit, scripts or {}) if leaving else Configuration()
        health.require_serving(unit, scripts, adopted_sites.still_there(leaving, configuration))

    return transaction.Service(
        unit=unit,
        files=files,
        prove=prove,
        secret_files=frozenset(each["path"] for use in before["tokens"] + after["tokens"] for each in use["pin_files"]),
        memberships=[(options["user"], group) for group in sorted(filter(None, needed)) if options["user"]],
        validate=options["validate"] or (),
        main_config=main_config["path"],
        rehearsed=_foreign(options, main_config["edits"]),
        needs=options["needs"],
        consequence=options["consequence"],
        before_change=require_proved_pins,
        consent=entry["traits"]["consent"],
        scripts=scripts and {**scripts, "log": options["log"]},
        unread_files=frozenset([guard, guard_bundle.PATH]),
        try_files=lambda: _try_guard(files),
        why_not_serving=lambda: _why_not_serving(change, unit, tokens),
        reload_for=reloading.why_workers_are_stale(change, tokens) if own["traits"]["reloads"] else None,
        log=options["log"],
        reload_takes_up=lambda paths: (
            own["traits"]["reloads"]
            and reloading.takes_up(reloading.of_the_process(paths, files, before), previous and before, after)
        ),
        foreign_files=frozenset(foreign),
        scope=asked.DECLARED if own["traits"]["role"] else asked.ANYTHING,
        taken_over=_stock_hosts_behind(options, files),
        is_owners="was_disabled" in own or not has_own_sites,
        must_run=not is_retired,
        ends=is_outside and is_retired and outside_server.ends_with_its_sites(before),
        for_clients=lambda stale: client_view.sentences(previous and before, after, with_certificate, stale),
    )


def _completed(given: Record) -> ServiceOptions:
    """Other modules give only the options that they need."""
    options = {**{name: option.get("default") for name, option in OPTIONS.items()}, **given}
    options["files"] = [{**dict.fromkeys(FILE_OPTIONS), **each} for each in options["files"]]
    return cast(ServiceOptions, options)


def _traits(options: ServiceOptions) -> stored.Traits:
    return options["description"].get("traits") or registry.PLAIN


def _entry(unit: str, options: ServiceOptions, paths: List[str], tokens: List[Token], leaves: Leaves) -> stored.Service:
    traits = _traits(options)
    uses = [
        {**token.identity(), "pin_files": list(map(_set_only, use["pin_files"]))}
        for token, use in zip(tokens, options["tokens"])
    ]
    # An entry that differs means a restart, so what does not apply is left out.
    product = options["description"].get("product")
    optional: Record = {"scripts": options["scripts"], "product": product, "log": product and options["log"]}
    adopted = {name: {"address": None, "server_name": None, **each} for name, each in options["adopted"].items()}
    # A role without a reader of its own describes its check, and a user's task gives it.
    described = any("validate" in each for each in options["description"].get("platforms", {}).values())
    optional["check"] = options["validate"] if described or not traits["role"] else None
    optional["adopted"] = adopted or None
    return {
        **cast(stored.OptionalInService, _set_only(optional)),
        "unit": unit,
        "owner": traits["role"] or options["owner"] or registry.USER,
        "traits": traits,
        "user": options["user"],
        "interface": options["interface"],
        "libica": options["libica"] or any("icastats" in token_types.of(token.type).counters for token in tokens),
        "files": paths,
        "tokens": cast(List[stored.TokenUse], uses),
        "endpoints": [_endpoint(endpoint, leaves[endpoint["name"]]) for endpoint in options["endpoints"]],
    }


def _are_rivals(previous: stored.Service, own: stored.Service) -> bool:
    """Roles that use one TLS library can follow each other on a unit, as any of them can follow ibmca."""
    return bool(previous["traits"]["role"] and own["traits"]["role"] and previous.get("product") != own.get("product"))


def _as_served(entry: stored.Service) -> Record:
    """The entry without the fields that only the collection reads, whose change needs no restart."""
    of_jvm = ("their_groups", "new_endpoint", "refresh", "their_ports", "documents")
    unread = ("owner", "others", "traits", "check", *of_jvm)
    whole: Record = {key: value for key, value in registry.whole(entry).items() if key not in unread}
    return {**whole, "endpoints": [{**each, "asks": None} for each in whole["endpoints"]]}


def _set_only(record: Record) -> Record:
    return {key: value for key, value in record.items() if value is not None}


def _foreign(options: ServiceOptions, more: List[Edit]) -> Files:
    """The files of others, with our lines and blocks in them."""
    texts = foreign_files.edited([*options["edits"], *more])
    for item in (each for each in options["files"] if each["block"]):
        path = os.path.realpath(_absolute(item["path"]))
        texts[path] = disk.with_block(texts.get(path) or disk.read_text(path) or "", item["content"])
    return {path: FileState(disk.encode(text)) for path, text in texts.items()}


def _runs_disabled(unit: str, scripts: Optional[Record]) -> bool:
    """As under a cluster manager."""
    status = control.find(unit, scripts).status()
    return status.active and not status.enabled


def _stock_hosts_behind(options: ServiceOptions, files: Files) -> List[str]:
    """A package's unused default host, before which our file goes."""
    stock = [each.get("stock_host") for each in options["description"].get("platforms", {}).values()]
    return [each["file"] for each in stock if each and files.get(each["config_before"])]


def _card_choice(unit: str) -> Files:
    """Always there, so that a later choice of cards reaches the service with the restart that it brings."""
    text = f"# Managed by zlinux.crypto\n[Service]\nEnvironmentFile=-{commands.ENVIRONMENT_FILE}\n"
    return {systemd.drop_in_path(unit, "zlinux-crypto-cca"): disk.owned(text.encode())}


def _absolute(path: str) -> str:
    if not os.path.isabs(path) or os.path.normpath(path) != path:
        raise HostError(f"{path!r} must be a plain absolute path.")
    return path


def _file_state(item: File) -> Optional[FileState]:
    if item["link"]:
        return FileState(link=item["link"])
    if item["content"] is None:
        return None
    try:
        return FileState(disk.encode(item["content"]), mode=int(item["mode"], 8) if item["mode"] else None)
    except ValueError:
        raise HostError(f"The mode of {item['path']} must be quoted octal digits, such as '0644'.") from None


def _leaf(change: Change, path: Optional[str], files: Files) -> Optional[Certificate]:
    for coming in (each for each in change.coming.values() if each["path"] == path):
        return next(iter(certificates.from_pem(coming["pem"] or "")), None)
    state = files.get(path) or disk.read_state(path) if path else None
    return next(iter(certificates.from_pem(state.content.decode("ascii", "replace"))), None) if state else None


def _endpoint(endpoint: Endpoint, leaf: Optional[Certificate]) -> stored.Endpoint:
    """Notes the fingerprint of the certificate that the endpoint has to serve."""
    address = {key: endpoint.get(key) for key in ("name", "host", "port", "server_name")}
    address.update(_set_only({key: endpoint.get(key) for key in ("asks", "preamble")}))
    address.update({"algorithm": leaf.public_key.algorithm} if leaf and endpoint.get("paired") else {})
    return cast(stored.Endpoint, {**address, "fingerprint": leaf.fingerprint if leaf else None})


def _try_guard(files: Files) -> None:
    wanted = files.get(guard_bundle.PATH)
    if wanted and differs(guard_bundle.PATH, FileState(wanted.content)):
        guard_bundle.require_working(wanted.content)


def _why_not_serving(change: Change, unit: str, tokens: List[Token]) -> Optional[str]:
    try:
        return health.why_not_serving(unit, tokens)
    except health.CannotTell as reason:
        change.report_pending(unit, "check that it serves", str(reason))
        return None
