"""websphere.py PROFILE TOOL ARGUMENT...: a profile's scripts. wsadmin is real Jython, and the server real JSSE.

Files in the profile's config folder switch on what a test needs: `secured` (with "user:password") and `agent-down`.
The tool `change KIND WISHES ATTRIBUTES`, with two JSON objects, plays an administrator at the console.
"""

import ast
import base64
import json
import os
import re
import select
import shlex
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

HERE = Path(__file__).parent
profile, tool, words = Path(sys.argv[1]), sys.argv[2], sys.argv[3:]
REPOSITORY, PID_FILE = profile / "config/repository", profile / "logs/server1/server1.pid"
CELL = profile / "config/cells/cell1"
SERVER = CELL / "nodes/node1/servers/server1"
FEDERATED = (SERVER.parent / "nodeagent").exists()
SYNCHRONISED = profile / "config/repository.node"


def create() -> None:
    objects: dict[str, dict[str, Any]] = {}

    def add(kind: str, parent: str | None, **attributes: Any) -> str:
        name = f"{attributes.get('name', '')}(cells/cell1|file.xml#{kind}_{len(objects)})"
        objects[name] = {"_type": kind, "_parent": parent, **attributes}
        return name

    add("Cell", None, name="cell1")
    owned = add("Property", None, name="a name with blanks", value="kept")
    security = add("Security", None, properties=[owned])
    add("Node", None, name="node1", hostName="node1.example.com")
    shared_trust = None
    for node in ("", ":(node):node0", ":(node):node1") if FEDERATED else (":(node):node1",):
        scope, level = add("ManagementScope", security, scopeName=f"(cell):cell1{node}"), "Node" if node else "Cell"
        file = {"type": "PKCS12", "location": str(profile / "config/key.p12"), "password": "changeit"}
        keys = add("KeyStore", security, name=f"{level}DefaultKeyStore", managementScope=scope, **file)
        trust = add("KeyStore", security, name=f"{level}DefaultTrustStore", managementScope=scope, **file)
        trust = shared_trust = shared_trust or trust
        setting = add(
            "SecureSocketLayer", None, keyStore=keys, trustStore=trust, sslProtocol="SSL_TLSv2", securityLevel="HIGH"
        )
        config = add("SSLConfig", security, alias=f"{level}DefaultSSLSettings", managementScope=scope, setting=setting)
        for direction in ("inbound", "outbound"):
            add("SSLConfigGroup", security, direction=direction, managementScope=scope, sslConfig=config)
    server = add("Server", None, name="server1")
    add("JavaVirtualMachine", server, systemProperties=[], initialHeapSize="0", maximumHeapSize="0")
    for pool in ("WebContainer", "ORB.thread.pool"):
        add("ThreadPool", server, name=pool, minimumSize="10", maximumSize="50")
    channels = [add("TCPInboundChannel", server, name="TCP_4"), add("SSLInboundChannel", server, name="SSL_2")]
    add("Chain", server, name="WCInboundDefaultSecure", transportChannels=channels)
    REPOSITORY.write_text(repr(objects))
    write_documents()


def on_the_node() -> Any:
    return ast.literal_eval((SYNCHRONISED if SYNCHRONISED.exists() else REPOSITORY).read_text())


def last_of(objects: Any, kind: str, **wishes: str) -> Any:
    return [each for each in objects.values() if each["_type"] == kind and wishes.items() <= each.items()][-1]


def change() -> None:
    objects, attributes = ast.literal_eval(REPOSITORY.read_text()), json.loads(words[2])
    found = last_of(objects, words[0], **json.loads(words[1]))
    for name, value in attributes.pop("systemProperties", {}).items():
        found["systemProperties"].append(f"(cells/cell1|file.xml#Property_{len(objects)})")
        objects[found["systemProperties"][-1]] = {"_type": "Property", "_parent": None, "name": name, "value": value}
    objects.get(found.get("setting"), found).update(attributes)
    for path in filter(Path.exists, (REPOSITORY, SYNCHRONISED)):
        path.write_text(repr(objects))
    write_documents()


def write_documents() -> None:
    """The parts of the node's server.xml and security.xml that are read without wsadmin."""
    objects = on_the_node()

    def element(tag: str, each: Any, inside: str = "") -> str:
        shown = {key: value for key, value in each.items() if isinstance(value, str) and key[0] != "_"}
        return f"<{tag} {' '.join(f'{key}={quoteattr(value)}' for key, value in shown.items())}>{inside}</{tag}>"

    jvm = last_of(objects, "JavaVirtualMachine")
    entries = element(
        "jvmEntries", jvm, "".join(element("systemProperties", objects[n]) for n in jvm["systemProperties"])
    )
    (SERVER / "server.xml").write_text(f"<Server><processDefinitions>{entries}</processDefinitions></Server>")
    configs = [each for each in objects.values() if each["_type"] == "SSLConfig"]
    listed = "".join(element("repertoire", each, element("setting", objects[each["setting"]])) for each in configs)
    (CELL / "security.xml").write_text(f"<Security>{listed}</Security>")


def require_login() -> None:
    secured = profile / "config/secured"
    text = (profile / "properties/soap.client.props").read_text()
    given = dict(re.findall(r"^com.ibm.SOAP.login(Userid|Password)=(.*)$", text, re.MULTILINE))
    password = bytes(byte ^ 0x5F for byte in base64.b64decode(given.get("Password", "").removeprefix("{xor}"))).decode()
    if secured.exists() and secured.read_text().strip() != f"{given['Userid']}:{password}":
        sys.exit(
            'WASX7246E: Cannot establish "SOAP" connection to host "localhost" because of an authentication failure.'
        )


def wsadmin() -> None:
    local = words[2:4] == ["-conntype", "NONE"]
    rest = words[4 if local else 2 :]
    log = Path(rest[1]) if rest[0] == "-tracefile" else profile / "logs/wsadmin.traceout"
    option, script, *arguments = rest[2:] if rest[0] == "-tracefile" else rest
    if words[:2] != ["-lang", "jython"] or option != "-f":
        sys.exit(f"WASX7012E: Incorrect option {words}")
    if not local and not FEDERATED and not PID_FILE.exists():
        sys.exit('WASX7023E: Error creating "SOAP" connection to host "localhost"')
    if not local:
        require_login()
        print('WASX7209I: Connected to process "server1" on node node1 using SOAP connector;')
    print(f'WASX7303I: The following options are passed to the scripting environment: "{arguments}"', flush=True)
    with open(log, "a") as trace:
        trace.write(" ".join(words) + "\n")
    is_old = "<version>8" in (profile / "../../properties/version/WAS.product").read_text()
    jar = "/opt/jython/jython-2.1.jar" if is_old else "/opt/jython/jython-standalone-2.7.4.jar"
    java = [
        "java",
        "-XX:TieredStopAtLevel=1",
        "-Dpython.cachedir.skip=true",
        f"-Dpython.home={profile}/logs",
        "-cp",
        jar,
    ]
    mode = "local" if local else "federated" if FEDERATED else "standalone"
    mode = "overwritten" if local and (FEDERATED or PID_FILE.exists()) else mode
    before = on_the_node()
    jython = [*java, "org.python.util.jython", str(HERE / "wsadmin.jy")]
    status = subprocess.call([*jython, str(profile), mode, script, *arguments])
    if on_the_node() != before:
        write_documents()
    sys.exit(status)


def start() -> None:
    objects = on_the_node()
    jvm = last_of(objects, "JavaVirtualMachine")
    alias = last_of(objects, "SSLInboundChannel").get("sslConfigAlias") or "NodeDefaultSSLSettings"
    ssl = objects[last_of(objects, "SSLConfig", alias=alias)["setting"]]
    store, secret = objects[ssl["keyStore"]], profile / "config/password"
    secret.touch(0o600)
    secret.write_text(store["password"])
    options = [f"-D{objects[each]['name']}={objects[each]['value']}" for each in jvm["systemProperties"]]
    options += [
        f"-Xm{x}{jvm[key]}m" for x, key in (("s", "initialHeapSize"), ("x", "maximumHeapSize")) if jvm[key] != "0"
    ]
    if ssl.get("sslProtocol", "SSL_TLSv2") != "SSL_TLSv2":
        options.append(f"-Djdk.tls.server.protocols={ssl['sslProtocol']}")
    if ssl.get("securityLevel") == "CUSTOM":
        options.append(
            "-Djdk.tls.server.cipherSuites=" + ",".join(ssl["enabledCiphers"].replace("SSL_", "TLS_").split())
        )
    keys = [store["type"], "NONE" if store["type"] == "PKCS11" else store["location"], str(secret)]
    # No source says which comes last. This way the administrator's arguments beat a custom property.
    options += shlex.split(jvm.get("genericJvmArguments", "").replace("${USER_INSTALL_ROOT}", str(profile)))
    sdk = profile.parents[1] / ("java_1.8_64" if (SERVER / "variables.xml").exists() else "java")
    command = [f"{sdk}/bin/java", "-XX:TieredStopAtLevel=1", *options, "-cp", str(HERE), "TlsServer", "9444", *keys]
    with open(profile / "logs/server1/SystemOut.log", "a") as log:
        server = subprocess.Popen(
            [*command, ssl.get("serverKeyAlias", "default")],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    while server.poll() is None:
        with socket.socket() as link:
            if link.connect_ex(("127.0.0.1", 9444)) == 0:
                PID_FILE.write_text(str(server.pid))
                return
        time.sleep(0.1)
    sys.exit("ADMU3011E: Server launched but failed initialization.")


def stop() -> None:
    require_login()
    server = os.pidfd_open(int(PID_FILE.read_text()))
    signal.pidfd_send_signal(server, signal.SIGKILL)
    PID_FILE.unlink()
    select.select([server], [], [])  # until it has ended


if tool.endswith("Server") and words != ["server1"]:
    sys.exit(f"ADMU3522E: No server by this name in the configuration: {words}")
if tool not in ("create", "change") and os.getuid() != profile.stat().st_uid:
    sys.exit("Run the stand-in as the profile's owner. Another user would take over its files.")
{"create": create, "change": change, "wsadmin": wsadmin, "startServer": start, "stopServer": stop}[tool]()
