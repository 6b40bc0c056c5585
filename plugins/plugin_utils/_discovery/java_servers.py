# SPDX-License-Identifier: GPL-3.0-or-later
"""What the proposal declares and says for a Java server."""

from ...module_utils._base.listener_names import unique_name
from ...module_utils._base.shapes import Record
from ...module_utils._services.java import runtime

PRODUCTS = {"liberty": "Liberty", "tomcat": "Tomcat", "websphere": "WebSphere", "spring_boot": "Spring Boot"}
CONSENT = "Its restart needs restart_application_servers in zlinux_allow."
ONLY_ACCELERATED = (
    "Java's default key manager may serve any key of a token that it shares. So the key stays in its file, and the "
    "token signs with a copy."
)
NEEDS_OWN_TOKEN = (
    "Java's default key manager may serve any key of a token that it shares. To move its key, give it a token of its "
    "own, and declare it in zlinux_java_services with `adopt: true`."
)


def name_of(listener: Record) -> str:
    """In lower case, as Liberty needs its key's label."""
    keys = listener["jvm"]["keys"]
    return unique_name((keys.get("name") or (keys["unit"] or "java").removesuffix(".service")).lower(), [])


def summary(listener: Record) -> str:
    jvm = listener["jvm"]
    parts = [f"{PRODUCTS.get(jvm['product'], 'A JVM')}, run by {jvm['keys']['user']} on Java {jvm['java']}."]
    parts += [f"Client certificates: {jvm['client_auth']}."] if jvm["client_auth"] else []
    return " ".join([*parts, *([f"Trust store: {jvm['trust_store']}."] if jvm["trust_store"] else [])])


def keys(listener: Record, name: str) -> Record:
    """Those of its entry, but for the key."""
    own = {key: value for key, value in listener["jvm"]["keys"].items() if key != "name"}
    own.update({"server": None} if own.get("server") == name else {})
    return {**own, "port": listener["port"], "host": listener["address"]}


def settings_by_hand(listener: Record) -> str | None:
    """For the products whose own settings the collection does not read."""
    name, product = name_of(listener), listener["jvm"]["product"]
    own = "".join(f"{key}: {value}, " for key, value in keys(listener, name).items() if value)
    entry = f"`{name}: {{{own}certificate: NAME}}`"
    if product == "websphere":
        return (
            f"To move its key, import it from its key store, and add {entry} to zlinux_websphere_servers, with a login."
        )
    if product != "spring_boot":
        return None
    settings = {
        "spring.config.import": f"configtree:{runtime.path_of(name, '')}",
        "server.ssl.key-store": "",
        "server.ssl.key-store-type": "PKCS11",
        "server.ssl.key-store-provider": f"SunPKCS11-{name}",
        "server.ssl.key-store-password": "${pin}",
        "server.ssl.key-alias": "NAME",
    }
    options = ", ".join(f"{key}={value}" for key, value in settings.items())
    return f"To move its key, import it from its key store, add {entry} to zlinux_java_services, and give it: {options}"
