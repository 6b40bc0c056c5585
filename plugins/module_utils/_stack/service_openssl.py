# SPDX-License-Identifier: GPL-3.0-or-later
"""OpenSSL as one service has it without us: its configuration, its engines, and where it offers RSA key exchange."""

import glob
import os
import re
from typing import List, Optional, Set

from .._base import virtual_hosts
from .._base.parsers import openssl_conf
from .._base.shapes import Record
from .._hardware import openssl
from .._ledger.ownership import CONFIGURATION
from .._system import disk, systemd


def describe(platform: Record, role: str) -> Record:
    """`unit_config` is the file that the owner has given the unit in place of the system's."""
    unit, ours = platform["unit"], disk.read_text(f"{CONFIGURATION}/{role}/openssl.cnf")
    drop_in = systemd.drop_in_path(unit, "zlinux-crypto")
    variables = systemd.variables(unit, drop_in)
    config = variables.get("OPENSSL_CONF")
    if not config or config.startswith(CONFIGURATION) or _has_replaced_theirs(ours or ""):
        config = None
    found = openssl.describe(config)
    return {
        **found,
        "unit_config": config,
        "is_ours": ours is not None,
        "overridden_in": _overriding_file(platform, drop_in),
        "engine_users": ["OPENSSL_ENGINES"] if "OPENSSL_ENGINES" in variables else _engine_users(found["config"]),
        "engine_decrypts": openssl.engines_decrypt_for_tls(),
        "provider_lacks": openssl.provider_lacks(found["pkcs11_provider"]),
    }


def _has_replaced_theirs(ours: str) -> bool:
    """As earlier releases did. To bring the unit's own file back now would change what the server does."""
    return bool(ours) and ("ibmca" in ours or f".include {openssl.describe(None)['config']}\n" in ours)


def rsa_key_exchange(server: Record, certificates: Record) -> Record:
    """The server's `cipher_lists` that have it, and the `words` in our own file that could be suites."""
    if server["openssl"]["engine_decrypts"] or not any(_may_be_rsa_in_token(each) for each in certificates.values()):
        return {"cipher_lists": [], "words": []}
    config = server["openssl"]["unit_config"]
    ours = disk.read_text(server["config"]) if server.get("config") else None
    return {
        "cipher_lists": [each for each in sorted(_cipher_lists(server)) if openssl.has_rsa_key_exchange(each, config)],
        "words": sorted(set(re.findall(r"(?<![\w-])[A-Z][\w-]*-(?:SHA\d*|MD5|CCM8?)\b", ours or ""))),
    }


def _may_be_rsa_in_token(certificate: Record) -> bool:
    return bool(certificate["key"]["token"]) and (certificate["key"]["spec"] or "rsa").startswith("rsa")


def _cipher_lists(server: Record) -> Set[str]:
    """Those in force, and those that adopted sites would get back."""
    if not server.get("tls_hosts"):
        return set()
    kinds = (*virtual_hosts.CIPHER_KINDS, virtual_hosts.CIPHER_COMMAND)
    lines = [each for host in server["tls_hosts"] for each in (*host["lines"], *host["inherited"])]
    originals = [text for site in server["adopted"].values() for kind in kinds for text in site["theirs"].get(kind, [])]
    return {
        *(each["words"][-1] for each in lines if each["kind"] in kinds),
        *(virtual_hosts.arguments(text)[-1] for text in originals),
        server["built_in_ciphers"],
    }


def _engine_users(config: Optional[str]) -> List[str]:
    """The configuration file, if it loads the PKCS#11 engine or takes another from OpenSSL's own folder."""
    sections = openssl.sections_of(disk.read_text(config or os.devnull) or "")
    absent = openssl.absent_engines(sections)
    engines = [(key, own) for key, own in openssl_conf.listed(sections, "engines").items() if key not in absent]
    uses = any(own.get("engine_id", key) == "pkcs11" or "/" not in own.get("dynamic_path", "") for key, own in engines)
    return [config] if config and uses else []


def _overriding_file(platform: Record, drop_in: str) -> Optional[str]:
    """The file whose OPENSSL_CONF would replace that of our drop-in."""
    named = systemd.settings(platform["unit"], drop_in).get("EnvironmentFile", [])
    later = [each for each in glob.glob(glob.escape(os.path.dirname(drop_in)) + "/*.conf") if each > drop_in]
    setting = re.compile(rf"(?m)^[^#;\n]*\bOPENSSL_CONF=(?![\"']?{CONFIGURATION}/)")
    paths = [*(each.lstrip("-") for each in named), *sorted(later), *platform.get("variable_files", [])]
    return next((path for path in paths if setting.search(disk.read_text(path) or "")), None)
