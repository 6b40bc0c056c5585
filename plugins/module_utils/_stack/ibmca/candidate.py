# SPDX-License-Identifier: GPL-3.0-or-later
"""Trying an OpenSSL configuration through OPENSSL_CONF, with real operations, before any program depends on it."""

import os
import tempfile
from typing import Dict, List, Optional

from ..._base.cache import cached_reads
from ..._base.errors import HostError
from ..._hardware import ap, libica, openssl
from ..._system import commands, disk
from ..._system.disk import FileState
from .config import Choice

# libica in FIPS mode refuses less.
KEYS = {"RSA": "rsa-3072", "EC": "ec-p256"}


def require_working(text: str, choice: Choice) -> None:
    with tempfile.TemporaryDirectory(prefix="zlinux-candidate-") as stage:
        path = os.path.join(stage, "openssl.cnf")
        disk.write_state(path, FileState(disk.encode(text)))
        try:
            _try(stage, {"OPENSSL_CONF": path}, choice)
            if openssl.keeps_to_fips() and not openssl.keeps_to_fips(text):
                raise HostError("OpenSSL is in FIPS mode, and would leave it with this configuration.")
        except HostError as failure:
            raise HostError(f"ibmca failed its test, so nothing was changed. {failure}") from None


def _try(stage: str, candidate: Dict[str, str], choice: Choice) -> None:
    listing = ["list", "-providers"] if choice.interface == "provider" else ["engine", "-t"]
    listed = commands.run(["openssl", *listing], env=candidate)
    if "ibmca" not in listed.stdout:
        raise HostError(f"OpenSSL does not load the {choice.interface}: {listed.complaint}")
    if commands.which("icainfo"):
        shown = commands.run(["icainfo"], env=candidate).stdout
        if "SELF-TEST FAILURE" in shown:
            raise HostError("libica fails its self-test. The role zlinux.crypto.zcrypt loads prng, which it needs.")
    before = _signatures_on_cards()
    for algorithm in (name for name in KEYS if name == "RSA" or name in choice.algorithms):
        _sign_and_verify(stage, algorithm, candidate)
    cards = [card for card in ap.clear_key_cards(ap.read_cards()) if ap.takes_key(card, KEYS["RSA"])]
    if "RSA" in choice.algorithms and cards and before is not None and _signatures_on_cards() == before:
        in_fips_mode = " In FIPS mode OpenSSL uses ibmca only if icainfo shows that mode as active too."
        raise HostError(
            f"A signature did not reach a card through libica, though card {cards[0]['id']} is usable. "
            f"Check access to {ap.DEVICE}, SELinux denials, and what the system's openssl.cnf includes."
            + (in_fips_mode if openssl.keeps_to_fips() else "")
        )


def _sign_and_verify(stage: str, algorithm: str, candidate: Dict[str, str]) -> None:
    """The key is made and the signature checked without ibmca, which so cannot vouch for itself."""
    key, signature = os.path.join(stage, "key"), os.path.join(stage, "signature")
    steps: List[List[str]] = [["-sign", key, "-out", signature], ["-prverify", key, "-signature", signature]]
    disk.write_state(key, FileState(openssl.new_key(KEYS[algorithm], openssl.SOFTWARE_ONLY).encode(), 0o600))
    for step, environment in zip(steps, (candidate, openssl.SOFTWARE_ONLY)):
        commands.run(["openssl", "dgst", "-sha256", *step], stdin=b"zlinux.crypto", env=environment)


def _signatures_on_cards() -> Optional[int]:
    """ibmca 1.4 signs without the Chinese remainder theorem."""
    with cached_reads():  # a new cache, since the call's own has the count from before the signature
        users = libica.used_counters()
    if users is None:
        return None
    return sum(user["functions"].get(name, {}).get("hardware", 0) for user in users for name in ("RSA-CRT", "RSA-ME"))
