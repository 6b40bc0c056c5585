# SPDX-License-Identifier: GPL-3.0-or-later
"""The module `websphere`: wsadmin's settings, the Java files and the limits, as one change of the server."""

import os
from typing import Dict, Optional, cast

from ..._base.errors import HostError
from ..._base.parsers import java_properties
from ..._base.shapes import Record
from ..._base.stored import Service
from ..._engine import control, service_request, transaction
from ..._engine.transaction import Files
from ..._engine.undo import steps
from ..._keys.pkcs11 import pin_handover, pins
from ..._ledger import registry
from ..._ledger.changes import Change, differs
from ..._system import commands, disk, systemd
from ..._system.disk import FileState
from ..java import jdks, runtime, stores
from ..java.own_options import OF_CRYPTO
from . import earlier_tls, jvm_options, login, settings, wsadmin
from . import profile as profiles
from .profile import Profile

OPTIONS: Dict[str, Record] = {
    **{name: option for name, option in runtime.OPTIONS.items() if name != "trust_store"},
    **{name: service_request.SERVICE_OPTIONS[name] for name in ("unit", "endpoints", "tokens", "description")},
    **profiles.OPTIONS,
    **settings.OPTIONS,
    "admin_user": {"type": "str"},
    "admin_password": {"type": "str", "no_log": True},
    "open_files": {"type": "int"},
}
USUAL_OPEN_FILES, LINUX_OPEN_FILES = 8192, "1024"


def converge(change: Change, given: Record) -> Record:
    profile = profiles.find(given)
    options: Record = {**given, "user": profile.user, "trust_store": None}
    jdk = _sdk(change, profile, options["java_home"])
    if runtime.awaits_certificate(change, options):
        return {"differences": []}
    unit = options["unit"] or f"websphere-{options['name']}"
    scripts = None if options["unit"] else profile.scripts
    earlier, documents = _noted(registry.service(control.full_name(unit, scripts))), profile.documents
    present = jvm_options.Present(documents.jvm, profile.security_file, earlier.get("security_file"))
    theirs = list(filter(OF_CRYPTO.match, present.options(options["jvm_properties"], documents.expanded)))
    java = runtime.Runtime(change, {**options, "own_options": theirs}, jdk, [profile.security_file])
    protocol = settings.protocol(options, profile.takes_protocol_list)
    tuning = settings.tuning(options, java.jvm_options) + present.settings(java.jvm_options, options["jvm_properties"])
    service_options = {
        **options,
        "unit": unit,
        "scripts": scripts,
        "interface": java.provider.name.partition("-")[0] if options["tokens"] else None,
        "log": profile.log("SystemOut.log"),
    }
    returning = list(earlier_tls.returning(options, earlier_tls.entries_of(profile)))
    of_client = ("ssl", options["ssl_config"], "sslProtocol")
    client = _client_protocol(profile, protocol) if protocol or of_client in [each[:3] for each in returning] else {}
    own, shared = {**java.own, **_limits(options)}, {**java.shared, **client}
    notes = {"websphere": _notes(profile, options, earlier, present, java)}
    service = service_request.prepare(change, service_options, service_request.Extra(own, shared, notes))
    service = service._replace(after_swap=java.confirm, undoers=UNDOERS)
    if not login.store(change, profile, options):
        change.begin(f"compare the settings of {profile.server}, once wsadmin can log in")
        transaction.converge(change, service)
        return {"differences": []}

    pin_changed = any(differs(path, service.files[path]) for path in service.secret_files)
    wanted = tuning + settings.tls(options, protocol, _keys(options, java, service.unit, pin_changed))
    with wsadmin.session(profile, wanted + returning) as session:
        found = session.differences
        changing = [each[:3] for each in found]
        if not (protocol or of_client in changing):  # the administrator has set another since
            service = service._replace(
                files={path: state for path, state in service.files.items() if path not in client}
            )
        if found:
            session.require_link()
            if any(each.kind in ("jvm_argument", "jvm_property") for each in found):
                present.require_current(session.jvm)
            before, after = ("".join(f"{each}: {each[at] or '(not set)'}\n" for each in found) for at in (3, 4))
            change.show(f"WebSphere server {profile.server}", before, after)
            entry: Record = {"type": "websphere", "profile": profile._asdict(), "differences": found}
            entry["returned"] = [each[1:3] for each in returning if each[:3] in changing]
            service = service._replace(settings=transaction.Settings(entry, f"{len(found)} settings", session.commit))
        transaction.converge(change, service)
    return {"differences": [each._asdict() for each in found]}


def _sdk(change: Change, profile: Profile, declared: Optional[str]) -> jdks.Jdk:
    if not (declared or profile.java_home):
        raise HostError(f"Neither the variables of {profile.server} nor setupCmdLine.sh name an SDK. Set java_home.")
    jdk, its_own = jdks.require(declared or profile.java_home), profile.java_home and jdks.at(profile.java_home)
    if its_own and its_own != jdk:
        change.warnings.append(f"java_home is {declared}, but WebSphere runs {profile.server} on {profile.java_home}.")
    return jdk


def _notes(
    profile: Profile, options: Record, earlier: Record, present: jvm_options.Present, java: runtime.Runtime
) -> Record:
    """A change in them restarts the server. Nothing reads the SDK from them, so it stays as first noted."""
    noted = profile._replace(java_home=earlier.get("profile", profile._asdict())["java_home"])
    replaces = present.property and any(each.startswith(jvm_options.OPTION) for each in java.jvm_options)
    replaced = {"security_file": present.property} if replaces else {}
    return {"profile": noted._asdict(), "name": options["name"], "mode": options["mode"], **replaced}


def set_pin(entry: Service, pin: bytes) -> None:
    """`entry` is the server's in the registry. A key store that is a file gets its own password back."""
    noted = _noted(entry)
    if noted["mode"] == "token" or runtime.path_of(noted["name"], runtime.KEY_STORE) in entry["files"]:
        password = pin.decode() if noted["mode"] == "token" else stores.USUAL_PASSWORD
        setting = wsadmin.Setting("keystore", settings.store_name(noted["name"]), "password", password, "yes")
        wsadmin.apply(Profile(**noted["profile"]), [setting])


def _noted(entry: Optional[Service]) -> Record:
    return cast(Record, entry or {}).get("websphere") or {}


def _undo(entry: Record) -> steps.Step:
    """The journal holds no password, so that is set from the PIN file, once that is back."""

    def restore_pin() -> None:
        restored = registry.service(entry["unit"])
        if restored and _noted(restored):
            set_pin(restored, next((pin for used in restored["tokens"] for pin in pin_handover.held(used)), b""))

    return steps.Step("restore WebSphere's settings", lambda: wsadmin.undo(entry), before_start=restore_pin)


UNDOERS = {"websphere": _undo, "websphere_login": steps.apart(login.undo, "remove the login from {path}")}


def describe(options: Record) -> Record:
    profile = profiles.find(options)
    asked = [
        *(("jvm", "", attribute) for attribute in ("initialHeapSize", "maximumHeapSize")),
        *(("thread_pool", "WebContainer", attribute) for attribute in settings.POOL_SIZES.values()),
        *(("security_property", name, "value") for name in (settings.SOFTWARE_LTPA, settings.DEFAULT_KEY_SIZE)),
        *(("ssl", profile.ssl_config, attribute) for attribute in ("sslProtocol", "securityLevel", "enabledCiphers")),
        ("channel", settings.SECURE_CHAIN, "sslConfigAlias"),
    ]
    # Whatever is set differs from nothing, and nothing is committed.
    with wsadmin.session(profile, [wsadmin.Setting(*each, None) for each in asked]) as session:
        found = [{**each._asdict(), "value": each.before} for each in session.differences]
    return {
        **profile._asdict(),
        "version": ".".join(map(str, profile.version)) or None,
        "active": profile.is_running(),
        "settings": [{key: each[key] for key in ("kind", "name", "attribute", "value")} for each in found],
    }


def _keys(options: Record, java: runtime.Runtime, unit: str, pin_changed: bool) -> Optional[settings.KeyStore]:
    if options["mode"] == "token":
        pin = pins.as_bytes(options["tokens"][0]["token"], "user_pin").decode()
        provider = java.provider.name.partition("-")[0]
        return settings.KeyStore("PKCS11", java.config, provider, "false", pin, options["key_label"], pin_changed)
    if options["certificate"]:
        was_token = _noted(registry.service(unit)).get("mode") == "token"
        provider, alias = "IBMJCE" if java.provider.is_ibm else "SUN", options["certificate"]
        return settings.KeyStore("PKCS12", java.key_store, provider, "true", stores.USUAL_PASSWORD, alias, was_token)
    return None


def _client_protocol(profile: Profile, protocol: Optional[str]) -> Files:
    """Keeps the client's protocol in step, or stopServer and wsadmin could be locked out. None restores its own."""
    path = os.path.realpath(os.path.join(profile.path, "properties/ssl.client.props"))
    text = disk.read_text(path)
    if text is None:
        return {}
    changes = {"com.ibm.ssl.protocol": protocol} if protocol else {}
    return {path: FileState(disk.encode(java_properties.edited(text, changes, "websphere")))}


def _limits(options: Record) -> Files:
    """A higher limit is never lowered, and the default replaces only Linux's own."""
    user, wanted = options["user"], options["open_files"] or USUAL_OPEN_FILES
    if options["unit"]:
        unit = systemd.full_name(options["unit"])
        path = systemd.drop_in_path(unit, "zlinux-crypto-limits")
        theirs = systemd.settings(unit, path).get("LimitNOFILE")
        limits = theirs[-1].split(":") if theirs else [_systemd_limit(each) for each in ("Soft", "")]
        current, hard = limits[0], limits[-1]
        is_theirs = bool(theirs) or current != LINUX_OPEN_FILES
        text = f"[Service]\nLimitNOFILE={wanted}:{max(int(hard), wanted) if hard.isdigit() else hard}\n"
    else:
        path = f"/etc/security/limits.d/zlinux-crypto-{options['name']}.conf"
        asked = commands.run(commands.as_user(user, ["sh", "-c", "ulimit -n; ulimit -Hn"])).stdout.split()
        current = "0" if os.path.exists(path) else asked[0]
        is_theirs = current not in ("0", LINUX_OPEN_FILES)
        text = f"{user} soft nofile {wanted}\n"
        # Once ours is the hard limit, it has to stay in the file.
        text += f"{user} hard nofile {wanted}\n" if asked[1].isdigit() and int(asked[1]) <= wanted else ""
    if not current.isdigit() or int(current) >= wanted or (is_theirs and not options["open_files"]):
        return {}
    return {path: disk.owned(f"# Managed by zlinux.crypto\n{text}".encode())}


def _systemd_limit(kind: str) -> str:
    shown = commands.run(["systemctl", "show", f"--property=DefaultLimitNOFILE{kind}"]).stdout
    return shown.partition("=")[2].strip()
