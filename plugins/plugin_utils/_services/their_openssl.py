# SPDX-License-Identifier: GPL-3.0-or-later
"""What our OpenSSL configuration for a server would take from the one that its owner gave it."""

from collections.abc import Iterable

from ...module_utils._base import site_files
from ...module_utils._base.name_matching import find
from ...module_utils._base.shapes import Record
from ...module_utils._keys.pkcs11 import key_uris


def config_clash(openssl: Record, has_token: bool) -> str | None:
    """Ours has to be read, and to extend theirs."""
    if openssl.get("overridden_in") and not openssl["is_ours"]:
        return (
            f"{openssl['overridden_in']} sets OPENSSL_CONF, which would replace the collection's. "
            "Move it to an Environment= line with `systemctl edit`, and the collection will extend that file."
        )
    if openssl.get("unit_config") and not has_token:
        return (
            f"ibmca would replace the unit's own OPENSSL_CONF, {openssl['unit_config']}. "
            "Move its settings to the system's OpenSSL configuration, or load ibmca in that file yourself."
        )
    return None


def token_clash(server: Record, sites: list[Record], our_keys: Iterable[str], interface: str) -> str | None:
    """Our library and PIN would replace those of an unmanaged site, and our PIN could lock its token."""
    labels, adopted = set(map(_token_label, our_keys)) - {None}, [each for each in sites if each["adopt"]]
    is_as_before = server.get("route") == f"PKCS#11 {interface}" and labels == set(server["token_labels"])
    keys = {} if is_as_before else other_token_keys(server, [each for each in adopted if each["pairs"]])
    leaving = {name: it for name, it in server["adopted"].items() if name not in [each["name"] for each in adopted]}
    originals = ((name, text) for name, it in leaving.items() for texts in it["theirs"].values() for text in texts)
    keys |= {
        f"The site {name}, which is given back,": text.strip('";') for name, text in originals if "pkcs11:" in text
    }
    for place, key in keys.items():
        is_apart = interface == "provider" and "engine:" in key
        if _token_label(key) not in labels and not is_apart:
            return (
                f"{place} has a key that is not named as one of the declared token, and a server can use only one "
                "token. Declare that token, or adopt that site too."
            )
    return None


def other_token_keys(server: Record, adopted: list[Record]) -> dict[str, str]:
    """By place, the keys in a token that the server names outside these sites."""
    keys = {place: key for place, key in server.get("key_lines", {}).items() if "pkcs11:" in key}
    keys = {place: key for place, key in keys.items() if not site_files.is_one(place.rpartition(":")[0])}
    hosts = filter(None, (find(each, server["tls_hosts"]) for each in (adopted if keys else [])))
    ours = {each["place"] for host in hosts for each in host["lines"]}
    return {place: key for place, key in keys.items() if place not in ours}


def _token_label(uri: str) -> str | None:
    label = key_uris.attributes(uri).get("token")
    return None if label is None else label.decode("utf-8", "replace")
