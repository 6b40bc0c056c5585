# SPDX-License-Identifier: GPL-3.0-or-later
"""From the declared Tomcat servers to their steps. The host edits server.xml, since that file holds passwords."""

from ...module_utils._base.shapes import Record
from ...module_utils._services.java import runtime
from .._errors import InputError
from .._step import Step, Steps
from .jvm import Jvm


class Tomcat(Jvm):
    def check(self, entries: list[Record]) -> None:
        bases: dict[str, str] = {}
        for entry in entries:
            if (twin := bases.setdefault(entry["base"].rstrip("/"), entry["name"])) != entry["name"]:
                raise InputError(f"{self.variable}.{entry['name']}: {twin} is the same server. Declare it once.")

    def steps(self, peers: list[Record]) -> Steps:
        policy = self.inventory.rendered_policy("jsse", (yield self.cipher_steps))
        return [self._change(entry, policy) for entry in self.entries]

    def _change(self, entry: Record, policy: Record) -> Step:
        settings = {
            "protocols": {"protocols": "+" + ",+".join(policy["protocols"])},
            "suites": {"ciphers": ",".join(policy["suites"]), "honorCipherOrder": "true"},
        }
        return self.change(
            "tomcat",
            entry,
            **self.options(entry, {"path": runtime.path_of(entry["name"], "pin")}),
            **{key: entry[key] for key in ("base", "home", "jvm_options")},
            connector={name: value for each in self.asked_of_tls for name, value in settings.get(each, {}).items()},
            tls_groups=self.tls_groups(entry) if "groups" in self.asked_of_tls else None,
        )
