# SPDX-License-Identifier: GPL-3.0-or-later
"""The TLS settings that a Liberty server's own configuration gives each of its HTTP endpoints."""

import os
import re
from typing import Dict, Iterable, Set

from ..._base.shapes import Record
from ..._system import disk
from .server_xml import Attributes, Configuration

DEFAULT = "defaultHttpEndpoint"
# Liberty adds this endpoint only while no file configures it, which our drop-in does.
IMPLICIT = {"httpPort": "9080", "httpsPort": "9443"}
TLS_FEATURE = "com.ibm.websphere.appserver.ssl-1.0"
NESTED = "sslOptions."


def describe(configuration: Configuration, home: str) -> Dict[str, Record]:
    written = {name: each for (kind, name), each in configuration.elements.items() if kind == "httpEndpoint"}
    has_tls = brings_tls(home, map(configuration.expanded, configuration.features))
    found = {name: _endpoint(configuration, each, has_tls) for name, each in {DEFAULT: IMPLICIT, **written}.items()}
    found[DEFAULT]["implicit"] = {} if DEFAULT in written else IMPLICIT
    return found


def _endpoint(configuration: Configuration, written: Attributes, has_tls: bool) -> Record:
    elements, expanded = configuration.elements, configuration.expanded
    options_id = expanded(written.get("sslOptionsRef", "defaultSSLOptions"))
    nested = {key[len(NESTED) :]: value for key, value in written.items() if key.startswith(NESTED)}
    options = nested or elements.get(("sslOptions", options_id), {})
    usual = elements.get(("sslDefault", ""), {}).get("sslRef", "defaultSSLConfig")
    ssl_id = expanded(options.get("sslRef") or usual)
    implied = {"keyStoreRef": "defaultKeyStore"} if ssl_id == "defaultSSLConfig" else {}
    ssl = {**implied, **elements.get(("ssl", ssl_id), {})}
    port = expanded(written.get("httpsPort", "-1"))
    return {
        "port": int(port) if port.isdecimal() else None,
        "serves": has_tls and port != "-1" and bool(ssl),
        "unknown": [each for each in (options_id, ssl_id) if "${" in each],
        "ssl": _shown(ssl),
        "options": _shown(options),
        "nests_options": bool(nested),
        "nests_trust": "trustStore." in ssl or ("keyStore." in ssl and "trustStoreRef" not in ssl),
        "implicit": {},
    }


def _shown(attributes: Attributes) -> Attributes:
    return {key: value for key, value in attributes.items() if re.fullmatch(r"(?i)(?!.*password)\w+", key)}


def brings_tls(home: str, features: Iterable[str]) -> bool:
    """Many features switch TLS on through those that they depend on."""
    folder = os.path.join(home, "lib/features")
    known = {name[:-3].lower(): name for name in (os.listdir(folder) if os.path.isdir(folder) else [])}
    prefixes = ("com.ibm.websphere.appserver.", "io.openliberty.", "io.openliberty.versionless.")
    coming = {prefix + feature.lower() for feature in features for prefix in prefixes}
    seen: Set[str] = set()
    while coming and TLS_FEATURE not in coming:
        seen |= coming
        texts = (disk.read_text(os.path.join(folder, known[each])) or "" for each in coming if each in known)
        coming = {each.lower() for text in texts for each in _contents(text)} - seen
    return bool(coming)


def _contents(manifest: str) -> Iterable[str]:
    header = re.search(r"(?m)^Subsystem-Content:(.*)", re.sub(r"\r?\n ", "", manifest))
    return re.findall(r"(?:^|,)\s*([\w.-]+)\s*;", header.group(1) if header else "")
