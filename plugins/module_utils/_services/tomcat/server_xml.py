# SPDX-License-Identifier: GPL-3.0-or-later
"""A Tomcat server's TLS connectors as they are without our edits, and the attributes that move a key to a token."""

import os
import re
from typing import Dict, List, Mapping, NamedTuple, Optional, Tuple

from ..._base.connectors import Connector, KeyStore
from ..._base.errors import HostError
from ..._base.parsers import java_properties, xml_edits
from ..._base.parsers.xml_edits import Element
from ..._base.shapes import Record
from ..._system import disk
from ..java.launch import Launch

JSSE = "org.apache.tomcat.util.net.jsse.JSSEImplementation"
MODES = {
    "true": "required",
    "yes": "required",
    "require": "required",
    "want": "optional",
    "false": "none",
    "no": "none",
}
# Tomcat 9 also takes the default host's settings on the Connector itself, under older names.
OLDER_NAMES = {
    "certificateKeystoreFile": "keystoreFile",
    "certificateKeystoreType": "keystoreType",
    "certificateKeystoreProvider": "keystoreProvider",
    "certificateKeystorePassword": "keystorePass",
    "certificateKeystorePasswordFile": "keystorePassFile",
    "certificateKeyAlias": "keyAlias",
    "certificateKeyPassword": "keyPass",
    "certificateKeyPasswordFile": "keyPassFile",
    "certificateFile": "SSLCertificateFile",
    "certificateVerification": "clientAuth",
    "protocols": "sslEnabledProtocols",
    "honorCipherOrder": "useServerCipherSuitesOrder",
}
USES_OPENSSL = (
    "It uses OpenSSL, which needs the key's bytes, and has other suites than Java. "
    f'Move it to a NIO connector with sslImplementationName="{JSSE}" first.'
)
USES_PEM = "Its key is in a PEM file. Put it in a PKCS#12 store with `openssl pkcs12 -export`, and name that first."
HAS_SEVERAL = "It has several certificates for one name, and the role gives a connector one. Remove the others first."


class Tls(NamedTuple):
    """The elements with the settings of a connector's default host. Under the older names they are all one."""

    connector: Element
    host: Element
    certificates: List[Element]

    def name(self, setting: str) -> str:
        return OLDER_NAMES.get(setting, setting) if self.host is self.connector else setting

    def holder(self, setting: str) -> Element:
        return self.certificates[0] if re.match(r"certificate(Key|File)", setting) else self.host


class Server:
    def __init__(self, base: str, home: str, started: Launch) -> None:
        self._base, self._started = base, started
        self.path = os.path.realpath(os.path.join(base, "conf/server.xml"))
        state = disk.read_state(self.path)
        if not state:
            raise HostError(f"There is no Tomcat server in {base}: it has no conf/server.xml.")
        self.content = xml_edits.restored(state.content)
        self._document = xml_edits.parse(self.content, self.path)
        own = java_properties.parse(disk.read_text(os.path.join(base, "conf/catalina.properties")) or "")
        self._properties = {"catalina.base": base, "catalina.home": home, **started.properties, **own}
        if "EnvironmentPropertySource" in str(self._properties):
            self._properties = {**started.environment, **self._properties}

    def connectors(self) -> List[Connector]:
        return [self._described(each) for each in self._with_tls()]

    def with_settings(self, port: int, settings: Mapping[str, str]) -> bytes:
        """The file, in which the connector on that port has these."""
        tls = next((each for each in self._with_tls() if self._port(each) == port), None)
        if not tls:
            there = ", ".join(str(self._port(each)) for each in self._with_tls()) or "none"
            raise HostError(f"{self.path} has no TLS connector on port {port}. It has them on: {there}.")
        described = self._described(tls)
        if described.obstacle:
            raise HostError(f"The connector at {described.place} cannot be changed. {described.obstacle}")
        wanted: Dict[int, Dict[str, str]] = {}
        for setting, value in {**settings, **self._kept_trust(tls)}.items():
            if setting != "certificateKeystoreProvider" or self._value(tls, setting):
                wanted.setdefault(tls.holder(setting).start, {})[tls.name(setting)] = value
        # Or it would change to OpenSSL, and fail, once someone installs Tomcat's native library.
        if self._may_take_openssl() and "sslImplementationName" not in tls.connector.attributes:
            wanted.setdefault(tls.connector.start, {})["sslImplementationName"] = JSSE
        return xml_edits.edited(self.content, wanted)

    def _kept_trust(self, tls: Tls) -> Dict[str, str]:
        """A trust store takes its type and provider from the key store, unless they are given."""
        kind, provider = (self._value(tls, f"certificateKeystore{each}") for each in ("Type", "Provider"))
        earlier = {"truststoreType": kind if kind and kind.upper() != "PKCS12" else "JKS"}
        earlier["truststoreProvider"] = provider or ""
        return {name: value for name, value in earlier.items() if value and not self._value(tls, name)}

    def _with_tls(self) -> List[Tls]:
        found = []
        for each in self._document.everywhere("Connector"):
            usual = each.attributes.get("defaultSSLHostConfigName", "_default_").lower()
            hosts = [
                it for it in each.named("SSLHostConfig") if it.attributes.get("hostName", "_default_").lower() == usual
            ]
            if self._expanded(each.attributes.get("SSLEnabled", "")).lower() == "true":
                found.append(Tls(each, hosts[0], hosts[0].named("Certificate")) if hosts else Tls(each, each, [each]))
        return found

    def _described(self, tls: Tls) -> Connector:
        mode = (self._value(tls, "certificateVerification") or "none").lower().replace("optionalnoca", "optional")
        trust = self._value(tls, "truststoreFile")
        place, obstacle = f"{self.path}:{tls.connector.line}", self._obstacle(tls)
        store = self._store(tls) if tls.certificates and not self._value(tls, "certificateFile") else None
        connector = Connector(self._port(tls), place, store, MODES.get(mode, mode), trust and self._path(trust))
        return connector._replace(obstacle=obstacle, other_keys=self._other_keys(tls))

    def _other_keys(self, tls: Tls) -> List[Tuple[str, str]]:
        found = []
        for host in (each for each in tls.connector.named("SSLHostConfig") if each is not tls.host):
            for certificate in host.named("Certificate"):
                other = Tls(tls.connector, host, [certificate])
                pem = self._value(other, "certificateKeyFile") or self._value(other, "certificateFile")
                found.append((f"{self.path}:{certificate.line}", self._path(pem) if pem else self._store(other).path))
        return found

    def _obstacle(self, tls: Tls) -> Optional[str]:
        written = tls.connector.attributes
        chosen = self._expanded(written.get("sslImplementationName", ""))
        has_library = any(each.startswith(("libtcnative", "libssl")) for each in self._started.libraries)
        if any(name.lower().endswith(("cacertificatefile", "cacertificatepath")) for name in tls.host.attributes):
            return USES_OPENSSL
        if (
            "Apr" in written.get("protocol", "")
            or "openssl" in chosen
            or (has_library and not chosen and self._may_take_openssl())
        ):
            return USES_OPENSSL
        if len(tls.certificates) != 1:
            return HAS_SEVERAL if tls.certificates else "It has no Certificate element. Give it one first."
        return USES_PEM if self._value(tls, "certificateFile") else None

    def _may_take_openssl(self) -> bool:
        listeners = [each.attributes for each in self._document.everywhere("Listener")]
        return any(
            re.search("(Apr|OpenSSL)Lifecycle", each.get("className", "")) and each.get("useOpenSSL") != "false"
            for each in listeners
        )

    def _store(self, tls: Tls) -> KeyStore:
        def password(setting: str) -> Optional[str]:
            file = self._value(tls, f"{setting}File")
            found = (disk.read_text(self._path(file)) or "").splitlines()[:1] if file else [self._value(tls, setting)]
            return next(iter(found), None)

        path = self._value(tls, "certificateKeystoreFile") or os.path.expanduser(f"~{self._started.user}/.keystore")
        own = password("certificateKeystorePassword") or "changeit"
        alias = self._value(tls, "certificateKeyAlias")
        return KeyStore(self._path(path), alias, None if "${" in own else own, password("certificateKeyPassword"))

    def _value(self, tls: Tls, setting: str) -> Optional[str]:
        """Some have a system property as their default."""
        written = tls.holder(setting).attributes.get(tls.name(setting))
        of_jvm = re.sub(r"^truststore(File)?", "javax.net.ssl.trustStore", setting)
        of_jvm = re.sub(r"^certificateKeystore(?=Type|Provider)", "javax.net.ssl.keyStore", of_jvm)
        return self._expanded(written) if written is not None else self._properties.get(of_jvm)

    def _port(self, tls: Tls) -> Optional[int]:
        port = self._expanded(tls.connector.attributes.get("port", ""))
        offset = self._expanded(self._document.children[0].attributes.get("portOffset", "0"))
        return int(port) + int(offset) if port.isdecimal() and offset.isdecimal() else None

    def _path(self, written: str) -> str:
        return os.path.normpath(os.path.join(self._base, re.sub(r"^file:(//)?", "", written)))

    def _expanded(self, text: str) -> str:
        """An unknown property stays as it is."""
        for _level in range(2):  # a property's value can name another
            text = re.sub(
                r"\$\{([^${}]+?)(?::-([^}]*))?\}",
                lambda it: self._properties.get(it.group(1), it.group(0) if it.group(2) is None else it.group(2)),
                text,
            )
        return text


def recognise(started: Launch) -> Optional[Record]:
    """The keys by which the role finds it."""
    base, home = (started.properties.get(f"catalina.{each}") for each in ("base", "home"))
    if "org.apache.catalina.startup.Bootstrap" not in started.words or not base:
        return None
    return {"base": base, "home": None if home == base else home}
