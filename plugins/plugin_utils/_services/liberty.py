# SPDX-License-Identifier: GPL-3.0-or-later
"""From the declared Liberty servers and what is installed to their drop-ins and JVM options."""

from ...module_utils._base.shapes import Record
from ...module_utils._keys.pkcs11 import pin_files
from ...module_utils._services.java import runtime, stores
from ...module_utils._services.liberty.installation import SERVER_OPTIONS
from .._errors import InputError, at
from .._step import Step, Steps
from . import liberty_tls
from .jvm import Jvm

USUAL_PORT = 9443
# Any change to a keyStore element makes Liberty load it again. This attribute means nothing to a token.
REFRESH = '<server><keyStore id="zlinuxKeys" pollingRate="501ms"/></server>\n'


class Liberty(Jvm):
    def complete(self, entry: Record) -> None:
        entry.update(
            declares_port=entry["port"] is not None, port=USUAL_PORT if entry["port"] is None else entry["port"]
        )
        super().complete(entry)
        if entry["key_label"] and entry["key_label"] != entry["key_label"].lower():
            raise InputError(
                "Liberty looks for a key's label in lower case. Give the certificate a lower-case `label`."
            )
        trust = entry["trust_store"] or {}
        if entry["client_auth"] not in (None, "none") and not liberty_tls.declares_trust(entry):
            raise InputError("client_auth needs a trust_store with `certificates` or `peers`.")
        if trust.get("path") or trust.get("password"):
            raise InputError("a Liberty server's trust_store is the collection's own, and takes no path or password.")
        if (entry["initial_heap_mb"] or 0) > (entry["maximum_heap_mb"] or entry["initial_heap_mb"] or 0):
            raise InputError("initial_heap_mb is larger than maximum_heap_mb.")

    def steps(self, peers: list[Record]) -> Steps:
        servers = [{key: entry[key] for key in SERVER_OPTIONS} for entry in self.entries]
        host, *ciphers = yield [Step("liberty_info", {"servers": servers}), *self.cipher_steps]
        return [self._change(entry, host["servers"][entry["name"]], ciphers, peers) for entry in self.entries]

    def _change(self, entry: Record, server: Record, ciphers: list[Record], peers: list[Record]) -> Step:
        drop_ins, trust = f"{server['folder']}/configDropins/overrides", self.trust_store(entry, peers)
        is_ibm = server["jdk"]["vendor"] == "ibm"
        in_file = _store(entry, "pkcs12", runtime.KEY_STORE)
        trusted = trust and trust["certificates"] and _store(entry, trust["type"], runtime.TRUST_FILES[trust["type"]])
        plan = {
            **{key: entry[key] for key in ("name", "port", "http_endpoint")},
            "client_auth": entry["client_auth"] or "none",
            "alias": entry["key_label"] or entry["certificate"].lower(),
            "policy": self.inventory.rendered_policy("ibm_jsse" if is_ibm else "jsse", ciphers),
            "key_store": _token_store(entry, server, is_ibm) if entry["mode"] == "token" else in_file,
            "trusted": trusted,
        }
        with at(f"{self.variable}.{entry['name']}"):
            plan |= self._endpoint(entry, plan, server)
        # The groups are the whole JVM's, so the default would reach its other endpoints too.
        others = [each for name, each in server["http_endpoints"].items() if name != entry["http_endpoint"]]
        sets_groups = "groups" in self.asked_of_tls or (plan["is_new"] and not any(each["serves"] for each in others))
        pin_file = {"path": f"{drop_ins}/zlinux-crypto-pin.xml", "format": "liberty", "owner": server["user"]}
        sizes = {"-Xms": entry["initial_heap_mb"], "-Xmx": entry["maximum_heap_mb"]}
        heap = [f"{option}{size}m" for option, size in sizes.items() if size]
        found = {**{key: server[key] for key in ("unit", "scripts", "user", "log")}, "java_home": server["jdk"]["home"]}
        options = self.options(entry, pin_file)
        refresh = {"path": f"{drop_ins}/zlinux-crypto-refresh.xml", "content": REFRESH}
        followed = liberty_tls.followed(plan["ssl"], server["written_ssl"], server["asked"].get(entry["name"], []))
        for endpoint in options["endpoints"]:
            endpoint["asks"] = sorted({*endpoint["asks"], *followed})
        return self.change(
            "java_security",
            entry,
            **options | found,
            files=[self.file(f"{drop_ins}/zlinux-crypto.xml", plan=plan, server=server)],
            options_file=f"{drop_ins}/jvm.options",
            jvm_options=[*server["inherited_options"], *heap, *entry["jvm_options"]],
            refresh=refresh if server["polls"] and entry["mode"] == "token" else None,
            trust_store=trust,
            tls_groups=self.tls_groups(entry) if sets_groups else None,
            new_endpoint=entry["http_endpoint"] if plan["is_new"] else None,
            **{key: server[key] for key in ("own_options", "later_options")},
        )

    def _endpoint(self, entry: Record, plan: Record, server: Record) -> Record:
        """The rest of the plan, which depends on the server's own configuration."""
        theirs = server["http_endpoints"].get(entry["http_endpoint"], liberty_tls.ABSENT)
        liberty_tls.require_known(entry, theirs, server["managed"])
        is_new = not theirs["serves"] or server["new_endpoint"] == entry["http_endpoint"]
        port = {"httpsPort": entry["port"]} if is_new or entry["declares_port"] else {}
        return {
            "is_new": is_new,
            "ssl": liberty_tls.ssl(entry, {**plan, "is_new": is_new}, theirs, self.asked_of_tls),
            "ssl_options": {key: value for key, value in theirs["options"].items() if key not in ("id", "sslRef")},
            "nested_options": {key: theirs["options"][key] for key in ["id"] if key in theirs["options"]}
            if theirs["nests_options"]
            else None,
            "ports": theirs["implicit"] | port,
        }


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
