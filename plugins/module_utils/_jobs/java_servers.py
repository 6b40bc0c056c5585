# SPDX-License-Identifier: GPL-3.0-or-later
"""The Java servers behind a host's listeners: their product, and where each port's key is. No password is returned."""

import contextlib
import os
import zipfile
from typing import Callable, Dict, List, Optional

from .._base.connectors import Connector, KeyStore
from .._base.errors import HostError
from .._base.shapes import Record
from .._base.x509 import keys
from .._keys.certificates import java_stores, sources
from .._services.java import default_store, jdks, launch, own_options
from .._services.java.launch import Launch
from .._services.liberty import connectors as liberty
from .._services.tomcat import converge as tomcat
from .._services.tomcat import server_xml
from .._system import accounts, chain_checks, systemd

PLAIN, SPRING_BOOT, WEBSPHERE = "java_security", "spring_boot", "websphere"
READERS: Dict[str, Callable[[Record], List[Connector]]] = {
    "liberty": liberty.read,
    "tomcat": tomcat.read,
    PLAIN: lambda wanted: default_store.connectors(wanted["launch"]),
}
NO_UNIT = "It was started by hand, so the collection cannot restart it. Run it as a systemd service first."
OWN_CODE = "It opens its key store in its own code, which has to be changed to open the token."
ONE_CONNECTOR = "The role moves one connector of a server, and this server has another on port {}."


def describe(listeners: List[Record]) -> None:
    """Adds `jvm` to each of a JVM that is not managed, and its key to `pairs`."""
    first_ports = {each["pid"]: each["port"] for each in listeners if each["site"]}
    for each in (it for it in listeners if it["pid"] and it["certificate"] and not (it["site"] or it["config"])):
        started = launch.of_process(each["pid"])
        if not started:
            continue
        try:
            with accounts.acting_as(started.user):  # who chooses every path that is read from here on
                each["jvm"] = _recognised(started)
            each["obstacle"] = _add_key(each, started) if each["jvm"]["product"] in READERS else None
        except (HostError, OSError) as error:
            each["obstacle"] = str(error)
        if not each["obstacle"] and first_ports.setdefault(each["pid"], each["port"]) != each["port"]:
            each["obstacle"] = ONE_CONNECTOR.format(first_ports[each["pid"]])


def with_store_access(declared: Record) -> Record:
    service, path = declared["import_service"], declared["import_path"]
    if "role" not in service:
        raise HostError(f"import_service names {service['name']!r}, which is no declared Java server or service.")
    service = {**dict.fromkeys(("home", "base", "server", "unit", "java_home")), **service}
    started = launch.of_unit(systemd.full_name(service["unit"])) if service["unit"] else None
    user = service.get("user") or (started.user if started else accounts.owner_of(os.path.dirname(path)))
    with accounts.acting_as(user):
        access = {**declared, "java_home": service["java_home"] or (started and started.java_home), "java_user": user}
        if any(declared.get(each) for each in sources.PASSWORD_OPTIONS):
            return access
        connectors = READERS[service["role"]]({**service, "launch": started or Launch([], {})})
    stores = [each.store for each in connectors if each.store and each.store.password]
    store = next((each for each in stores if os.path.realpath(each.path) == os.path.realpath(path)), None)
    if not store:
        raise HostError(f"The configuration of {service['name']} shows no password for {path}. Set import_password.")
    return {**access, "import_password": store.password, "key_password": store.key_password}


def _recognised(started: Launch) -> Record:
    """`keys` are those of the role's entry."""
    found = {"liberty": liberty.recognise(started), "tomcat": server_xml.recognise(started)}
    if "com.ibm.ws.runtime.WsServer" in started.words:
        found[WEBSPHERE] = {"name": started.words[-1], "profile": started.properties.get("server.root")}
    product = next((each for each in found if found[each]), SPRING_BOOT if _is_spring_boot(started) else PLAIN)
    jdk = jdks.at(started.java_home or jdks.default_home() or "/")
    return {
        "product": product,
        "keys": {
            **(found.get(product) or {}),
            "unit": started.unit,
            "user": started.user,
            "java_home": started.java_home,
        },
        "java": jdk and f"{jdk.version} in {jdk.home}",
        **dict.fromkeys(("client_auth", "trust_store")),
    }


def _is_spring_boot(started: Launch) -> bool:
    for jar in started.after("-jar")[:1]:
        with contextlib.suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(
            os.path.join(started.folder, jar)
        ) as archive:
            return b"Spring-Boot-" in archive.read("META-INF/MANIFEST.MF")
    return any("org.springframework.boot" in each or "spring-boot" in each for each in started.words)


def _add_key(listener: Record, started: Launch) -> Optional[str]:
    """Returns why it cannot be moved."""
    jvm = listener["jvm"]
    with accounts.acting_as(started.user):
        connectors = READERS[jvm["product"]]({**jvm["keys"], "launch": started})
    own = next((each for each in connectors if each.port in (None, listener["port"])), None)
    if not own:
        return OWN_CODE if jvm["product"] == PLAIN else "Its configuration shows no TLS connector on this port."
    jvm.update(client_auth=own.client_auth, trust_store=own.trust_store, other_keys=list(own.other_keys))
    jvm["keys"].update({"http_endpoint": own.id} if own.id else {})
    listener.update(role=jvm["product"], config=own.place)
    if own.store:
        listener["pairs"] = [
            {"certificate": None, "chain": None, "key": own.store.path, "label": own.store.alias, "password": {}}
        ]
    if own.obstacle or not own.store:
        return own.obstacle
    if own.store.password is None:
        return f"The password of {own.store.path} is encrypted or not known. Declare the key with import_password."
    return _why_not_importable(listener, started, own.store) or (
        None if started.unit or jvm["product"] == "liberty" else NO_UNIT
    )


def _why_not_importable(listener: Record, started: Launch, store: KeyStore) -> Optional[str]:
    """The served certificate tells which of the store's keys is in use."""
    home = listener["jvm"]["keys"]["java_home"]
    held = java_stores.keys_in(store, home, started.user)
    serving = [
        name for name, chain in held.items() if chain and chain[0].fingerprint == listener["certificate"]["fingerprint"]
    ]
    pair, is_plain = listener["pairs"][0], listener["jvm"]["product"] == PLAIN
    if not serving:
        if is_plain:
            listener["pairs"] = []
        return (
            OWN_CODE
            if is_plain
            else f"It serves a certificate that is not in {pair['key']}. Restart it, and look again."
        )
    pair["label"] = next((each for each in serving if each.lower() == str(pair["label"]).lower()), serving[0])
    chain = held[pair["label"]]
    if len(held) > 1 and (is_plain or (listener["jvm"]["product"] == "liberty" and not store.alias)):
        remedy = "Keep one key in it" if is_plain else "Name the key with serverKeyAlias"
        return f"It chooses among the {len(held)} keys of {pair['key']} for each connection. {remedy} first."
    if chain[0].public_key.spec not in keys.SPECS:
        return f"Its key is {chain[0].public_key.spec}, which no token here takes."
    chain_checks.require_usable(chain_checks.arrange(chain, chain[0].public_key), [])
    with java_stores.exported(store._replace(alias=pair["label"]), home, started.user):
        pass  # only this tries the key's own password
    if is_plain:
        with accounts.acting_as(started.user):
            default_store.require_able(jdks.require(home))
    if started.unit and listener["jvm"]["product"] != "liberty":
        later = own_options.of_unit(started.unit, "", carries_ours=True).later
        if own_options.value_in(later, own_options.SECURITY_FILE):
            return f"Its -D{own_options.SECURITY_FILE} would override the collection's. Move it into `jvm_options`."
    return None
