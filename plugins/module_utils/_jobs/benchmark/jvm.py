# SPDX-License-Identifier: GPL-3.0-or-later
"""Compiling the echo workload, and the command that runs it."""

import os
from typing import Dict, List, Optional, Sequence

from ..._base.errors import HostError, NotSetUp
from ..._base.parsers import java_properties
from ..._base.shapes import Record
from ..._keys.pkcs11.token import Token
from ..._services.java import confirm, jdks, provider
from ..._system import disk
from .echo_source import SOURCE
from .identities import write

WITHOUT_INTRINSICS = ["-XX:+UnlockDiagnosticVMOptions", "-XX:-UseAES", "-XX:-UseSHA", "-XX:-UseGHASHIntrinsics"]
# A JVM that is killed leaves its performance file, or OpenJ9 its class cache, behind.
TIDY = {"openjdk": ["-XX:-UsePerfData"], "semeru": ["-Xshareclasses:none"], "ibm": ["-Xshareclasses:none"]}


def find(home: Optional[str]) -> jdks.Jdk:
    try:
        jdk = jdks.require(home)
    except HostError as error:
        raise NotSetUp(str(error)) from None
    modules = disk.read_text(os.path.join(jdk.home, "release")) or ""
    if jdk.major < 8 or not (os.path.exists(jdk.tool("javac")) or "jdk.compiler" in modules):
        raise NotSetUp(f"The echo workload needs Java 8 or later with its compiler, and {jdk.home} is not that.")
    return jdk


class Echo:
    def __init__(self, folder: str, jdk: jdks.Jdk) -> None:
        self._folder, self._jdk = folder, jdk
        self._classes = os.path.join(folder, "classes")
        if not os.path.exists(os.path.join(self._classes, "Echo.class")):
            os.makedirs(self._classes, exist_ok=True)
            if not confirm.compile_class(jdk, self._classes, "Echo", SOURCE):
                raise HostError(f"The Java runtime in {jdk.home} could not compile the echo workload.")

    def command(self, workload: Record, options: Sequence[str], given: Dict[str, object]) -> List[str]:
        suite = workload["suite"]["ibm_jsse" if self._jdk.vendor == "ibm" else "jsse"]
        common = {"threads": workload["connections"], "bytes": workload["payload"], "protocol": workload["protocol"]}
        words = [f"{name}={value}" for name, value in {**common, "suite": suite, **given}.items()]
        return [self._jdk.tool("java"), *TIDY[self._jdk.vendor], *options, "-cp", self._classes, "Echo", *words]

    def with_token(self, token: Token) -> Record:
        """The JVM's `options` and the program's `given`, with the provider placed as the role java_security does."""
        own = provider.Provider(self._jdk, "benchmark")
        config = write(os.path.join(self._folder, "pkcs11.cfg"), own.config(token, "token", None, shared=False))
        current = self._jdk.properties()
        listed = provider.arranged(current, jdks.provider_prefix(current), own.entry(config), first=own.is_ibm)
        text = "".join(java_properties.render(key, value or "") + "\n" for key, value in listed.items())
        properties = write(os.path.join(self._folder, "java.security"), text)
        given = {"provider": own.name, "store": own.keystore_type}
        return {"options": [f"-Djava.security.properties={properties}"], "given": given}
