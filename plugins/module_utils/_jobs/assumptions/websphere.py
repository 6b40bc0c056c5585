# SPDX-License-Identifier: GPL-3.0-or-later
"""Traditional WebSphere, from its files, its processes and wsadmin's help. No name of a cell or server is shown."""

import functools
import glob
import os
import re
from typing import Callable, Iterator, List, cast

from ..._base.errors import HostError, NotSetUp
from ..._base.parsers import java_properties
from ..._base.shapes import Record
from ..._ledger import registry
from ..._services.java import jdks
from ..._services.java.own_options import SECURITY_FILE
from ..._services.websphere import cell, documents, jvm_options
from ..._services.websphere import profile as profiles
from ..._services.websphere.profile import Profile
from ..._system import accounts, commands, disk, processes

USUAL_PLACES = ("/opt/IBM/WebSphere/*/profiles/*", "/opt/ibm/WebSphere/*/profiles/*", "/opt/WebSphere/*/profiles/*")
PARAMETERS = {"createKeyStore": ["keyStoreHostList"], "createSSLConfig": ["keyStoreScopeName", "trustStoreScopeName"]}
WSADMIN_SECONDS = 600


def run(check: Callable[..., None], keep: Callable[[str, str, str], None]) -> None:
    servers: List[Profile] = []
    check("WebSphere: its profiles", functools.partial(_find, servers))
    for number, each in enumerate(servers, 1):
        suffix = f" ({number})" if len(servers) > 1 else ""
        check(f"WebSphere: the server's SDK{suffix}", functools.partial(sdk, each))
        check(f"WebSphere: the server's JVM options{suffix}", functools.partial(command_line, each))
        check(f"WebSphere: the cell's protocols{suffix}", functools.partial(protocols, each))
        if all(other.home != each.home for other in servers[: number - 1]):
            saving = functools.partial(keep, f"wsadmin-help-{number}", "AdminTask.help")
            check(f"WebSphere: wsadmin's parameters{suffix}", functools.partial(parameters, each, saving))
        check(f"WebSphere{suffix}", functools.partial(answers, each), on_details="noted")


def _find(servers: List[Profile]) -> Iterator[str]:
    # Not from the running processes: any user can start one, and so have us run a script of their choice.
    managed = [cast(Record, each).get("websphere", {}).get("profile", {}).get("path") for each in registry.services()]
    places = {*(path for each in USUAL_PLACES for path in glob.glob(each)), *filter(None, managed)}
    paths = sorted({os.path.realpath(each) for each in places if os.path.exists(f"{each}/bin/wsadmin.sh")})
    if not paths:
        raise NotSetUp("No WebSphere profile is in the usual folders, and the collection manages none.")
    for path in paths:
        options = {"profile": path, "user": None, "ssl_config": profiles.OPTIONS["ssl_config"]["default"]}
        try:
            node = profiles.find({**options, "server": "server1"}).node
            for file in sorted(glob.glob(f"{glob.escape(path)}/config/cells/*/nodes/{node}/servers/*/server.xml")):
                name = os.path.basename(os.path.dirname(file))
                is_java = documents.elements(os.path.dirname(file), "server.xml", "processDefinitions/jvmEntries")
                if is_java and name not in ("nodeagent", "dmgr"):
                    servers.append(profiles.find({**options, "server": name}))
        except HostError:  # its words name the profile
            yield "a profile cannot be read. The module zlinux.crypto.websphere_info shows why"


def sdk(profile: Profile) -> Iterator[str]:
    configured, running = profile.configured_sdk(), profile.running_sdk()
    if not configured:
        yield "its variables give no JAVA_HOME that has a bin/java"
    if not running:
        raise NotSetUp("The server does not run, or its command line names no SDK.")
    if configured and os.path.realpath(configured) != os.path.realpath(running):
        yield f"its variables give {os.path.basename(configured)}, and it runs on {os.path.basename(running)}"


def command_line(profile: Profile) -> Iterator[str]:
    """No value is shown, since one can be a password."""
    if not profile.pid:
        raise NotSetUp("The server does not run.")
    found = profile.documents
    read = jvm_options.Present(found.jvm, profile.security_file, None).options({}, found.expanded)
    running = {each.partition("=")[0] for each in _values(profile.pid, "-D")}
    missing = {each[2:].partition("=")[0] for each in read if each.startswith("-D")} - running
    if missing:
        yield f"{len(missing)} of the properties in server.xml are not on its command line. Is a restart due?"
    used = _values(profile.pid, jvm_options.OPTION)[-1:]
    written = found.expanded(f"{found.jvm.arguments} {found.jvm.properties.get(SECURITY_FILE, '')}")
    if used and used[0] != profile.security_file and used[0] not in written:
        yield f"its {jvm_options.OPTION[:-1]} is neither the product's nor from server.xml"
    if used == [profile.security_file] and used[0] not in written and SECURITY_FILE in found.jvm.properties:
        yield f"the product's {jvm_options.OPTION[:-1]} overrides the custom property"


def protocols(profile: Profile) -> Iterator[str]:
    ends = _ends(profile)
    if not ends:
        yield "no SSL configuration was found in security.xml"
    yield from sorted({f"unknown protocol {each.sslProtocol}" for each in ends if not each.protocols})


def parameters(profile: Profile, keep: Callable[[str], None]) -> Iterator[str]:
    """Without a connection, and so without a login. Nothing is saved."""
    with disk.scratch("wsadmin") as folder:
        ids, script = accounts.ids(profile.user), os.path.join(folder, "help.py")
        text = "".join(f"print AdminTask.help('{command}')\n" for command in PARAMETERS)
        disk.write_state(script, disk.FileState(text.encode(), 0o600, *ids))
        os.chown(folder, *ids)
        words = ["-lang", "jython", "-conntype", "NONE", "-tracefile", os.path.join(folder, "trace"), "-f", script]
        command = commands.as_user(profile.user, [profile.tool("wsadmin.sh"), *words])
        answer = commands.run(command, check=False, timeout=WSADMIN_SECONDS)
    listed = re.findall(r"(?m)^\s*\*?([a-z]\w+):", answer.stdout)
    keep("".join(name + "\n" for name in listed))
    if answer.status != 0:
        codes = ", ".join(re.findall(r"\b[A-Z]{4}\d{4}E\b", answer.stdout + answer.stderr)) or "no message id"
        yield f"wsadmin ended with status {answer.status} and {codes}"
        return
    for task, names in PARAMETERS.items():
        yield from (f"{task} has no -{name}" for name in names if name not in listed)


def answers(profile: Profile) -> Iterator[str]:
    yield f"version: {'.'.join(map(str, profile.version))}, {'in a cell' if profile.federated else 'standalone'}"
    for protocol, is_custom in sorted({(str(each.sslProtocol), bool(each.enabledCiphers)) for each in _ends(profile)}):
        yield f"an SSL configuration has {protocol}, and {'its own' if is_custom else 'the usual'} suites"
    stores = documents.elements(profile.documents.cell, "security.xml", "keyStores")
    outside = [each for each in stores if each.get("location", "").startswith("/")]
    yield f"{len(outside)} key stores have an absolute path, {sum(bool(x.get('hostList')) for x in outside)} with hosts"
    # Read as text, since asking an SDK for its version would run a program that the profile names.
    files = [f"{profile.java_home}/{folder}/security/java.security" for folder in ("conf", "jre/lib")]
    text = "\n".join(disk.read_text(os.path.realpath(each)) or "" for each in (*files, profile.security_file))
    providers = java_properties.numbered(java_properties.parse(text), jdks.PROVIDERS)
    places = [str(number) for number, name in providers.items() if "IBMPKCS11Impl" in name]
    yield f"SDK: {os.path.basename(profile.java_home or 'unknown')}"
    yield f"IBMPKCS11Impl's place: {', '.join(places) or 'none'}"
    if profile.pid:
        yield f"{jvm_options.OPTION[:-1]} is on its command line {len(_values(profile.pid, jvm_options.OPTION))} times"


def _ends(profile: Profile) -> List[cell.End]:
    found = documents.elements(profile.documents.cell, "security.xml", "repertoire/setting")
    return [cell.End("", "", each.get("sslProtocol"), each.get("enabledCiphers")) for each in found]


def _values(pid: int, prefix: str) -> List[str]:
    return [each[len(prefix) :] for each in processes.read(pid, "cmdline").split("\0") if each.startswith(prefix)]
