# SPDX-License-Identifier: GPL-3.0-or-later
"""From the declared Liberty servers and what is installed to their drop-ins and JVM options."""

from ...module_utils._base.shapes import Record
from ...module_utils._keys.pkcs11 import pin_files
from ...module_utils._services.java import runtime, stores
from ...module_utils._services.liberty.installation import SERVER_OPTIONS
from .._errors import InputError
from .jvm import Jvm
from .service import Call, Steps


class Liberty(Jvm):
    def complete(self, entry: Record) -> None:
        super().complete(entry)
        if entry["key_label"] and entry["key_label"] != entry["key_label"].lower():
            raise InputError(
                "Liberty looks for a key's label in lower case. Give the certificate a lower-case `label`."
            )
        trust = entry["trust_store"] or {}
        if entry["client_auth"] != "none" and not (trust.get("certificates") or trust.get("peers")):
            raise InputError("client_auth needs a trust_store with `certificates` or `peers`.")
        if trust.get("path") or trust.get("password"):
            raise InputError("a Liberty server's trust_store is the collection's own, and takes no path or password.")
        if (entry["initial_heap_mb"] or 0) > (entry["maximum_heap_mb"] or entry["initial_heap_mb"] or 0):
            raise InputError("initial_heap_mb is larger than maximum_heap_mb.")

    def steps(self, peers: list[Record]) -> Steps:
        servers = [{key: entry[key] for key in SERVER_OPTIONS} for entry in self.entries]
        host, *ciphers = yield [Call("liberty_info", {"servers": servers}), *self.cipher_calls]
        yield [self._change(entry, host["servers"][entry["name"]], ciphers, peers) for entry in self.entries]

    def _change(self, entry: Record, server: Record, ciphers: list[Record], peers: list[Record]) -> Call:
        drop_ins, trust = f"{server['folder']}/configDropins/overrides", self.trust_store(entry, peers)
        is_ibm = server["jdk"]["vendor"] == "ibm"
        in_file = _store(entry, "pkcs12", runtime.KEY_STORE)
        trusted = trust and trust["certificates"] and _store(entry, trust["type"], runtime.TRUST_FILES[trust["type"]])
        plan = {
            **{key: entry[key] for key in ("name", "port", "http_endpoint", "client_auth")},
            "alias": entry["key_label"] or entry["certificate"].lower(),
            "policy": self.inventory.rendered_policy("ibm_jsse" if is_ibm else "jsse", ciphers),
            "key_store": _token_store(entry, server, is_ibm) if entry["mode"] == "token" else in_file,
            "trusted": trusted,
        }
        pin_file = {"path": f"{drop_ins}/zlinux-crypto-pin.xml", "format": "liberty", "owner": server["user"]}
        sizes = {"-Xms": entry["initial_heap_mb"], "-Xmx": entry["maximum_heap_mb"]}
        heap = [f"{option}{size}m" for option, size in sizes.items() if size]
        found = {**{key: server[key] for key in ("unit", "scripts", "user", "log")}, "java_home": server["jdk"]["home"]}
        return self.call(
            "java_security",
            **self.options(entry, pin_file) | found,
            product="liberty",
            files=[self.file(f"{drop_ins}/zlinux-crypto.xml", plan=plan, server=server)],
            options_file=f"{drop_ins}/jvm.options",
            jvm_options=[*server["inherited_options"], *heap, *entry["jvm_options"]],
            trust_store=trust,
            tls_groups=self.tls_groups(entry),
            **{key: server[key] for key in ("own_options", "later_options")},
        )


def _token_store(entry: Record, server: Record, is_ibm: bool) -> Record:
    return {
        "type": "PKCS11" if is_ibm else server["keystore_type"],
        "provider": "IBMPKCS11Impl" if is_ibm else server["provider"],
        "fileBased": "false",
        "location": runtime.path_of(entry["name"], "pkcs11.cfg"),
        "password": "${" + pin_files.LIBERTY_VARIABLE + "}",
    }


def _store(entry: Record, kind: str, file: str) -> Record:
    return {"type": kind.upper(), "location": runtime.path_of(entry["name"], file), "password": stores.USUAL_PASSWORD}


SERVICE = Liberty
