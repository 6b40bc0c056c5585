# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a Liberty server keeps what, and how it is started."""

import os
import re
from typing import Dict, List, Mapping, Optional, Tuple

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._engine import control
from ..._ledger import registry
from ..._system import accounts, disk, systemd
from ..java import jdks, own_options
from ..java.provider import Provider
from . import http_endpoints, server_env, server_xml

Settings = Dict[str, str]

# The JVM takes their options before those of its command line.
LAUNCHER_VARIABLES = ("IBM_JAVA_OPTIONS", "OPENJ9_JAVA_OPTIONS", "JDK_JAVA_OPTIONS")
PLACES = ("WLP_USER_DIR", "WLP_OUTPUT_DIR", "JAVA_HOME", "PID_DIR", "PID_FILE", "LOG_DIR")
SERVER_OPTIONS: Dict[str, Record] = {
    "name": {"type": "str", "required": True},
    "home": {"type": "str", "required": True},
    "server": {"type": "str"},
    "java_home": {"type": "str"},
    "unit": {"type": "str"},
    "user": {"type": "str"},
}
OPTIONS = {"servers": {"type": "list", "elements": "dict", "required": True, "options": SERVER_OPTIONS}}


def query(options: Record) -> Record:
    return {"servers": {server["name"]: describe(server) for server in options["servers"]}}


def describe(wanted: Record) -> Record:
    home, server = disk.plain_path(wanted["home"]), wanted["server"] or wanted["name"]
    command = os.path.join(home, "bin/server")
    if not os.path.exists(command):
        raise HostError(f"Liberty is not installed in {home}: there is no {command}.")
    if not re.fullmatch(r"\w[\w.+-]*", server):
        raise HostError(f"{server!r} is not the name of a Liberty server.")
    of_unit = systemd.start_of(systemd.full_name(wanted["unit"])).environment if wanted["unit"] else {}
    users, settings = environment(home, server, of_unit)
    folder = os.path.join(users, "servers", server)
    if not os.path.exists(os.path.join(folder, "server.xml")):
        raise HostError(f"There is no Liberty server in {folder}. Create it with `{command} create {server}`.")
    user = wanted["user"] or accounts.owner_of(folder)
    scripts = {
        **{verb: [command, verb, server] for verb in ("start", "stop")},
        "pid_file": pid_file(settings, server),
        "user": user,
    }
    own_scripts = None if wanted["unit"] else scripts
    unit = wanted["unit"] or f"liberty-{wanted['name']}"
    status = control.find(control.full_name(unit, own_scripts), own_scripts).status()
    if wanted["unit"] and not status.active and control.ScriptedServer(unit, scripts).status().active:
        raise HostError(f"The Liberty server {server} runs, but not as {unit}. Stop it, or leave `unit` out.")
    jdk = jdks.require(wanted["java_home"] or java_home(settings))
    provider = Provider(jdk, wanted["name"])
    logs = os.path.join(settings["WLP_OUTPUT_DIR"], server, settings.get("LOG_DIR") or "logs")
    theirs = their_options(settings)
    version = re.search(r"productVersion=(\S+)", _version_files(home))
    entry: Record = dict(registry.service(control.full_name(unit, own_scripts)) or {})
    configuration = server_xml.Configuration({**of_unit, **settings})
    updates = configuration.expanded(configuration.elements.get(("config", ""), {}).get("updateTrigger", "polled"))
    return {
        "version": version and version.group(1),
        "folder": folder,
        "user": user,
        "unit": unit,
        "scripts": own_scripts,
        "active": status.active,
        "managed": bool(entry),
        "new_endpoint": entry.get("new_endpoint"),
        "asked": {each["name"]: each.get("asks", []) for each in entry.get("endpoints", [])},
        "written_ssl": server_xml.written_ssl(folder),
        "http_endpoints": http_endpoints.describe(configuration, home),
        "polls": updates == "polled",
        "log": os.path.join(logs, "messages.log"),
        "jdk": jdk._asdict(),
        "provider": provider.name,
        "keystore_type": provider.keystore_type,
        "inherited_options": _inherited_options(home, users, folder),
        "own_options": theirs.earlier,
        "later_options": [*theirs.later, *_fips_options(settings, jdk)],
    }


def environment(home: str, server: str, of_unit: Optional[Mapping[str, str]] = None) -> Tuple[str, Settings]:
    """The folder of the servers' configuration, and the variables as bin/server reads them, in its order."""
    settings = {name: value for name, value in (of_unit or {}).items() if name in PLACES}
    settings.update(WLP_INSTALL_DIR=home, SERVER_NAME=server)

    def read(folder: str, *names: str) -> None:
        for name in names:
            settings.update(server_env.parse(disk.read_text(os.path.join(folder, name)) or "", settings))

    read(home, "etc/server.env", "java/java.env", "etc/default.env")
    users = _path(settings, "WLP_USER_DIR", "WLP_DEFAULT_USER_DIR") or os.path.join(home, "usr")
    output = settings.get("WLP_OUTPUT_DIR") or settings.get("WLP_DEFAULT_OUTPUT_DIR") or os.path.join(users, "servers")
    settings.update(WLP_USER_DIR=users, WLP_OUTPUT_DIR=output, SERVER_CONFIG_DIR=os.path.join(users, "servers", server))
    read(users, "shared/server.env", f"servers/{server}/server.env")
    return users, settings


def pid_file(settings: Settings, server: str) -> str:
    return _path(settings, "PID_FILE") or os.path.join(
        _path(settings, "PID_DIR") or f"{_path(settings, 'WLP_OUTPUT_DIR')}/.pid", server + ".pid"
    )


def java_home(settings: Settings) -> Optional[str]:
    """None for the one on the PATH."""
    bundled = settings.get("WLP_DEFAULT_JAVA_HOME", "").replace("@WLP_INSTALL_DIR@", settings["WLP_INSTALL_DIR"])
    return _path({**settings, "WLP_DEFAULT_JAVA_HOME": bundled}, "JAVA_HOME", "JRE_HOME", "WLP_DEFAULT_JAVA_HOME")


def _path(settings: Settings, *names: str) -> Optional[str]:
    """The first that is set."""
    name = next(filter(settings.get, names), None)
    try:
        return name and disk.plain_path(settings[name])
    except HostError as error:
        raise HostError(f"{name} in Liberty's server.env cannot be resolved: {error}") from None


def _version_files(home: str) -> str:
    names = ("openliberty.properties", "WebSphereApplicationServer.properties")
    return "".join(disk.read_text(os.path.join(home, "lib/versions", name)) or "" for name in names)


def _option_folders(home: str, users: str, folder: str) -> Tuple[str, ...]:
    return f"{users}/shared", f"{home}/usr/shared", f"{folder}/configDropins/defaults", folder


def their_options(settings: Settings) -> own_options.Own:
    """From the server's variables, and the files that bin/server reads before the one with our lines."""
    folders = _option_folders(*(settings[name] for name in ("WLP_INSTALL_DIR", "WLP_USER_DIR", "SERVER_CONFIG_DIR")))
    found = own_options.from_variables(settings, ("JVM_ARGS", "_JAVA_OPTIONS"))
    found.earlier.extend(own_options.in_words(settings.get(name, "") for name in LAUNCHER_VARIABLES))
    for folder in folders:
        found.earlier.extend(own_options.in_lines(disk.read_text(os.path.join(folder, "jvm.options")) or ""))
    return found


def _fips_options(settings: Settings, jdk: jdks.Jdk) -> List[str]:
    """As bin/server adds them for any value but false, an empty one too. Semeru's profile is left to it."""
    if settings.get("ENABLE_FIPS140_3", "false") == "false":
        return []
    if any(os.path.isdir(os.path.join(jdk.home, each)) for each in ("jre/fips140-3", "fips140-3")):
        return ["-Xenablefips140-3", "-Dcom.ibm.jsse2.usefipsprovider=true"]
    return ["-Dsemeru.fips=true"] if jdk.vendor == "semeru" else []


def _inherited_options(home: str, users: str, folder: str) -> List[str]:
    """Liberty reads etc/jvm.options only while a server has no such file of its own, and ours would be one."""
    places = _option_folders(home, users, folder)
    overrides = disk.read_text(os.path.join(folder, "configDropins/overrides/jvm.options")) or ""
    if disk.with_block(overrides, None) or any(os.path.exists(os.path.join(each, "jvm.options")) for each in places):
        return []
    lines = (disk.read_text(os.path.join(home, "etc/jvm.options")) or "").splitlines()
    return [line.strip() for line in lines if line.strip().startswith("-")]
