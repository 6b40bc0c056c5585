# SPDX-License-Identifier: GPL-3.0-or-later
"""From the module's options to what wsadmin is to set."""

from typing import Dict, List, NamedTuple, Optional

from ..._base.errors import HostError
from ..._base.shapes import Record
from ..java.runtime import as_text
from .wsadmin import UNSET, Setting

SOFTWARE_LTPA = "com.ibm.ws.security.ltpa.forceSoftwareJCEProviderForLTPA"
DEFAULT_KEY_SIZE = "com.ibm.ssl.defaultCertReqKeySize"
SECURE_CHAIN = "WCInboundDefaultSecure"
POOL_SIZES = {"minimum": "minimumSize", "maximum": "maximumSize"}

OPTIONS: Dict[str, Record] = {
    "initial_heap_mb": {"type": "int"},
    "maximum_heap_mb": {"type": "int"},
    "thread_pools": {"type": "dict", "default": {}},
    "jvm_properties": {"type": "dict", "default": {}},
    "security_properties": {"type": "dict", "default": {}},
    "default_key_size": {"type": "int", "choices": [2048, 3072, 4096]},
    "protocols": {"type": "list", "elements": "str"},
    "suites": {"type": "list", "elements": "str"},
}


class KeyStore(NamedTuple):
    type: str
    location: str
    provider: str
    fileBased: str
    password: str
    alias: str
    password_changed: bool


def store_name(name: str) -> str:
    return f"zlinux-{name}-keys"


def config_name(name: str) -> str:
    return f"zlinux-{name}"


def protocol(options: Record, takes_list: bool) -> Optional[str]:
    protocols = options["protocols"]
    if protocols and not takes_list and "TLSv1.2" not in protocols:
        raise HostError("This WebSphere is older than 8.5.5.21 or 9.0.5.11, so the cipher policy must have TLSv1.2.")
    return (",".join(protocols) if takes_list else "TLSv1.2") if protocols else None


def tuning(options: Record, jvm_options: List[str]) -> List[Setting]:
    heap = {"initialHeapSize": options["initial_heap_mb"], "maximumHeapSize": options["maximum_heap_mb"]}
    wanted = _sizes("jvm", "", heap, "The heap")
    for name, pool in options["thread_pools"].items():
        if not isinstance(pool, dict) or set(pool) - set(POOL_SIZES):
            raise HostError(f"The thread pool {name} takes `minimum` and `maximum`.")
        sizes = {attribute: pool.get(key) for key, attribute in POOL_SIZES.items()}
        wanted += _sizes("thread_pool", name, sizes, f"The thread pool {name}")
    ours = {option[2:].partition("=")[0]: option.partition("=")[2] for option in jvm_options}
    properties = {
        "jvm_property": {**options["jvm_properties"], **ours},
        "security_property": {DEFAULT_KEY_SIZE: options["default_key_size"], **options["security_properties"]},
    }
    for kind, given in properties.items():
        # The paper calls it a security property, and sets it on the JVM.
        if options["tokens"] and SOFTWARE_LTPA not in given:
            wanted.append(Setting(kind, SOFTWARE_LTPA, "value", "true", replaces=UNSET))
        wanted += [Setting(kind, name, "value", as_text(value)) for name, value in given.items() if value is not None]
    return wanted


def tls(options: Record, chosen_protocol: Optional[str], keys: Optional[KeyStore]) -> List[Setting]:
    """Our key gets an SSL configuration of its own, so that wsadmin and the node agent keep the key that they trust."""
    wanted, configs = [], [options["ssl_config"]]
    if keys:
        store, config = store_name(options["name"]), config_name(options["name"])
        configs.append(config)
        wanted.append(Setting("keystore", store, "exists", "yes"))
        wanted += [Setting("keystore", store, field, getattr(keys, field)) for field in keys._fields[:4]]
        wanted.append(Setting("keystore", store, "password", keys.password, "yes" if keys.password_changed else None))
        wanted.append(Setting("ssl", config, "exists", "yes"))
        wanted += [Setting("ssl", config, "keyStore", store), Setting("ssl", config, "serverKeyAlias", keys.alias)]
        wanted.append(Setting("channel", SECURE_CHAIN, "sslConfigAlias", config))
    suites = [
        each for each in options["suites"] or [] if "_WITH_" in each or "TLSv1.3" in (chosen_protocol or "TLSv1.3")
    ]
    for config in configs:
        wanted += [Setting("ssl", config, "sslProtocol", chosen_protocol)] if chosen_protocol else []
        if suites:
            wanted.append(Setting("ssl", config, "securityLevel", "CUSTOM"))
            wanted.append(Setting("ssl", config, "enabledCiphers", " ".join(suites)))
    return wanted


def _sizes(kind: str, name: str, sizes: Record, what: str) -> List[Setting]:
    """`sizes` has the lower bound first."""
    given = {attribute: str(size) for attribute, size in sizes.items() if size is not None}
    if not all(size.isdigit() for size in given.values()):
        raise HostError(f"{what} must have whole numbers as its sizes.")
    if [int(size) for size in given.values()] != sorted(map(int, given.values())):
        raise HostError(f"{what} cannot start larger than its maximum.")
    return [Setting(kind, name, attribute, size) for attribute, size in given.items()]
