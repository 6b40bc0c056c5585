# SPDX-License-Identifier: GPL-3.0-or-later
"""The host's OpenSSL: its folders, the sections of its configuration, and the suites that it has."""

import glob
import os
import re
from typing import Dict, List, Optional, Sequence, Tuple

from .._base import tls_groups
from .._base.cache import per_call
from .._base.facts import Openssl, OpensslGroups
from .._base.parsers import openssl_conf
from .._system import commands, disk

# No engine or provider is loaded, and OpenSSL does not reach for the cards by itself.
SOFTWARE_ONLY = {"OPENSSL_CONF": os.devnull, "OPENSSL_s390xcap": "nocex"}
# By a string in the library. Only its decryption for TLS, which came with 0.5, calls that function.
PROVIDER_FEATURES = {"rsa_key_exchange": b"\0RAND_priv_bytes_ex\0", "threads": b"pkcs11-module-cache-keys\0"}


@per_call
def _build_details() -> str:
    return commands.run(["openssl", "version", "-a"], env=SOFTWARE_ONLY).stdout if commands.which("openssl") else ""


def folders() -> Dict[str, str]:
    return dict(re.findall(r'^(OPENSSLDIR|ENGINESDIR|MODULESDIR): "(.*)"$', _build_details(), re.MULTILINE))


def config_path() -> str:
    """Empty without the openssl command."""
    return os.path.join(folders()["OPENSSLDIR"], "openssl.cnf") if folders() else ""


def sections_of(text: str) -> openssl_conf.Sections:
    return openssl_conf.parse(text, _read_included)


def uses_cards() -> bool:
    """Recent releases send RSA and Diffie-Hellman to the cards without ibmca. Their library names the device."""
    above_modules = os.path.dirname(folders().get("MODULESDIR", ""))
    for library in glob.glob(glob.escape(above_modules) + "/libcrypto.so.*") if above_modules else []:
        with open(library, "rb") as stream:
            if b"/dev/z90crypt" in stream.read():
                return True
    return False


def version() -> Optional[str]:
    """None without the openssl command."""
    return _build_details().split()[1] if _build_details() else None


def describe(config: Optional[str] = None) -> Openssl:
    """By default with the system's configuration."""
    config = config or config_path()
    text = disk.read_text(config)
    sections = sections_of(text or "")
    return {
        "version": version(),
        "config": None if text is None else config,
        "sections": section_names(sections),
        "pkcs11_engine": _plugin(folders().get("ENGINESDIR")),
        "pkcs11_provider": _plugin(folders().get("MODULESDIR")),
        "groups": _groups(sections),
    }


def section_names(sections: openssl_conf.Sections) -> Dict[str, Optional[str]]:
    init = sections["default"].get("openssl_conf")
    providers = sections.get(init or "", {}).get("providers")
    active = openssl_conf.active_providers(sections)
    return {
        "init": init,
        "engines": sections.get(init or "", {}).get("engines"),
        "providers": providers,
        "default_provider": sections.get(providers or "", {}).get("default"),
        "instead_of_default": active[0] if active and "default" not in active else None,
    }


def groups() -> OpensslGroups:
    return _groups(sections_of(disk.read_text(config_path()) or ""))


def _groups(sections: openssl_conf.Sections) -> OpensslGroups:
    system, fips = openssl_conf.system_groups(sections), fips_mode() or openssl_conf.asks_for_fips(sections)
    # Only these change the answer. Other providers stay unloaded, since they would touch cards and tokens.
    library, ranks = _library_groups(as_configured=fips or "oqsprovider" in openssl_conf.active_providers(sections))
    return {
        "library": [name for name in tls_groups.USABLE if name in library],
        "system": None if system is None else tls_groups.listed(system),
        "fips": fips,
        "ranks": ranks,
    }


def _library_groups(as_configured: bool) -> Tuple[Sequence[str], bool]:
    """The library's groups, and whether it can rank them, which came with `openssl list -tls-groups`."""
    if not commands.which("openssl"):
        return _predicted_groups()
    env = None if as_configured else SOFTWARE_ONLY
    listed = commands.run(["openssl", "list", "-tls-groups"], check=False, env=env)
    if listed.status == 0 and listed.stdout.strip():
        return tls_groups.listed(listed.stdout), True
    kems = commands.run(["openssl", "list", "-kem-algorithms"], check=False, env=env)
    # Not a setting: its word "default" names the provider, and stands for no groups.
    hybrids = [name for name in tls_groups.HYBRIDS if name in map(tls_groups.named, re.findall(r"\w+", kems.stdout))]
    has_providers = kems.status == 0 and kems.stdout.strip()
    return [*hybrids, *tls_groups.CURVES, *(tls_groups.FINITE_FIELDS if has_providers else ())], False


def _predicted_groups() -> Tuple[Sequence[str], bool]:
    """For check mode before the command is installed."""
    major, minor = _release()
    if (major, minor) >= (3, 5):
        return tls_groups.USABLE, True
    return [*tls_groups.CURVES, *(tls_groups.FINITE_FIELDS if major >= 3 else ())], False


def _release() -> Tuple[int, ...]:
    """The major and minor number. Until the command is installed they are Python's, which has the same library."""
    found = version()
    if found:
        return tuple(map(int, found.split(".")[:2]))
    import ssl

    return ssl.OPENSSL_VERSION_INFO[:2]


def engines_decrypt_for_tls() -> bool:
    """From OpenSSL 3 on, RSA key exchange asks for a padding mode that only providers have."""
    return _release() < (3, 0)


def provider_lacks(path: Optional[str]) -> List[str]:
    """Those of PROVIDER_FEATURES that the installed pkcs11-provider does not have."""
    if not path:
        return []
    with open(path, "rb") as stream:
        built = stream.read()
    return [name for name, mark in PROVIDER_FEATURES.items() if mark not in built]


def has_rsa_key_exchange(cipher_list: str, config: Optional[str]) -> bool:
    """An empty list stands for OpenSSL's default. One that cannot be evaluated may have it."""
    if not commands.which("openssl"):
        return True
    command = ["openssl", "ciphers", "-v", *(["--", cipher_list] if cipher_list else [])]
    listed = commands.run(command, check=False, env={"OPENSSL_CONF": config} if config else None)
    return listed.status != 0 or bool(re.search(r"Kx=RSA\s.*Enc=(?!None)", listed.stdout))


def suites() -> Optional[List[str]]:
    """By OpenSSL's names. None without the openssl command."""
    if not commands.which("openssl"):
        return None
    return commands.run(["openssl", "ciphers", "ALL:COMPLEMENTOFALL"]).stdout.strip().split(":")


def new_key(spec: str, env: Optional[Dict[str, str]] = None) -> str:
    """As PEM. `spec` is such as rsa-3072 or ec-p256."""
    algorithm, _dash, size = spec.partition("-")
    option = f"rsa_keygen_bits:{size}" if algorithm == "rsa" else f"ec_paramgen_curve:P-{size[1:]}"
    generate = ["openssl", "genpkey", "-algorithm", algorithm.upper(), "-pkeyopt", option]
    return commands.run(generate, env=env, timeout=900).stdout


def fips_mode() -> bool:
    return (disk.read_text("/proc/sys/crypto/fips_enabled") or "").strip() == "1"


def has_fips_provider() -> bool:
    return _plugin(folders().get("MODULESDIR"), "fips") is not None


def keeps_to_fips(config: Optional[str] = None) -> bool:
    """Whether OpenSSL works and yet refuses MD5, as in FIPS mode. By default with the system's configuration."""

    def computes(digest: str) -> bool:
        env = {"OPENSSL_CONF": config_path() if config is None else "/dev/stdin"}
        command = ["openssl", "dgst", digest, os.devnull]
        return commands.run(command, check=False, stdin=disk.encode(config or ""), env=env).status == 0

    return not computes("-md5") and computes("-sha256")


def absent_engines(sections: openssl_conf.Sections) -> List[str]:
    """Those that a configuration lists and the host lacks, by their keys. Each can stop every program at its start."""

    def is_absent(key: str, own: Dict[str, str]) -> bool:
        path = own.get("dynamic_path", own.get("SO_PATH"))
        if path:
            return os.path.isabs(path) and not os.path.exists(path)
        # Engines that are built in have no file either, so only those that come in packages are looked for.
        name = own.get("engine_id", key)
        return name in ("ibmca", "pkcs11") and _plugin(folders().get("ENGINESDIR"), name) is None

    return [key for key, own in openssl_conf.listed(sections, "engines").items() if is_absent(key, own)]


def system_policy() -> Optional[str]:
    return (disk.read_text("/etc/crypto-policies/state/current") or "").strip() or None


def _plugin(folder: Optional[str], name: str = "pkcs11") -> Optional[str]:
    path = os.path.join(folder or "", name + ".so")
    return path if folder and os.path.exists(path) else None


def _read_included(path: str) -> List[str]:
    paths = [path]
    if os.path.isdir(path):
        paths = sorted(found for ending in ("cnf", "conf") for found in glob.glob(f"{glob.escape(path)}/*.{ending}"))
    return [disk.read_text(each) or "" for each in paths]
