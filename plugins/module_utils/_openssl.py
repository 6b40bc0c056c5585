# SPDX-License-Identifier: GPL-3.0-or-later
"""The host's OpenSSL: its folders, the sections of its configuration, and the suites that it has."""

import glob
import os
import re
from typing import List, Optional

from . import _commands, _files
from ._parsers import openssl_conf
from ._state import Record


def describe() -> Record:
    shown = _commands.run(["openssl", "version", "-a"]).stdout if _commands.which("openssl") else ""
    folders = dict(re.findall(r'^(OPENSSLDIR|ENGINESDIR|MODULESDIR): "(.*)"$', shown, re.MULTILINE))
    config = os.path.join(folders["OPENSSLDIR"], "openssl.cnf") if folders else None
    text = _files.read_text(config) if config else None
    sections = openssl_conf.parse(text or "", _read_included)
    init = sections["default"].get("openssl_conf")
    providers = sections.get(init or "", {}).get("providers")
    return {
        "version": shown.split()[1] if shown else None,
        "config": None if text is None else config,
        "sections": {
            "init": init,
            "engines": sections.get(init or "", {}).get("engines"),
            "providers": providers,
            "default_provider": sections.get(providers or "", {}).get("default"),
        },
        "pkcs11_engine": _plugin(folders.get("ENGINESDIR")),
        "pkcs11_provider": _plugin(folders.get("MODULESDIR")),
    }


def suites() -> Optional[List[str]]:
    """By OpenSSL's names. None without the openssl command."""
    if not _commands.which("openssl"):
        return None
    return _commands.run(["openssl", "ciphers", "ALL:COMPLEMENTOFALL"]).stdout.strip().split(":")


def fips_mode() -> bool:
    return (_files.read_text("/proc/sys/crypto/fips_enabled") or "").strip() == "1"


def system_policy() -> Optional[str]:
    return (_files.read_text("/etc/crypto-policies/state/current") or "").strip() or None


def _plugin(folder: Optional[str]) -> Optional[str]:
    path = os.path.join(folder or "", "pkcs11.so")
    return path if folder and os.path.exists(path) else None


def _read_included(path: str) -> List[str]:
    paths = [path]
    if os.path.isdir(path):
        paths = sorted(found for ending in ("cnf", "conf") for found in glob.glob(f"{glob.escape(path)}/*.{ending}"))
    return [_files.read_text(each) or "" for each in paths]
