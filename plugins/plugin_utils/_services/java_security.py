# SPDX-License-Identifier: GPL-3.0-or-later
"""Any Java program: a systemd service, or one that is started by hand."""

from ...module_utils._base.shapes import Record
from ...module_utils._services.java import runtime
from .._errors import InputError
from .._step import Step, Steps
from .jvm import Jvm


class JavaSecurity(Jvm):
    def complete(self, entry: Record) -> None:
        super().complete(entry)
        if entry["port"] and not entry["unit"]:
            raise InputError("a `port` needs the `unit` that serves it.")
        if entry["adopt"] and not (entry["mode"] == "token" and entry["port"]):
            raise InputError("`adopt` needs a `port`, and a `certificate` in a token.")
        references = self.inventory.certificate_references(with_pin=False) if entry["adopt"] else []
        for other in (each for each in references if each["name"] != entry["certificate"] and each["token"]):
            if other["token"]["name"] == entry["token"]:
                raise InputError(
                    f"Java's default key manager may serve any key of the token, such as that of {other['name']}. "
                    "Give this service a token of its own, or use `accelerate`."
                )

    def steps(self, peers: list[Record]) -> Steps:
        policy = self.inventory.rendered_policy("jsse", (yield self.cipher_steps))
        return [self._change(entry, policy, peers) for entry in self.entries]

    def _change(self, entry: Record, policy: Record, peers: list[Record]) -> Step:
        names = {"protocols": "protocols", "suites": "cipherSuites"} if entry["port"] else {}
        tls = {setting: f"-Djdk.tls.server.{name}={','.join(policy[setting])}" for setting, name in names.items()}
        asked = [tls.pop(setting) for setting in self.asked_of_tls if setting in tls]
        pin_file = entry["unit"] and {"path": runtime.path_of(entry["name"], "pin"), "owner": entry["user"]}
        if entry["adopt"]:
            pin_file = {"path": runtime.path_of(entry["name"], "pin.options"), "format": "jvm", "owner": entry["user"]}
        own: Record = {"jvm_options": asked + entry["jvm_options"], "trust_store": self.trust_store(entry, peers)}
        own["default_options"] = list(tls.values())
        return self.change(
            "java_security", entry, **self.options(entry, pin_file), **own, tls_groups=self.tls_groups(entry)
        )
