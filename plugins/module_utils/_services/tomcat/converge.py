# SPDX-License-Identifier: GPL-3.0-or-later
"""The step `tomcat`: a JVM's set-up, with one connector of its server.xml moved to the declared key."""

import os
import zipfile
from typing import Dict, List

from ..._base.connectors import Connector
from ..._base.errors import HostError
from ..._base.shapes import Record
from ..._engine.transaction import Files
from ..._ledger.changes import Change
from ..._stack import virtual_hosts
from ..._system import disk, systemd
from ..java import converge as java
from ..java import launch, runtime, stores
from .server_xml import Server

OPTIONS: Dict[str, Record] = {
    **java.OPTIONS,
    "base": {"type": "str", "required": True},
    "home": {"type": "str"},
    "connector": {"type": "dict", "default": {}},
}
CERTIFICATE_CLASS = "org/apache/tomcat/util/net/SSLHostConfigCertificate.class"
TOO_OLD = (
    "This Tomcat takes a key store's password only in server.xml, which would show the PIN. "
    "Update it to 9.0.83, 10.1.16 or later."
)


def converge(change: Change, options: Record) -> Record:
    unit = systemd.full_name(options["unit"])
    started = launch.of_unit(unit)
    server, user = _server({**options, "launch": started}), options["user"] or started.user
    tokens = [{**it, "pin_files": [{**each, "owner": user} for each in it["pin_files"]]} for it in options["tokens"]]
    found = {"user": user, "tokens": tokens, "java_home": options["java_home"] or started.java_home}
    if options["mode"] == "token" and not _reads_password_files(options["home"] or options["base"]):
        raise HostError(TOO_OLD)

    def edit(jvm: runtime.Runtime) -> Files:
        content = server.with_settings(options["endpoints"][0]["port"], {**_key(options, jvm), **options["connector"]})
        why = virtual_hosts.why_fixed(server.path)
        if why and content != disk.encode(disk.read_text(server.path) or ""):
            raise HostError(f"{server.path} cannot be edited, because {why}.")
        return {server.path: disk.FileState(content)}

    return java.converge(change, {**options, **found}, edit)


def read(wanted: Record) -> List[Connector]:
    is_able = _reads_password_files(wanted["home"] or wanted["base"])
    return [
        each._replace(obstacle=each.obstacle or (None if is_able else TOO_OLD)) for each in _server(wanted).connectors()
    ]


def _server(wanted: Record) -> Server:
    return Server(wanted["base"], wanted["home"] or wanted["base"], wanted["launch"])


def _key(options: Record, jvm: runtime.Runtime) -> Dict[str, str]:
    """The connector's own passwords stay where they are. Those in files come first."""
    in_token, password = options["mode"] == "token", runtime.path_of(options["name"], "pin")
    if not in_token:
        password = runtime.path_of(options["name"], "password")
        jvm.own[password] = disk.owned(stores.USUAL_PASSWORD.encode())
    return {
        "certificateKeystoreFile": "NONE" if in_token else jvm.key_store,
        "certificateKeystoreType": jvm.provider.keystore_type if in_token else "PKCS12",
        "certificateKeystoreProvider": jvm.provider.name if in_token else "SunJSSE",
        "certificateKeystorePasswordFile": password,
        **({} if in_token else {"certificateKeyPasswordFile": password}),
        "certificateKeyAlias": options["key_label"] or options["certificate"].lower(),
    }


def _reads_password_files(home: str) -> bool:
    """One that does not would try the old store's password as the PIN."""
    path = os.path.join(home, "lib/tomcat-coyote.jar")
    try:
        with zipfile.ZipFile(path) as jar:
            return b"certificateKeystorePasswordFile" in jar.read(CERTIFICATE_CLASS)
    except (OSError, KeyError, zipfile.BadZipFile):
        raise HostError(f"Tomcat is not installed in {home}: {path} cannot be read. Set `home`.") from None
